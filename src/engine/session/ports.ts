import type { AgentName } from '../config/schema.ts';
import type { LimitCause } from '../log/events.ts';

export interface Agents {
  /** Checks that the agent can work and knows the model. Returns the target with the model's id. */
  resolve(target: Target, signal: AbortSignal): Promise<Target>;
  start(request: SessionRequest, signal: AbortSignal): AgentSession;
  sharesQuota(one: Target, other: Target): boolean;
  /** For each of `targets`: when its quota returns, if it is known to be spent. Asking spends none. */
  spentUntil(targets: Target[], signal: AbortSignal): Promise<(number | null)[]>;
}

/** An agent program, and the model to ask it for. */
export interface Target {
  agent: AgentName;
  /** Null for the agent's own default. */
  model: string | null;
}

export interface SessionRequest {
  target: Target;
  role: string;
  /** The id of the session's task, if it has one. */
  taskId: string | null;
  lane: number;
  /** The folder that the agent works in. Null for an empty one, outside the project. */
  workspace: string | null;
  prompt: string;
  /** In the run's folder: where the session's prompt and output are kept. */
  promptFile: string;
  outputFile: string;
  taskTimeoutMs: number;
  sessionTimeoutMs: number;
  mayUseGit: boolean;
  /** The one file that it is to write, if it is that kind of session. */
  writes?: string;
  /** Whether a reply carries a marker. */
  isConclusive(reply: string): boolean;
}

export interface AgentSession {
  result: Promise<SessionResult>;
  /** Resolves when every process of the session is dead. */
  close(): Promise<void>;
}

export interface SessionResult {
  outcome: SessionOutcome;
  tokens: number | null;
  costUsd: number | null;
  /** The model as the agent itself named it. */
  model: string | null;
}

export type SessionOutcome =
  | { kind: 'replied'; reply: string }
  | { kind: 'failed' | 'timeout'; message: string }
  | { kind: 'unavailable'; message: string; remedy: string }
  | { kind: 'limited'; message: string; cause: LimitCause; resetAt: number | null };
