import type { SessionRequest } from '../../engine/session/ports.ts';
import { formatSpan } from '../../engine/text/format.ts';
import type { Environment } from '../process/child.ts';
import type { ProcessTree } from '../process/supervisor.ts';
import type { OutputOptions } from '../store/output-feed.ts';
import type { Model } from './profile.ts';
import type { TurnContext } from './turn.ts';

/** A session, ready for either transport to start. */
export interface SessionLaunch extends TurnContext {
  request: SessionRequest;
  program: string;
  args: string[];
  cwd: string;
  env: Environment;
  /** The model that must turn out to be the active one. */
  model: Model | null;
  processTree: ProcessTree;
  output: OutputOptions;
  signal: AbortSignal;
}

export const timeoutMessage = (milliseconds: number): string =>
  `the agent did not finish within ${formatSpan(milliseconds)}`;

export const wrongModel = (active: string, wanted: Model) =>
  ({
    kind: 'unavailable',
    message: `The agent started with the model ${active}, not ${wanted.label}.`,
    remedy: 'Check that the account may use that model, or name another with --model.',
  }) as const;
