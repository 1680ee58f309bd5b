import { Text } from 'ink';
import Spinner from 'ink-spinner';
import type { ReactElement } from 'react';
import type { Model } from '../model.ts';
import { isSpinning } from './Activity.tsx';

/** The one thing that moves while the agent is silent. Its type is one of the slowest. */
export function Pulse({ model }: { readonly model: Model }): ReactElement | null {
  return isSpinning(model) ? (
    <Text color="cyan">
      <Spinner type="toggle" />
    </Text>
  ) : null;
}
