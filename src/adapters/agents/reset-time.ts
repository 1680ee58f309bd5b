const UNIT_MS: Record<string, number> = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
const AMOUNT = String.raw`(\d+(?:\.\d+)?)\s*(ms|d(?:ays?)?|h(?:(?:ou)?rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)(?![a-z])`;
const IN_A_WHILE = new RegExp(
  String.raw`(?:resets?|refresh(?:es)?|again|retry)[ -](?:in|after):?\s+((?:${AMOUNT}(?:[\s,]|and)*)+)`,
  'i',
);
const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');
const DAYS = 'sun mon tue wed thu fri sat'.split(' ');
const AT_A_TIME = new RegExp(
  String.raw`(?:resets?|try again)(?: at| on)?\s+(?:(?<weekday>${DAYS.join('|')})[a-z]*,?\s+)?` +
    String.raw`(?:(?<month>${MONTHS.join('|')})[a-z]*\.? (?<day>\d{1,2})(?:st|nd|rd|th)?,?\s+(?:(?<year>\d{4}),?\s+)?(?:at\s+)?)?` +
    String.raw`(?<hour>\d{1,2})(?::(?<minute>\d\d)|(?=\s*[ap]m))\s*(?<half>[ap]m)?(?:\s*\(?(?<zone>[a-z]+\/[\w/+-]+|UTC|GMT)(?<offset>[+-]\d{1,2}(?::?\d\d)?)?)?`,
  'i',
);

/** The reset time that a limit message states, in any of the agents' wordings. Null if it states none. */
export function statedReset(message: string, now: number): number | null {
  const text = message.replace(/\s+/g, ' ');
  const span = IN_A_WHILE.exec(text)?.[1];
  if (span) {
    const parts = [...span.toLowerCase().matchAll(new RegExp(AMOUNT, 'g'))];
    return parts.reduce(
      (time, [, amount, unit = '']) => time + Number(amount) * (UNIT_MS[unit] ?? UNIT_MS[unit.charAt(0)] ?? 0),
      now,
    );
  }
  const epoch = /limit reached\|(\d{10})/i.exec(text)?.[1];
  if (epoch) return Number(epoch) * 1000;
  const iso = /(?:resets?|again) (?:at )?(\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d))/i.exec(text)?.[1];
  if (iso) return Date.parse(iso);
  const clock = AT_A_TIME.exec(text)?.groups;
  return clock ? nextOccurrence(clock, now) : null;
}

function nextOccurrence(
  { weekday, month, day, year, hour, minute, half, zone, offset }: Record<string, string | undefined>,
  now: number,
): number | null {
  const offsetAt = (time: number): number => (offset ? offsetMs(offset) : zoneOffset(zone, time));
  const hours = half ? (Number(hour) % 12) + (half.toLowerCase() === 'pm' ? 12 : 0) : Number(hour);
  const today = new Date(now + offsetAt(now));
  for (let ahead = 0; ahead < 8; ahead++) {
    const [y, m, d] = month
      ? [year ? Number(year) : today.getUTCFullYear() + ahead, MONTHS.indexOf(month.toLowerCase()), Number(day)]
      : [today.getUTCFullYear(), today.getUTCMonth(), today.getUTCDate() + ahead];
    const wall = Date.UTC(y, m, d, hours, Number(minute ?? 0));
    const time = wall - offsetAt(wall - offsetAt(wall));
    const rightDay = month || !weekday || new Date(wall).getUTCDay() === DAYS.indexOf(weekday.toLowerCase());
    // A clock time has no seconds, so one that has only just passed means now and not tomorrow.
    if (year || (rightDay && time > now - 10 * 60_000)) return time;
  }
  return null;
}

/** With no zone, or one that is unknown, the time is local. */
function zoneOffset(timeZone: string | undefined, time: number): number {
  try {
    return offsetMs(
      new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' }).format(time).split('GMT')[1] ?? '',
    );
  } catch {
    return zoneOffset(undefined, time);
  }
}

function offsetMs(offset: string): number {
  const [, sign, hours = 0, minutes = 0] =
    /([+-])(\d{1,2}?):?(\d\d)?$/.exec(offset.replace(/^([+-])(\d\d)$/, '$1$2:00')) ?? [];
  return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
}
