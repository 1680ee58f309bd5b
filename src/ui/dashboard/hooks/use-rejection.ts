import { useState } from 'react';
import { describeRejection } from '../../../engine/log/commands.ts';
import type { LaunchRecord, RunState } from '../../../engine/log/state.ts';

/** Why the run refused the last command from this terminal, until that is dismissed. */
export function useRejection({ launch }: RunState): { message: string | null; dismiss(): void } {
  const [dismissed, setDismissed] = useState<LaunchRecord['refusal']>(null);
  const refusal = launch?.refusal ?? null;
  const message = refusal && refusal !== dismissed ? describeRejection(refusal) : null;
  return { message, dismiss: () => setDismissed(refusal) };
}
