export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

const twoDigits = (value: number): string => String(value).padStart(2, '0');

export function formatDuration(milliseconds: number): string {
  const total = Math.max(0, Math.round(milliseconds / 1000));
  const hours = Math.floor(total / 3600);
  const minutes = Math.floor(total / 60) % 60;
  const seconds = total % 60;
  if (hours > 0) return `${hours}h${twoDigits(minutes)}m${twoDigits(seconds)}s`;
  return minutes > 0 ? `${minutes}m${twoDigits(seconds)}s` : `${seconds}s`;
}

/** A limit or an estimate, where `30m00s` would be noise. */
export const formatSpan = (milliseconds: number): string =>
  milliseconds < 1000
    ? `${Math.round(milliseconds)}ms`
    : formatDuration(milliseconds).replace(/00s$/, '').replace(/h00m$/, 'h');

/** Local time of day, with seconds when it is within a minute, and the date when it is not today. */
export function formatClock(time: number, now: number): string {
  const date = new Date(time);
  const isImminent = time > now && time - now < 60_000;
  const clock = date.toTimeString().slice(0, (isImminent ? 'hh:mm:ss' : 'hh:mm').length);
  if (date.toDateString() === new Date(now).toDateString()) return clock;
  return `${clock} on ${date.getFullYear()}-${twoDigits(date.getMonth() + 1)}-${twoDigits(date.getDate())}`;
}

export function formatCount(count: number): string {
  if (count < 1000) return String(count);
  return count < 1e6 ? `${Math.round(count / 1000)}k` : `${(count / 1e6).toFixed(1)}M`;
}

export function formatBytes(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${Math.round(bytes / 1000)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** `a, b, c and 4 more` */
export function listSome(items: readonly (string | number)[], max = 5): string {
  const shown = items.slice(0, max).join(', ');
  return items.length > max ? `${shown} and ${items.length - max} more` : shown;
}

/** A command as a person would type it on this system. For display only: nothing that is run is built from it. */
export const showCommand = (argv: readonly string[], system: string = process.platform): string =>
  argv.map(system === 'win32' ? windowsWord : posixWord).join(' ');

const posixWord = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

/** For cmd.exe. PowerShell reads it in the same way, unless it holds a dollar sign, a backtick or a percent sign. */
function windowsWord(word: string): string {
  if (/^(?!@)[\w@+=:./\\-]+$/.test(word)) return word;
  // Backslashes count as escapes only before a quote.
  const quoted = (text: string): string => `"${text.replace(/\\+(?="|$)/g, '$&$&').replaceAll('"', '""')}"`;
  // A percent sign can be escaped only outside the quotes.
  return word.replace(/[^%]+|^$/g, quoted).replaceAll('%', '^%');
}

export const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

export const isoTime = (milliseconds: number): string => new Date(milliseconds).toISOString();

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);
