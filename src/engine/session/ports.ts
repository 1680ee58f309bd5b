import type { AgentName, Settings } from '../config/schema.ts';
import type { LimitCause } from '../log/events.ts';
import type { AgentEvidence } from '../log/evidence.ts';
import type { Clock, RunFiles } from '../log/ports.ts';
import type { RunLog } from '../log/run-log.ts';

/** What a session works with, whoever it belongs to. */
export interface SessionPorts {
  log: RunLog;
  files: RunFiles;
  clock: Clock;
  agents: Agents;
  settings: Settings;
}

export interface Agents {
  /** Checks that the agent can work and knows the model. Returns the target with the model's id. */
  resolve(target: Target, signal: AbortSignal): Promise<Target>;
  /** For `fallbackModels: auto`: the models to try after this one, best first. */
  fallbacksFor(target: Target, signal: AbortSignal): Promise<Target[]>;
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
  /** Whether it has business with a file of credentials, which is named from the workspace. */
  mayOpenSecretFile(path: string): boolean;
  /** It is to change no file at all. */
  isReadOnly: boolean;
  /** Set if an earlier conversation is to go on. An agent that cannot do that gets `prompt` in a new one. */
  continuation: Continuation | null;
  /** The one file that it is to write, if it is that kind of session. */
  writes?: string;
  /** Whether a reply carries a marker. */
  isConclusive(reply: string): boolean;
  /** Whether a reply says that the work is done, so that no other session may follow. */
  claimsDone(reply: string): boolean;
  /** The hints that have come since it began, each once. Null if there are none. */
  takeLateHints(): LateHints | null;
  /** In the run's folder: where to keep what it leaves as evidence. Null if it is asked for none. */
  evidenceFolder: string | null;
}

export interface LateHints {
  prompt: string;
  /** Call it once the agent is known to have got them. */
  confirm(): void;
}

export interface Continuation {
  conversation: string;
  /** What to say in place of the whole prompt. */
  prompt: string;
  /** What its earlier sessions have been counted with. */
  soFar: { tokens: number; costUsd: number };
}

export interface AgentSession {
  result: Promise<SessionResult>;
  /** Resolves when every process of the session is dead, with what it has left as evidence. */
  close(): Promise<AgentEvidence[]>;
}

export interface SessionResult {
  outcome: SessionOutcome;
  tokens: number | null;
  costUsd: number | null;
  /** The model as the agent itself named it. */
  model: string | null;
  /** The parts of `tokens`, if the agent tells them apart. */
  usage?: TokenUsage;
  /** The agent's id for the conversation, if it can be carried on. */
  conversation?: string;
}

export interface TokenUsage {
  input: number;
  output: number;
}

export type SessionOutcome =
  | { kind: 'replied'; reply: string }
  | { kind: 'failed' | 'timeout'; message: string }
  /** `recheck` says when the error may be a passing one, and is worth one more try. */
  | { kind: 'unavailable'; message: string; remedy: string; recheck?: 'always' | 'inMidRun' }
  | { kind: 'limited'; message: string; cause: LimitCause; resetAt: number | null };
