import { UserError } from '../../engine/errors.ts';
import { oneLine } from '../../engine/text/clean.ts';
import type { Captured, Environment } from '../process/child.ts';

/** All that is particular to one agent program. The transports, pipe and PTY, know nothing else about it. */
export interface Profile {
  /** Null if the settings must name it. */
  program: string | null;
  /** The secret-looking variables that are its own. */
  credentials: RegExp | null;
  environment?: Record<string, string | undefined>;
  hasSandbox: boolean;
  /** Sentences for the user. */
  remedies: { install: string; signIn: string };
  /** It cuts a longer prompt without saying so. */
  maxPromptBytes?: number;
  /** Spends no quota. Throws a `UserError` if the agent cannot work. */
  probe(ask: Ask): Promise<Probed>;
  quota?: {
    /** Models with the same key draw on the same quota. */
    groupOf(model: string): string;
    /** For each model id: when its quota returns, if it is spent. */
    spentUntil(ask: Ask, models: (string | null)[]): Promise<(number | null)[]>;
  };
  oneShot: {
    arguments(call: Call): string[];
    /** What to write to stdin, if not the bare prompt. */
    input?(prompt: string, args: string[]): string;
    /** Null for a program that prints plain text. */
    read: ((event: StreamEvent, turn: Turn) => void) | null;
  };
  interactive?: {
    arguments(call: Call): string[];
    environment?: Record<string, string>;
    cues: ScreenCues;
  };
}

/** Runs the agent's program with these arguments, in `environment`. */
export type Ask = ((args: string[]) => Promise<Captured>) & { environment: Environment };

export interface Model {
  id: string;
  label: string;
}

export interface Probed {
  version: string | null;
  /** Null if the agent cannot list them. */
  models: Model[] | null;
  /** What is known about the sign-in. */
  signIn: string;
}

export interface Call {
  workspace: string;
  model: string | null;
  sandbox: boolean;
  timeoutMs: number;
}

// biome-ignore lint/suspicious/noExplicitAny: agents add and drop fields between versions, so readers take what is there.
export type StreamEvent = Record<string, any>;

/** What a stream reader has learnt of the turn so far. */
export interface Turn {
  /** Adds readable text to the live feed; `line` on a line of its own. */
  say(text: string): void;
  line(text: string): void;
  /** The agent's final message. */
  reply: string;
  /** The final event has come. */
  finished: boolean;
  /** The agent program's own account of a failure. Never the model's words or a tool's output. */
  error: string | null;
  /** The agent may have recovered from `error`, so a conclusive reply stands. */
  mayHaveRecovered: boolean;
  /** A failure that the reader has already understood. */
  failure: { kind: 'failed' | 'timeout'; message: string } | null;
  /** The program's word that it is retrying, and how many times in a row it has said so. */
  stalled: { message: string; times: number } | null;
  resetAt: number | null;
  tokens: number | null;
  costUsd: number | null;
  model: string | null;
}

export type ScreenState =
  | { kind: 'starting' | 'busy' | 'background' | 'trust' | 'survey' }
  | { kind: 'ready'; draft: boolean }
  | { kind: 'signedOut' | 'firstRun' | 'dialog'; text: string };

export interface ScreenCues {
  /** From the visible rows. */
  state(rows: string[]): ScreenState;
  /** The rows of the conversation, without the input box and the footer. */
  conversation(rows: string[]): string[];
  /** The row that starts the echo of a prompt. */
  echo: RegExp;
  /** From the rows after the prompt: the final message, and the program's error if that came last. */
  answer(rows: string[]): { reply: string[]; error: string | null };
  /** For an agent with no status codes: whether the conversation ends in its own mark of a finished turn. */
  isTurnOver?(rows: string[]): boolean;
  /** The model that the screen names, if it names one. */
  activeModel?(rows: string[]): string | null;
}

export const modelFlag = (flag: string, { model }: Call): string[] => (model === null ? [] : [flag, model]);

/** Letters and digits only, so that `Gemini 3.8 Flash (High)`, `Gemini 3.8 Flash · high` and its id all agree. */
export const modelKey = (name: string): string => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');

export function versionIn(name: string, { code, stdout, stderr, problem }: Captured): string | null {
  if (code === 0) return /\d+\.\d+[\w.-]*/.exec(stdout)?.[0] ?? null;
  throw new UserError(
    `"${name} --version" failed (${oneLine(stderr || problem || 'no answer')}). Reinstall it, or correct terminal.agentCommand.`,
  );
}
