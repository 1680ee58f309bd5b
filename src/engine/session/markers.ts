import type { Settings } from '../config/schema.ts';
import type { Answer } from '../log/events.ts';
import { escapeRegExp, oneLine, plainText } from '../text/clean.ts';

export const ALREADY_DONE = 'TASK_ALREADY_DONE';
export const APPROVED = 'REVIEW_APPROVED';
export const REJECTED = 'REVIEW_REJECTED';

// Quote bars, emphasis, box edges and an agent's own bullet. Not `+`, `-`, `#` or `//`, which are diffs and comments.
const LEAD = String.raw`^(?:#{2,6} )?[\s>*_\x60|│┃║✦✧•·✅✓✔❌]*`;
const TRAIL = String.raw`[\s*_\x60|│┃║]*`;

export function readTaskAnswer(reply: string, completion: Settings['completion']): Answer {
  const lines = spokenLines(reply);
  const find = (markers: string[]): Found | null => findMarker(lines, markers, completion.caseInsensitive);
  const kinds = [
    ['failed', find(completion.failureMarkers)],
    ['alreadyDone', find([ALREADY_DONE])],
    ['completed', find(completion.successMarkers)],
  ] as const;
  for (const [kind, found] of kinds) if (found) return { kind, text: oneLine(found.reason, 1000) };
  return noAnswer(reply);
}

export function readReviewAnswer(reply: string): Answer {
  const lines = spokenLines(reply);
  const rejected = findMarker(lines, [REJECTED], true);
  if (rejected) {
    const findings = [rejected.reason, ...lines.slice(rejected.index + 1)].join('\n').trim();
    return { kind: 'rejected', text: (findings || lines.slice(0, rejected.index).join('\n').trim()).slice(0, 4000) };
  }
  const last = lines.findLast((line) => line.trim() !== '') ?? '';
  const approved = findMarker([last], [APPROVED], true);
  return approved ? { kind: 'approved', text: oneLine(approved.reason) } : noAnswer(reply);
}

interface Found {
  index: number;
  reason: string;
}

function findMarker(lines: string[], markers: string[], anyCase: boolean): Found | null {
  const marker = markers.map(escapeRegExp).join('|');
  const pattern = new RegExp(
    `${LEAD}(?:${marker})${TRAIL}(?:[.!]+${TRAIL}|(?::|\\s[-–—]\\s)(.*))?$`,
    anyCase ? 'iu' : 'u',
  );
  for (const [index, line] of lines.entries()) {
    const found = pattern.exec(line.trim().slice(0, 2000));
    const reason = found?.[1]?.replace(/^[\s*_]+|[\s*|│┃║]+$/g, '') ?? '';
    // `* task_failed: the job threw` is a list that explains a word.
    const isListed = reason !== '' && /^\s*[*•] /.test(line) && !markers.some((exact) => line.includes(exact));
    if (found && !isListed && !/^<(reason|findings)>/.test(reason)) return { index, reason };
  }
  return null;
}

/** The reply's lines, less the code that it displays. A block of one line may be the marker itself. */
function spokenLines(reply: string): string[] {
  const lines = plainText(reply).replaceAll('\\_', '_').split('\n');
  let open: { index: number; fence: string } | null = null;
  for (const [index, line] of lines.entries()) {
    const fence = /^\s*(`{3,}(?=[^`]*$)|~{3,})/.exec(line)?.[1];
    if (!fence) continue;
    if (!open) open = { index, fence };
    else if (fence.startsWith(open.fence)) {
      if (index - open.index > 2) lines.fill('', open.index, index);
      lines[index] = '';
      open = null;
    }
  }
  return lines;
}

function noAnswer(reply: string): Answer {
  const ending = oneLine(reply.trimEnd().slice(-400), 400);
  return { kind: 'none', text: reply.trim().length > 400 ? `…${ending}` : ending };
}
