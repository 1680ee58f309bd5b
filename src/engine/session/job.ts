import type { Answer } from '../log/events.ts';
import type { Exchange, SessionRecord } from '../log/state.ts';
import { joined } from '../text/clean.ts';
import { sum } from '../text/format.ts';
import type { Continuation, Target } from './ports.ts';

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
  /** As `Workspace` has it. */
  findFullDisk?(wasShort: boolean): string | null;
  readAnswer(reply: string): Answer;
  /** Asked before each start. False hands control back to the owner, with no session started. */
  mayStart(): boolean;
  /** Called just before the agent starts. */
  prepare(signal: AbortSignal): Promise<SessionSetup>;
  /** Unset if it cannot act on a hint. `given` are the places of those that it has, and so is the result's `hints`. */
  lateHints?(given: number[]): { hints: number[]; prompt: string } | null;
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
  /** The places, among the run's hints, of those that it is to act on. */
  hints?: number[];
  /** Unset if the session is always a fresh one. */
  past?: Past;
}

// After a limit, an outage or an answer, the agent goes on in the same conversation, so that it need not read all again.

/** An error that keeps coming may be the conversation's own fault. */
const MAX_UNKNOWN_ERRORS = 2;

/** What has gone before a session. */
export interface Past {
  /** Oldest first. Empty for a retry, which is always fresh. */
  sessions: SessionRecord[];
  exchanges: Exchange[];
  /** What is worth saying again, or is new: the task, and the person's answers and hints. Secrets are masked. */
  reminder: string;
}

interface NextSession {
  role: string;
  agent: string;
  isReadOnly: boolean;
  tree: string;
  writes: string | undefined;
  /** The path of the file that holds its whole prompt. */
  promptPath: string;
}

/** Null if the session has to start afresh. */
export function continuationOf({ sessions, exchanges, reminder }: Past, next: NextSession): Continuation | null {
  const last = sessions.at(-1);
  if (!last?.conversation || last.role !== next.role || last.agent !== next.agent) return null;
  const wasAnswered = exchanges.some(({ session, answer }) => session === last.files && answer !== null);
  if (last.end?.kind !== 'limited' && !wasAnswered) return null;
  const own = sessions.filter(({ conversation }) => conversation === last.conversation);
  const unknownErrors = own.filter(({ end }) => end?.kind === 'limited' && end.cause === 'error');
  if (unknownErrors.length >= MAX_UNKNOWN_ERRORS) return null;
  const haveFilesChanged = last.seen?.tree !== next.tree;
  // A verdict must be about the files as they are.
  if (haveFilesChanged && next.isReadOnly) return null;

  const paragraphs = [
    wasAnswered
      ? 'Your question has been answered below. Go on from where you stopped.'
      : 'Your last turn was cut short by a limit or an outage, through no fault of yours. Go on from where you stopped.',
    haveFilesChanged && 'Files have been edited since then, so read a file again before you change it.',
    next.writes && `Make sure that ${next.writes} holds all that it should.`,
    reminder,
    'All of your instructions still hold, and so does the way to end your reply. If this conversation lacks them, ' +
      `first read all of the file ${next.promptPath}.`,
  ];
  return {
    conversation: last.conversation,
    prompt: joined(paragraphs),
    soFar: { tokens: sum(own.map(({ tokens }) => tokens)), costUsd: sum(own.map(({ costUsd }) => costUsd)) },
  };
}
