import { appendFileSync, existsSync, readFileSync } from 'node:fs';

/** What the simulated agy does. It is a JSON file, named by AGY_SIMULATOR_SCRIPT. */
export interface Script {
  /** The first rule that fits the prompt is played. */
  rules: Rule[];
  version?: string;
  signedOut?: boolean;
  /** Quota groups (`gemini`, `3p`) that `/usage` reports as spent, with the seconds until they reset. */
  spent?: Record<string, number>;
  screen?: ScreenHabits;
}

interface ScreenHabits {
  /** False: no OSC 7501, so the footer is all there is. */
  statusCodes?: boolean;
  splashMs?: number;
  /** Asks for trust and shows the survey even when `--settings` says not to. */
  ignoresSettings?: boolean;
  losesFirstPaste?: boolean;
  /** Warns, and carries on with this model in place of the one that was asked for. */
  fallsBackTo?: string;
  /** Stays at this screen. */
  stuckAt?: 'signIn' | 'firstRun' | 'splash';
}

export interface Rule {
  /** Texts that must all be in the prompt. */
  when?: string | string[];
  unless?: string;
  model?: string;
  /** How many sessions may play this rule. */
  times?: number;
  steps?: Step[];
  /** By default, a sentence and the success marker. */
  reply?: string;
  fault?: Fault;
  /** For a quota: a Go duration. */
  resetsIn?: string;
  /** One-shot only: after answering it does not exit. */
  lingers?: boolean;
}

export type Step =
  | { say: string }
  | { read: string }
  | { write: Record<string, string> }
  | { replace: [file: string, old: string, text: string] }
  | { remove: string }
  | { run: string }
  /** Ends the turn as far as the footer can tell, until the command is done. */
  | { background: string }
  | { waitMs: number }
  | { waitFor: string }
  | { ask: string }
  | { floodBytes: number; oneLine?: boolean };

type Fault = keyof typeof FAULTS | 'denied' | 'filter' | 'empty' | 'crash';

export const FAULTS = {
  quota: [
    'Individual quota reached. Please upgrade your subscription to increase your limits. Resets in {reset}.',
    'RESOURCE_EXHAUSTED',
    429,
  ],
  rate: [
    'API error (attempt 1): RESOURCE_EXHAUSTED (code 429): You have exhausted your capacity on this model. Resets in 0s.',
    'RESOURCE_EXHAUSTED',
    429,
  ],
  credits: ['Your AI credits balance is too low to continue.', 'RESOURCE_EXHAUSTED', 429],
  outage: ['Our servers are experiencing high traffic right now, please try again in a minute.', 'UNAVAILABLE', 503],
  network: ['There was a network issue connecting to the server, please try again.', 'UNKNOWN', 2],
  expired: ['Authentication expired. Please log back in.', 'UNAUTHENTICATED', 401],
  overflow: ['agent executor error: maximum context length exceeded', 'INVALID_ARGUMENT', 400],
} as const;

const FILTER_REPLY = "This request was blocked by Gemini's filters. Please try rephrasing your prompt.";

export const faultText = ({ fault, resetsIn = '2h23m26s' }: Rule): string | undefined =>
  fault && fault in FAULTS ? FAULTS[fault as keyof typeof FAULTS][0].replace('{reset}', resetsIn) : undefined;

export const replyOf = (rule: Rule): string =>
  rule.fault === 'filter' ? FILTER_REPLY : rule.fault ? '' : (rule.reply ?? 'The task is done.\n\nTASK_COMPLETED');

const path = process.env.AGY_SIMULATOR_SCRIPT;
export const script: Script = path ? JSON.parse(readFileSync(path, 'utf8')) : { rules: [] };

/** Picks the rule for a session, and records the session beside the script. */
export function ruleFor(prompt: string, model: string): Rule {
  const log = `${path}.sessions`;
  const counts = `${path}.counts`;
  const played = existsSync(counts) ? readFileSync(counts, 'utf8').split('\n') : [];
  const index = script.rules.findIndex(
    (rule, at) =>
      [rule.when ?? []].flat().every((text) => prompt.includes(text)) &&
      !(rule.unless && prompt.includes(rule.unless)) &&
      model.startsWith(rule.model ?? '') &&
      (rule.times === undefined || played.filter((line) => line === String(at)).length < rule.times),
  );
  if (path) {
    appendFileSync(
      log,
      `${JSON.stringify({ rule: index, at: Date.now(), pid: process.pid, model, prompt, args: process.argv.slice(2), variables: Object.keys(process.env) })}\n`,
    );
    if (script.rules[index]?.times !== undefined) appendFileSync(counts, `${index}\n`);
  }
  return script.rules[index] ?? { reply: 'TASK_FAILED: the simulator has no rule for this prompt' };
}
