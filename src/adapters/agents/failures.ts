import type { SessionOutcome } from '../../engine/session/ports.ts';
import { oneLine } from '../../engine/text/clean.ts';
import type { ErrorCodes, FailureCause, FailurePattern, Profile } from './profile.ts';

// What an error of the agent program means. It is never the task's fault, unless the request itself was the trouble.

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

const MINUTE_MS = 60_000;
const UNIT_MS: Record<string, number> = { d: 24 * 60 * MINUTE_MS, h: 60 * MINUTE_MS, m: MINUTE_MS, s: 1000, ms: 1 };
const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const WEEKDAYS = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'];
/** A clock time has no seconds, so one that has only just passed means now and not tomorrow. */
const JUST_PASSED_MS = 10 * MINUTE_MS;

const AMOUNT = String.raw`(\d+(?:\.\d+)?)\s*(ms|d(?:ays?)?|h(?:(?:ou)?rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)(?![a-z])`;
const WEEKDAY = String.raw`(?<weekday>${WEEKDAYS.join('|')})[a-z]*,?\s+`;
const DATE = String.raw`(?<month>${MONTHS.join('|')})[a-z]*\.? (?<day>\d{1,2})(?:st|nd|rd|th)?,?\s+(?:(?<year>\d{4}),?\s+)?(?:at\s+)?`;
const TIME = String.raw`(?<hour>\d{1,2})(?::(?<minute>\d\d)|(?=\s*[ap]m))\s*(?<half>[ap]m)?`;
const ZONE = String.raw`\s*\(?(?<zone>[a-z]+\/[\w/+-]+|UTC|GMT)(?<offset>[+-]\d{1,2}(?::?\d\d)?)?`;

/** "Resets in 2h23m26s" */
const AFTER_A_SPAN = new RegExp(
  String.raw`(?:resets?|refresh(?:es)?|again|retry)[ -](?:in|after):?\s+((?:${AMOUNT}(?:[\s,]|and)*)+)`,
  'i',
);
/** "resets Jan 30, 11:30am (Asia/Calcutta)" */
const AT_A_CLOCK_TIME = new RegExp(
  String.raw`(?:resets?|try again)(?: at| on)?\s+(?:${WEEKDAY})?(?:${DATE})?${TIME}(?:${ZONE})?`,
  'i',
);
const AT_EPOCH_SECONDS = /limit reached\|(\d{10})/i;
const AT_AN_ISO_TIME = /(?:resets?|again) (?:at )?(\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d))/i;
/** "regain access on 2099-01-01 at 00:00 UTC" */
const ON_A_UTC_DATE = /access on (\d{4}-\d\d-\d\d) at (\d\d:\d\d) UTC/i;

/** The named groups of `AT_A_CLOCK_TIME`. */
type ClockTime = Partial<Record<string, string>>;

/** The reset time that a limit message states, in any of the agents' wordings. Null if it states none. */
export function statedReset(message: string, now: number): number | null {
  const text = message.replace(/\s+/g, ' ');
  const span = AFTER_A_SPAN.exec(text)?.[1];
  if (span) return now + spanMs(span);
  const epochSeconds = AT_EPOCH_SECONDS.exec(text)?.[1];
  if (epochSeconds) return Number(epochSeconds) * 1000;
  const isoTime = AT_AN_ISO_TIME.exec(text)?.[1];
  if (isoTime) return Date.parse(isoTime);
  const [, date, time] = ON_A_UTC_DATE.exec(text) ?? [];
  if (date) return Date.parse(`${date}T${time}Z`);
  const clockTime = AT_A_CLOCK_TIME.exec(text)?.groups;
  return clockTime ? nextOccurrence(clockTime, now) : null;
}

function spanMs(span: string): number {
  let total = 0;
  for (const [, amount, unit = ''] of span.toLowerCase().matchAll(new RegExp(AMOUNT, 'g'))) {
    total += Number(amount) * (UNIT_MS[unit] ?? UNIT_MS[unit.charAt(0)] ?? 0);
  }
  return total;
}

function nextOccurrence(stated: ClockTime, now: number): number | null {
  const { zone, offset, half } = stated;
  const offsetAt = (time: number): number => (offset ? offsetMs(offset) : zoneOffsetMs(zone, time));
  const afternoon = half?.toLowerCase() === 'pm' ? 12 : 0;
  const hours = half ? (Number(stated.hour) % 12) + afternoon : Number(stated.hour);
  const times = possibleDays(stated, new Date(now + offsetAt(now))).map((day) => {
    const onTheWall = day + (hours * 60 + Number(stated.minute ?? 0)) * MINUTE_MS;
    // Twice, because the zone's offset may change between the first guess and the real time.
    return onTheWall - offsetAt(onTheWall - offsetAt(onTheWall));
  });
  if (stated.year) return times[0] ?? null;
  return times.find((time) => time > now - JUST_PASSED_MS) ?? null;
}

/** The starts of the days that may be meant, earliest first. They and `today` are the zone's dates, written as UTC. */
function possibleDays({ weekday, month, day, year }: ClockTime, today: Date): number[] {
  const thisYear = today.getUTCFullYear();
  if (month) {
    const years = year ? [Number(year)] : [thisYear, thisYear + 1];
    return years.map((each) => Date.UTC(each, MONTHS.indexOf(month.toLowerCase()), Number(day)));
  }
  const daysAhead = [0, 1, 2, 3, 4, 5, 6, 7];
  return daysAhead
    .map((ahead) => Date.UTC(thisYear, today.getUTCMonth(), today.getUTCDate() + ahead))
    .filter((start) => !weekday || WEEKDAYS[new Date(start).getUTCDay()] === weekday.toLowerCase());
}

/** With no zone, or one that is unknown, the time is local. */
function zoneOffsetMs(timeZone: string | undefined, time: number): number {
  try {
    const written = new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' }).format(time);
    return offsetMs(written.split('GMT')[1] ?? '');
  } catch {
    return zoneOffsetMs(undefined, time);
  }
}

/** From `+5`, `-11`, `+0530` or `+5:30`. Nothing is UTC. */
function offsetMs(offset: string): number {
  const [, sign, hours = 0, minutes = 0] = /^([+-])(\d{1,2}?):?(\d\d)?$/.exec(offset) ?? [];
  const milliseconds = (Number(hours) * 60 + Number(minutes)) * MINUTE_MS;
  return sign === '-' ? -milliseconds : milliseconds;
}
