import { appendFileSync, existsSync, readFileSync } from 'node:fs';

/** What the simulated agy does. It is a JSON file, named by AGY_SIMULATOR_SCRIPT. */
export interface Script {
  /** The first rule that fits the prompt is played. */
  rules: Rule[];
  /** By task id: what a classifying session answers. It plays no rule. */
  kinds?: Record<string, string>;
  version?: string;
  signedOut?: boolean;
  /** Quota groups (`gemini`, `3p`) that `/usage` reports as spent, with the seconds until they reset. */
  spent?: Record<string, number>;
  /** Saves conversations in the home folder, so that they can be carried on. Without it, they are not even named. */
  keepsConversations?: boolean;
  screen?: ScreenHabits;
}

interface ScreenHabits {
  /** False: no OSC 7501, so the footer is all there is. */
  statusCodes?: boolean;
  splashMs?: number;
  /** Asks for trust and shows the survey even when `--settings` says not to. */
  ignoresSettings?: boolean;
  losesFirstPaste?: boolean;
  /** False: it never asks its terminal for bracketed paste. */
  bracketedPaste?: boolean;
  /** Prints each frame below the last, with no colours, for a console that garbles a redrawn row. */
  plain?: boolean;
  /** Warns, and carries on with this model in place of the one that was asked for. */
  fallsBackTo?: string;
  /** Stays at this screen. */
  stuckAt?: 'signIn' | 'firstRun' | 'splash';
}

export interface Rule {
  /** Texts that must all be in the prompt. */
  when?: string | string[];
  unless?: string;
  /** The session's AGY_RUNNER_ROLE. */
  role?: string;
  model?: string;
  /** How many sessions may play this rule. */
  times?: number;
  steps?: Step[];
  /** By default, a sentence and the success marker. */
  reply?: string;
  fault?: Fault;
  /** Ends the turn with this error of the program's, which has no code. */
  error?: string;
  /** For a quota: a Go duration. */
  resetsIn?: string;
  /** One-shot only: after answering it does not exit. */
  lingers?: boolean;
}

export type Step =
  | { say: string }
  | { read: string }
  | { write: Record<string, string> }
  /** Writes the file that AGY_RUNNER_OUTPUT names. */
  | { output: string }
  | { replace: [file: string, old: string, text: string] }
  | { remove: string }
  /** Saves these texts in the folder for evidence. */
  | { evidence: Record<string, string> }
  | { run: string }
  /** Ends the turn as far as the footer can tell, until the command is done. It says `meanwhile`. */
  | { background: string; meanwhile?: string }
  | { waitMs: number }
  | { waitFor: string }
  | { ask: string }
  | { floodBytes: number; oneLine?: boolean };

type Fault = keyof typeof API_ERRORS | 'denied' | 'filter' | 'empty' | 'crash';

interface ApiError {
  message: string;
  status: string;
  code: number;
}

const EXHAUSTED = { status: 'RESOURCE_EXHAUSTED', code: 429 };

const API_ERRORS = {
  quota: {
    ...EXHAUSTED,
    message: 'Individual quota reached. Please upgrade your subscription to increase your limits. Resets in {reset}.',
  },
  rate: {
    ...EXHAUSTED,
    message:
      'API error (attempt 1): RESOURCE_EXHAUSTED (code 429): You have exhausted your capacity on this model. Resets in 0s.',
  },
  credits: { ...EXHAUSTED, message: 'Your AI credits balance is too low to continue.' },
  outage: {
    status: 'UNAVAILABLE',
    code: 503,
    message: 'Our servers are experiencing high traffic right now, please try again in a minute.',
  },
  network: {
    status: 'UNKNOWN',
    code: 2,
    message: 'There was a network issue connecting to the server, please try again.',
  },
  expired: { status: 'UNAUTHENTICATED', code: 401, message: 'Authentication expired. Please log back in.' },
  overflow: { status: 'INVALID_ARGUMENT', code: 400, message: 'agent executor error: maximum context length exceeded' },
} satisfies Record<string, ApiError>;

