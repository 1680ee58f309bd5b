import type { Continuation, SessionOutcome, SessionRequest } from '../../engine/session/ports.ts';
import { formatSpan } from '../../engine/text/format.ts';
import type { ProcessSpec } from '../process/spawn.ts';
import type { ProcessTree } from '../process/supervisor.ts';
import type { OutputOptions } from '../store/output-feed.ts';
import type { AgentModel, Profile } from './profile.ts';

/** What it takes to read an agent's answer. */
export interface TurnContext {
  profile: Profile;
  /** As it was sent, so that its echo can be told from the answer. */
  prompt: string;
  /** The user's own phrases for a limit. */
  limitPatterns: string[];
  isConclusive(reply: string): boolean;
}

/** A session, ready for any transport to start. */
export interface SessionLaunch extends TurnContext {
  request: SessionRequest;
  spec: ProcessSpec;
  /** Set if this start of the agent is to carry a conversation on. `prompt` is then its short one. */
  continuation: Continuation | null;
  /** The model that must turn out to be the active one. */
  model: AgentModel | null;
  processTree: ProcessTree;
  output: OutputOptions;
  signal: AbortSignal;
  /** To be called once the agent is past its sign-in. */
  onSignedIn(): void;
}

export const timedOut = (milliseconds: number): SessionOutcome => ({
  kind: 'timeout',
  message: `the agent did not finish within ${formatSpan(milliseconds)}`,
});

export const wrongModel = (active: string, wanted: AgentModel): SessionOutcome => ({
  kind: 'unavailable',
  message: `The agent started with the model ${active}, not ${wanted.label}.`,
  remedy: 'Check that the account may use that model, or name another with --model.',
});
