import type { Settings } from '../config/schema.ts';
import type { Answer } from '../log/events.ts';
import type { Clock, RunFiles } from '../log/ports.ts';
import type { RunLog } from '../log/run-log.ts';
import type { StepTracker } from '../steps.ts';
import type { Past } from './conversation.ts';
import type { Agents, Target } from './ports.ts';

/** One session that somebody wants, in any role. After a limit it is started again, so the hooks may be called often. */
export interface SessionJob {
  role: string;
  /** Null for a session that belongs to the run itself. */
  task: { key: string; id: string; lane: number } | null;
  /** The folder that the agent works in. Null for an empty one, outside the project. */
  workspace: string | null;
  /** Who may take the session, in order of preference. */
  targets: Target[];
  /** Replaces `timeout.taskTimeoutMinutes`. */
  timeoutMinutes: number | undefined;
  mayUseGit: boolean;
  /** Unset if it has no business with any file of credentials. */
  mayOpenSecretFile?(path: string): boolean;
  /** The one file that it is to write, if it is that kind of session. */
  writes?: string;
  readAnswer(reply: string): Answer;
  /** Asked before each start. False hands control back to the owner, with no session started. */
  mayStart(): boolean;
  /** Called just before the agent starts. `tree` is the workspace's content, if that is still known. */
  prepare(tree: string | null, signal: AbortSignal): Promise<SessionSetup>;
  /** Given the agent's whole reply, before the end of the session is logged. */
  keepReply?(reply: string): void;
  /** Called when the agent's processes are dead, to see what it changed. Returns the workspace's tree, if it has one. */
  collect(): Promise<string | null>;
}

interface SessionSetup {
  /** With known secrets masked. */
  prompt: string;
  /** The start of the names of its prompt and output files. */
  files: string;
  attempt: number;
  tree: string;
  outsideFiles: Record<string, string>;
  listing: string | null;
  /** Unset if the session is always a fresh one. */
  past?: Past;
}

/** What every session needs, whoever it belongs to. */
export interface SessionServices {
  log: RunLog;
  files: RunFiles;
  clock: Clock;
  agents: Agents;
  steps: StepTracker;
  settings: Settings;
  /** The command that resumes the run, for the advice in a halt. */
  resumeCommand: string;
  /** Throws a halt if the budget allows no session that starts at this time. */
  assertWithinBudget(sessionStart: number): void;
}
