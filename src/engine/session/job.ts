import type { Answer } from '../log/events.ts';
import type { Past } from './conversation.ts';
import type { Target } from './ports.ts';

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
  /** Called just before the agent starts. */
  prepare(signal: AbortSignal): Promise<SessionSetup>;
  /** Given the agent's whole reply, before the end of the session is logged. */
  keepReply?(reply: string): void;
  /** Called when the agent's processes are dead, to see what it changed. */
  collect(): Promise<unknown>;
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
