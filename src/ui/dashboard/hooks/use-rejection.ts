import { useEffect, useState } from 'react';
import type { RunSource } from '../../source.ts';
import { describeRejection } from '../../text/commands.ts';

/** Why the run refused the last command from this terminal, until that is dismissed. */
export function useRejection(source: RunSource): { message: string | null; dismiss(): void } {
  const [message, setMessage] = useState<string | null>(null);
  useEffect(
    () =>
      source.subscribe((event) => {
        if (event.type === 'command.rejected' && event.source === 'terminal') setMessage(describeRejection(event));
      }),
    [source],
  );
  return { message, dismiss: () => setMessage(null) };
}