/** The real program cuts a longer prompt without saying so. */
const MAX_PROMPT_CHARACTERS = 192_000;
const FILTER_REPLY = "This request was blocked by Gemini's filters. Please try rephrasing your prompt.";

export function apiErrorOf({ fault, error: message, resetsIn = '2h23m26s' }: Rule): ApiError | undefined {
  if (message !== undefined) return { message, status: 'UNKNOWN', code: 2 };
  if (!fault || !(fault in API_ERRORS)) return undefined;
  const error = API_ERRORS[fault as keyof typeof API_ERRORS];
  return { ...error, message: error.message.replace('{reset}', resetsIn) };
}

export const faultText = (rule: Rule): string | undefined => apiErrorOf(rule)?.message;

export function replyOf({ fault, error, reply = 'The task is done.\n\nTASK_COMPLETED' }: Rule): string {
  if (fault === 'filter') return FILTER_REPLY;
  return fault || error ? '' : reply;
}

export const kindsReply = (kinds: Script['kinds'] = {}): string =>
  ['I have read the list.', '', ...Object.entries(kinds).map(([id, kind]) => `TASK_KIND ${id} = ${kind}`)].join('\n');

const path = process.env.AGY_SIMULATOR_SCRIPT;
export const script: Script = path ? JSON.parse(readFileSync(path, 'utf8')) : { rules: [] };

/** As a model would, it reads the file that its instructions are said to be in. */
function withFileRead(prompt: string): string {
  const [, file] = /^Your instructions are in the file (.+)\. Read all of it/.exec(prompt) ?? [];
  return file === undefined ? prompt : `${prompt}\n${readFileSync(file, 'utf8')}`;
}

/** Picks the rule for a session, and records the session beside the script. */
export function ruleFor(wholePrompt: string, model: string): Rule {
  const prompt = withFileRead(wholePrompt.slice(0, MAX_PROMPT_CHARACTERS));
  if (process.env.AGY_RUNNER_ROLE === 'classify') {
    if (path) appendFileSync(`${path}.classified`, `${JSON.stringify({ prompt, cwd: process.cwd() })}\n`);
    return { reply: kindsReply(script.kinds) };
  }
  const countsFile = `${path}.counts`;
  const played = existsSync(countsFile) ? readFileSync(countsFile, 'utf8').split('\n') : [];
  const timesPlayed = (index: number): number => played.filter((line) => line === String(index)).length;
  const index = script.rules.findIndex(
    (rule, at) =>
      fits(rule, prompt, model, process.env.AGY_RUNNER_ROLE) &&
      timesPlayed(at) < (rule.times ?? Number.POSITIVE_INFINITY),
  );
  const rule = script.rules[index];
  if (path) {
    const session = {
      rule: index,
      at: Date.now(),
      pid: process.pid,
      model,
      prompt,
      args: process.argv.slice(2),
      variables: Object.keys(process.env),
    };
    appendFileSync(`${path}.sessions`, `${JSON.stringify(session)}\n`);
    if (rule?.times !== undefined) appendFileSync(countsFile, `${index}\n`);
  }
  return rule ?? { reply: 'TASK_FAILED: the simulator has no rule for this prompt' };
}

/** A prompt names the tasks that come next, and a rule for one of those must not answer it. */
const LATER_TASKS = /^### (?:Later|Other) tasks.*\n\n(?:- .*\n?)+/m;

export function fits(rule: Rule, wholePrompt: string, model: string, role: string | undefined): boolean {
  const prompt = wholePrompt.replace(LATER_TASKS, '');
  const hasAllTexts = [rule.when ?? []].flat().every((text) => prompt.includes(text));
  const isExcluded = rule.unless && prompt.includes(rule.unless);
  return hasAllTexts && !isExcluded && model.startsWith(rule.model ?? '') && (rule.role ?? role) === role;
}
