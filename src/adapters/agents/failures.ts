// What an error of the agent program means. It is never the task's fault, unless the request itself was the trouble.

import type { SessionOutcome } from '../../engine/session/ports.ts';
import { oneLine } from '../../engine/text/clean.ts';
import type { ErrorCodes, FailureCause, FailurePattern, Profile } from './profile.ts';
import { statedReset } from './reset-time.ts';

const MAX_MESSAGE_CHARACTERS = 400;

const PASSING_CAUSES = ['throttled', 'quota', 'rate', 'outage', 'network'] as const;

/** When several causes are named, the first in this list counts. */
const PRECEDENCE: FailureCause[] = [
  'contextOverflow',
  'refusal',
  'noCredit',
  'cannotStart',
  'barred',
  'revoked',
  'perhapsSignedOut',
  'signedOut',
  'unknownModel',
  'badArguments',
  ...PASSING_CAUSES,
];

/** Codes outrank these words. They do not outrank a lasting error, which often comes with the code of a passing one. */
const YIELDING_TO_CODES: FailureCause[] = ['perhapsSignedOut', 'signedOut', ...PASSING_CAUSES];

export interface FailureContext {
  profile: Pick<Profile, 'failures' | 'remedies'>;
  /** The user's own phrases for a limit. */
  limitPatterns: string[];
}

type Found = Omit<FailurePattern, 'pattern'> & { line: string };

/** Reads the agent program's own account of a failure. Null if its words name no cause that we know. */
export function classifyFailure(
  evidence: string,
  context: FailureContext,
  now: number,
  codes: ErrorCodes = {},
): SessionOutcome | null {
  const found = findCause(evidence.split('\n'), context);
  if (!found) return null;
  const byStatus = YIELDING_TO_CODES.includes(found.cause) ? causeOfStatus(codes.status) : null;
  const isOverruled = byStatus !== null && !isFinerName(found.cause, byStatus);
  return outcomeOf(isOverruled ? { cause: byStatus, line: found.line } : found, evidence, context, now);
}

/** For an error whose words are not known: its codes decide, and without those it is taken for an outage. */
export function classifyByCodes(line: string, context: FailureContext, now: number, codes: ErrorCodes): SessionOutcome {
  const cause = codes.known?.cause ?? causeOfStatus(codes.status);
  if (cause !== null) return outcomeOf({ ...codes.known, cause, line }, line, context, now);
  const message = messageOf(line);
  if (codes.retryable !== false) return { kind: 'limited', cause: 'error', message, resetAt: statedReset(line, now) };
  const remedy = 'The agent says that waiting will not help. Start it yourself to see what is wrong.';
  return { kind: 'unavailable', message, remedy, recheck: 'always' };
}

function causeOfStatus(status = 0): FailureCause | null {
  if (status === 401) return 'signedOut';
  if (status === 402) return 'noCredit';
  if (status === 429) return 'rate';
  return status >= 500 && status < 600 ? 'outage' : null;
}

/** A status is the same for a quota as for a rate limit, and a proxy gives a 5xx for a network that is down. */
function isFinerName(byWords: FailureCause, byStatus: FailureCause): boolean {
  if (byStatus === 'rate') return byWords === 'quota';
  return byStatus === 'outage' ? byWords === 'network' : byWords === 'perhapsSignedOut';
}

const messageOf = (line: string): string => oneLine(line.replace(/^error: /i, ''), MAX_MESSAGE_CHARACTERS);

function outcomeOf(found: Found, evidence: string, { profile }: FailureContext, now: number): SessionOutcome {
  const message = messageOf(found.line);
  const unavailable = (remedy: string) => ({ kind: 'unavailable', message, remedy: found.remedy ?? remedy }) as const;
  switch (found.cause) {
    // Waiting cannot help with these two, and a fresh session can.
    case 'contextOverflow':
      return { kind: 'failed', message: `the conversation outgrew the model's context: ${message}` };
    case 'refusal':
      return { kind: 'failed', message: `the agent would not go on: ${message}` };
    case 'noCredit':
      return unavailable('Add credit to the account, or name another model.');
    case 'cannotStart':
      return unavailable('Reinstall the agent, or correct terminal.agentCommand.');
    case 'barred':
      return unavailable("Settle this with the agent's provider or your administrator, or use another account.");
    case 'revoked':
      return unavailable(profile.remedies.signIn);
    case 'perhapsSignedOut':
      return { ...unavailable(profile.remedies.signIn), recheck: 'always' };
    case 'signedOut':
      return { ...unavailable(profile.remedies.signIn), recheck: 'inMidRun' };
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

function findCause(lines: string[], { profile, limitPatterns }: FailureContext): Found | null {
  for (const cause of PRECEDENCE) {
    const ofCause = profile.failures.filter((failure) => failure.cause === cause);
    for (const line of lines) {
      const known = ofCause.find(({ pattern }) => pattern.test(line));
      if (known) return { cause, remedy: known.remedy, line };
    }
  }
  const phrases = limitPatterns.map((phrase) => phrase.toLowerCase());
  const line = lines.find((each) => phrases.some((phrase) => each.toLowerCase().includes(phrase)));
  return line === undefined ? null : { cause: 'rate', line };
}
