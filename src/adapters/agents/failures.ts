import type { LimitCause } from '../../engine/log/events.ts';
import type { SessionOutcome } from '../../engine/session/ports.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { statedReset } from './reset-time.ts';

const CONTEXT_OVERFLOW =
  /context (?:length|window|overflow)|maximum context|prompt is too long|token limit exceeded|tokens exhausted|input token count .* exceeds/i;
const NO_CREDIT =
  /credits? balance is too low|out of credits|spend cap|insufficient_quota|^quota exceeded\. check your plan and billing/im;
const SIGNED_OUT =
  /authentication (?:required|expired|failed|timed out)|please (?:sign|log) (?:back )?in|not (?:logged|signed) in|(?:invalid|incorrect) api key|api key not valid|invalid authentication|UNAUTHENTICATED|401 Unauthorized|API Error: 401|set an auth method|token (?:has |is )?expired|missing environment variable/i;
const UNKNOWN_MODEL =
  /invalid model selection|model \S+ does not exist|models\/\S+ is not found|issue with the selected model|unknown model/i;
const CANNOT_START = /^spawn .* (?:ENOENT|EACCES)$|^execvp\(3\) failed/;
const BAD_ARGUMENTS =
  /flags provided but not defined|unexpected argument|unknown (?:option|argument)s?\b|--settings: unknown setting/i;

const LIMITS: [LimitCause, RegExp][] = [
  ['rate', /exhausted your capacity on this model\. resets in 0s/i],
  [
    'quota',
    /quota (?:reached|exceeded|exhausted)|out of quota|exhausted your (?:capacity|daily quota)|exceeded your current quota|hit your .{0,30}limit|(?:usage|daily|weekly|hour) limit reached/i,
  ],
  [
    'rate',
    /rate.limit(?:ed\b|[ _](?:exceeded|reached|error))|too many requests|(?:code|status|http|error):? 429|resource.(?:has been )?exhausted/i,
  ],
  [
    'outage',
    /high (?:traffic|demand)|no capacity available|overloaded|(?:currently|service) unavailable|(?:code|status|http|error):? 5\d\d\b|internal (?:server )?error/i,
  ],
  [
    'network',
    /network issue|waiting for network|fetch failed|connection (?:refused|reset|failed|error)|stream disconnected|no such host|unable to connect|ECONNRESET|ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ETIMEDOUT/i,
  ],
];

export interface FailureContext {
  signInRemedy: string;
  /** The user's own phrases for a limit. */
  limitPatterns: string[];
  now: number;
}

/** Reads the agent program's own account of a failure. Null if it names no cause that we know. */
export function classifyFailure(
  evidence: string,
  { signInRemedy, limitPatterns, now }: FailureContext,
): SessionOutcome | null {
  const lines = evidence.split('\n');
  const lineWith = (matches: (line: string) => boolean): string | undefined => {
    const line = lines.find(matches);
    return line && oneLine(line.replace(/^error: /i, ''), 400);
  };
  const find = (pattern: RegExp): string | undefined => lineWith((line) => pattern.test(line));

  const overflow = find(CONTEXT_OVERFLOW);
  // Waiting cannot help, and a fresh session can.
  if (overflow) return { kind: 'failed', message: `the conversation outgrew the model's context: ${overflow}` };
  const fatal: [RegExp, string][] = [
    [NO_CREDIT, 'Add credit to the account, or name another model.'],
    [CANNOT_START, 'Reinstall the agent, or correct terminal.agentCommand.'],
    [SIGNED_OUT, signInRemedy],
    [UNKNOWN_MODEL, 'Name a model that the agent offers, with --model.'],
    [BAD_ARGUMENTS, 'Correct terminal.extraArguments or terminal.oneShotArguments, or update the agent.'],
  ];
  for (const [pattern, remedy] of fatal) {
    const message = find(pattern);
    if (message) return { kind: 'unavailable', message, remedy };
  }
  const resetAt = statedReset(evidence, now);
  for (const [cause, pattern] of LIMITS) {
    const message = find(pattern);
    if (message) return { kind: 'limited', cause, message, resetAt };
  }
  const message = lineWith((line) => limitPatterns.some((phrase) => line.toLowerCase().includes(phrase.toLowerCase())));
  return message ? { kind: 'limited', cause: 'rate', message, resetAt } : null;
}
