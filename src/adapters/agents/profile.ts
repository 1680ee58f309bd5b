import type { TokenUsage } from '../../engine/session/ports.ts';
import type { CapturedOutput, Environment } from '../process/child.ts';
import { TextEnd } from '../process/lines.ts';
import type { AgentFiles } from '../sandbox/sandbox.ts';

/** All that is particular to one agent program. The transports (pipe, PTY and ACP) know nothing else about it. */
export interface Profile {
  /** Null if the settings must name it. */
  program: string | null;
  /** Matches the names of the secret-looking variables that are its own. */
  credentials(environment: Environment): RegExp | null;
  environment?: Environment;
  hasOwnSandbox: boolean;
  /** What it needs inside the runner's sandbox. */
  ownFiles(environment: Environment): AgentFiles;
  /** Who serves its models, as OpenTelemetry names them. */
  provider: string | null;
  /** Sentences for the user. */
  remedies: { install: string; signIn: string };
  /** It passes over a workspace whose path has a folder that starts with a dot, and works somewhere else. */
  needsPlainPath?: boolean;
  /** Several that start at once contend for the keyring, and the losers ask for a sign-in in the browser. */
  signsInAlone?: boolean;
  /** It cuts a longer prompt without saying so. */
  maxPromptBytes?: number;
  /** The errors that it is known to report. Any other is waited out, so this has to be right but not complete. */
  failures: FailurePattern[];
  /** Reads the codes of an error from how the program ended. */
  errorCodes?(ending: { stderr: string; exitCode: number | null }): ErrorCodes;
  /** False if its own errors cannot be told from a task's failure, so that an unknown one costs an attempt. */
  reportsErrors: boolean;
  /** Spends no quota. Throws a `UserError` if the agent cannot work. */
  probe(program: AgentProgram): Promise<Probed>;
  /** For `doctor`, which has time for more than the probe. Throws a `UserError` too. */
  examine?(program: AgentProgram): Promise<void>;
  /** For `fallbackModels: auto`: the ids of the models to try after `first`. */
  fallbacks?(models: AgentModel[], first: string | null): string[];
  quota?: {
    /** Models with the same key draw on the same quota. */
    groupOf(model: string): string;
    /** For each model id: when its quota returns, if it is spent. */
    spentUntil(program: AgentProgram, models: (string | null)[]): Promise<(number | null)[]>;
  };
  defaultMode: Mode;
  oneShot: {
    arguments(call: Call): string[];
    /** What to write to stdin, if not the bare prompt. */
    input?(prompt: string, args: string[]): string;
    /** Null for a program that prints plain text. */
    stream: StreamFormat | null;
    /** Matches a line of stderr that only repeats the one before it. */
    stderrNoise?: RegExp;
    /** Set if it can carry a conversation on. It says what the tokens that it then reports are of. */
    countsTokensOf?: 'session' | 'conversation';
  };
  interactive?: {
    arguments(call: Call): string[];
    environment?: Environment;
    cues: ScreenCues;
    /** For an agent that keeps its conversations where they can be looked up, since its screen does not name them. */
    conversations?: {
      /** The id of the last one that has been given this prompt since then. */
      find(environment: Environment, prompt: string, since: number): string | null;
      exists(environment: Environment, id: string): boolean;
      /** Of all its turns. Null if that is not recorded. */
      usageOf(environment: Environment, id: string): TokenUsage | null;
    };
  };
  acp?: {
    arguments(call: Call): string[];
    /** The arguments name the model, so the protocol need not. */
    takesModelFlag?: boolean;
    reportsTokens?: boolean;
    /** It takes a further prompt while it works on one, which the protocol does not promise. */
    takesPromptsInTurn?: boolean;
    /** Matches the start of a paragraph that comes as the model's words, and is the program's. */
    noticeStart?: RegExp;
  };
}

export type Mode = 'interactive' | 'oneShot' | 'acp';

export type FailureCause =
  | 'contextOverflow'
  /** The model, or the program, would not go on with this request. */
  | 'refusal'
  | 'noCredit'
  | 'cannotStart'
  /** The account may not use the service. */
  | 'barred'
  /** A sign-in that is known to be gone for good. */
  | 'revoked'
  /** Words for being signed out that the program also uses when it is not. */
  | 'perhapsSignedOut'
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
  /** Takes the place of the usual one for its cause. */
  remedy?: string;
}

/** What the program says of an error besides words. */
export interface ErrorCodes {
  /** The HTTP status, or the one that its own code stands for. */
  status?: number;
  retryable?: boolean;
  /** What its exit code means. */
  known?: Omit<FailurePattern, 'pattern'>;
}

/** The installed program, for short questions. */
export interface AgentProgram {
  run(args: string[]): Promise<CapturedOutput>;
  environment: Environment;
  /** The user's, for the sessions. They may hold a sign-in. */
  extraArguments: string[];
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
  /** The user's own, for the profile to put in their place. */
  extraArguments: string[];
  /** The id of the conversation to carry on. */
  conversation: string | null;
  /** Null in a preview. */
  restrictions: Restrictions | null;
}

/** What a session is not to do, for an agent that can be told so by rules. */
export interface Restrictions {
  environment: Environment;
  isReadOnly: boolean;
  /** False if it works in an empty folder. */
  hasProject: boolean;
  mayUseGit: boolean;
  /** Whole paths. */
  secretFiles: string[];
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
  reply: TextEnd;
  /** The final event has come. */
  finished: boolean;
  /** The agent program's own account of a failure. Never the model's words or a tool's output. */
  error: string | null;
  codes: ErrorCodes;
  /** The agent may have recovered from `error`, so a conclusive reply stands. */
  mayHaveRecovered: boolean;
  /** A failure that the reader has already understood. */
  failure: { kind: 'failed' | 'timeout'; message: string } | null;
  /** The program's word that it is retrying, and how many times in a row it has said so. */
  stalled: { message: string; times: number } | null;
  resetAt: number | null;
  tokens: number | null;
  usage: TokenUsage | null;
  costUsd: number | null;
  model: string | null;
  conversation: string | null;
  /** It has ended a turn, and will begin another when its background commands are done. */
  awaitsBackground: boolean;
}

export const MAX_REPLY_CHARACTERS = 200_000;

export const newTurn = (): Turn => ({
  reply: new TextEnd(MAX_REPLY_CHARACTERS),
  finished: false,
  error: null,
  codes: {},
  mayHaveRecovered: false,
  failure: null,
  stalled: null,
  resetAt: null,
  tokens: null,
  usage: null,
  costUsd: null,
  model: null,
  conversation: null,
  awaitsBackground: false,
});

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
