import type { RunState } from '../../engine/log/state.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { printable, spaceBetween, widthOf, wrap } from '../text/fit.ts';
import { dim, yellow } from '../text/style.ts';

const NOTICE_MS = 12_000;
const MS_TO_READ_CHARACTER = 60;
const MAX_CHARACTERS = 1000;
const COUNTER_WIDTH = ' 1/12'.length;

/**
 * Each notice has the row for a while, one after another, and one that is too long for it is shown part by part. The Log
 * view keeps them all.
 */
export function noticeRow({ notices }: RunState, now: number, width: number): string {
  let [from, until] = [0, 0];
  const notice = notices.find(({ at, message }) => {
    from = Math.max(until, at);
    until = from + Math.max(NOTICE_MS, Math.min(message.length, MAX_CHARACTERS) * MS_TO_READ_CHARACTER);
    return now < until;
  });
  if (!notice) return '';
  const style = notice.level === 'warning' ? yellow : dim;
  const text = `${notice.level === 'warning' ? '! ' : ''}${printable(oneLine(notice.message, MAX_CHARACTERS))}`;
  if (widthOf(text) <= width) return style(text);
  const parts = wrap(text, width - COUNTER_WIDTH);
  const index = Math.max(0, Math.floor(((now - from) / (until - from)) * parts.length));
  return spaceBetween(style(parts[index] ?? ''), dim(`${index + 1}/${parts.length}`), width);
}
