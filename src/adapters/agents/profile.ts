import type { Captured, Environment } from '../process/child.ts';

/** All that is particular to one agent program. The transports, pipe and PTY, know nothing else about it. */
export interface Profile {
  /** Null if the settings must name it. */
  program: string | null;
  /** Matches the names of the secret-looking variables that are its own. */
  credentials(environment: Environment): RegExp | null;
  environment?: Environment;
  hasSandbox: boolean;
  /** Sentences for the user. */
  remedies: { install: string; signIn: string };
  /** It cuts a longer prompt without saying so. */
  maxPromptBytes?: number;
  /** Its own words for failures. Those that any program may use are in failures.ts. */
  failures: FailurePattern[];
  /** Spends no quota. Throws a `UserError` if the agent cannot work. */
  probe(program: AgentProgram): Promise<Probed>;
  quota?: {
    /** Models with the same key draw on the same quota. */
    groupOf(model: string): string;
    /** For each model id: when its quota returns, if it is spent. */
    spentUntil(program: AgentProgram, models: (string | null)[]): Promise<(number | null)[]>;
  };
  defaultMode: 'interactive' | 'oneShot';
  oneShot: {
    arguments(call: Call): string[];
    /** What to write to stdin, if not the bare prompt. */
    input?(prompt: string, args: string[]): string;
    /** Null for a program that prints plain text. */
    stream: StreamFormat | null;
    /** Matches a line of stderr that only repeats the one before it. */
    stderrNoise?: RegExp;
  };
  interactive?: {
    arguments(call: Call): string[];
    environment?: Environment;
    cues: ScreenCues;
  };
}

export type FailureCause =
  | 'contextOverflow'
  | 'noCredit'
  | 'cannotStart'
  | 'signedOut'
  | 'unknownModel'
  | 'badArguments'
  /** A rate limit that is worded as a spent quota. */
  | 'throttled'
  | 'quota'
  | 'rate'
  | 'outage'
  | 'network';

export interface FailurePattern {
  cause: FailureCause;
  /** Tried on each line. */
  pattern: RegExp;
}

/** The installed program, for short questions. */
export interface AgentProgram {
  run(args: string[]): Promise<Captured>;
  environment: Environment;
}

export interface AgentModel {
  id: string;
  label: string;
}

export interface Probed {
  version: string | null;
  /** Null if the agent cannot list them. */
  models: AgentModel[] | null;
  /** What is known about the sign-in. */
  signIn: string;
}

export interface Call {
  workspace: string;
  model: string | null;
  sandbox: boolean;
  timeoutMs: number;
}

/** A stream of JSON events, one to a line. */
export interface StreamFormat {
  /** Returns the function that is given each event of this turn. */
  newReader(turn: Turn, feed: Feed): (event: unknown) => void;
  /** Knows a successful final event by its start, for one that is too long to parse and only repeats the reply. */
  successStart?: RegExp;
}

/** Readable text for the dashboard and the session's log. */
export interface Feed {
  write(text: string): void;
  /** On a line of its own. */
  writeLine(text: string): void;
}

/** What a stream reader has learnt of the turn so far. */
export interface Turn {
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
  | { kind: 'starting' | 'busy' | 'background' }
  /** Questions that the runner answers itself, by typing `keys`. */
  | { kind: 'trust' | 'survey'; keys: string }
  /** `draft` says whether the input box holds text. */
  | { kind: 'ready'; draft: boolean }
  | { kind: 'signedOut' | 'firstRun' | 'dialog'; text: string };

export interface ScreenCues {
  /** From the visible rows. */
  state(rows: string[]): ScreenState;
  /** The rows of the conversation, without the input box and the footer. */
  conversation(rows: string[]): string[];
  /** The row that starts the echo of a prompt. */
  echo: RegExp;
  /** A row that only names keys, which is left out when the screen is quoted. */
  keyHints: RegExp;
  /** A row that reads like a failure, and is shown even when all is well. */
  falseAlarm?: RegExp;
  /** From the rows after the prompt: the final message, and the program's error if that came last. */
  answer(rows: string[]): { reply: string[]; error: string | null };
  /** For an agent with no status codes: whether the conversation ends in its own mark of a finished turn. */
  isTurnOver?(rows: string[]): boolean;
  /** For an agent that may start with another model than the one that it was given. */
  activeModel?: {
    /** The model that the screen names, if it names one. */
    read(rows: string[]): string | null;
    matches(shown: string, wanted: AgentModel): boolean;
  };
}
