import type { SessionOutcome } from '../../engine/session/ports.ts';
import { oneLine } from '../../engine/text/clean.ts';
import type { FailureCause, FailurePattern, Profile } from './profile.ts';
import { statedReset } from './reset-time.ts';

const MAX_MESSAGE_CHARACTERS = 400;

/** When several causes are named, the first in this list counts. */
const PRECEDENCE: FailureCause[] = [
  'contextOverflow',
  'noCredit',
  'cannotStart',
  'signedOut',
  'unknownModel',
  'badArguments',
  'throttled',
  'quota',
  'rate',
  'outage',
  'network',
];

/** The words of the system, of HTTP and of the model services, which any agent may pass on. */
const COMMON_FAILURES: FailurePattern[] = [
  { cause: 'contextOverflow', pattern: /context (?:length|window|overflow)|maximum context|prompt is too long/i },
  { cause: 'contextOverflow', pattern: /token limit exceeded|input token count .* exceeds/i },
  { cause: 'noCredit', pattern: /credits? balance is too low|out of credits|insufficient_quota/i },
  { cause: 'cannotStart', pattern: /^spawn .* (?:ENOENT|EACCES)$|^execvp\(3\) failed/ },
  { cause: 'signedOut', pattern: /authentication (?:required|expired|failed|timed out)|invalid authentication/i },
  { cause: 'signedOut', pattern: /please (?:sign|log) (?:back )?in|not (?:logged|signed) in/i },
  { cause: 'signedOut', pattern: /(?:invalid|incorrect) api key|api key not valid|token (?:has |is )?expired/i },
  { cause: 'signedOut', pattern: /UNAUTHENTICATED|401 Unauthorized|API Error: 401/i },
  { cause: 'unknownModel', pattern: /model \S+ does not exist|models\/\S+ is not found|unknown model/i },
  { cause: 'badArguments', pattern: /unexpected argument|unknown (?:option|argument)s?\b/i },
  { cause: 'quota', pattern: /quota (?:reached|exceeded|exhausted)|out of quota|exceeded your current quota/i },
  { cause: 'quota', pattern: /(?:usage|daily|weekly|hour) limit reached/i },
  { cause: 'rate', pattern: /rate.limit(?:ed\b|[ _](?:exceeded|reached|error))|too many requests/i },
  { cause: 'rate', pattern: /(?:code|status|http|error):? 429|resource.(?:has been )?exhausted/i },
  { cause: 'outage', pattern: /high (?:traffic|demand)|overloaded|(?:currently|service) unavailable/i },
  { cause: 'outage', pattern: /(?:code|status|http|error):? 5\d\d\b|internal (?:server )?error/i },
  { cause: 'network', pattern: /connection (?:refused|reset|failed|error)|unable to connect|no such host/i },
  { cause: 'network', pattern: /fetch failed|ECONNRESET|ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ETIMEDOUT/i },
];

export interface FailureContext {
  profile: Pick<Profile, 'failures' | 'remedies'>;
  /** The user's own phrases for a limit. */
  limitPatterns: string[];
}

/** Reads the agent program's own account of a failure. Null if it names no cause that we know. */
export function classifyFailure(evidence: string, context: FailureContext, now: number): SessionOutcome | null {
  const found = findCause(evidence.split('\n'), context);
  if (!found) return null;
  const message = oneLine(found.line.replace(/^error: /i, ''), MAX_MESSAGE_CHARACTERS);
  const unavailable = (remedy: string): SessionOutcome => ({ kind: 'unavailable', message, remedy });
  switch (found.cause) {
    case 'contextOverflow':
      // Waiting cannot help, and a fresh session can.
      return { kind: 'failed', message: `the conversation outgrew the model's context: ${message}` };
    case 'noCredit':
      return unavailable('Add credit to the account, or name another model.');
    case 'cannotStart':
      return unavailable('Reinstall the agent, or correct terminal.agentCommand.');
    case 'signedOut':
      return unavailable(context.profile.remedies.signIn);
    case 'unknownModel':
      return unavailable('Name a model that the agent offers, with --model.');
    case 'badArguments':
      return unavailable('Correct terminal.extraArguments or terminal.oneShotArguments, or update the agent.');
    default: {
      const cause = found.cause === 'throttled' ? 'rate' : found.cause;
      return { kind: 'limited', cause, message, resetAt: statedReset(evidence, now) };
    }
  }
}

function findCause(
  lines: string[],
  { profile, limitPatterns }: FailureContext,
): { cause: FailureCause; line: string } | null {
  const known = [...profile.failures, ...COMMON_FAILURES];
  for (const cause of PRECEDENCE) {
    const ofCause = known.filter((failure) => failure.cause === cause);
    const line = lines.find((each) => ofCause.some(({ pattern }) => pattern.test(each)));
    if (line !== undefined) return { cause, line };
  }
  const phrases = limitPatterns.map((phrase) => phrase.toLowerCase());
  const line = lines.find((each) => phrases.some((phrase) => each.toLowerCase().includes(phrase)));
  return line === undefined ? null : { cause: 'rate', line };
}
