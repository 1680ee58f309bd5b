import type { Settings } from '../config/schema.ts';
import type { Answer } from '../log/events.ts';
import { escapeRegExp, oneLine, plainText, tailOf } from '../text/clean.ts';

export const ALREADY_DONE = 'TASK_ALREADY_DONE';
export const PARTIAL = 'TASK_PARTIAL';
export const NO_TEST = 'NO_TEST';
export const DOUBT = 'DOUBT';
export const COMMENT_REPLY = 'COMMENT_REPLY';
export const QUESTION = 'TASK_QUESTION';
export const COMMIT_SUBJECT = 'COMMIT_SUBJECT';
export const APPROVED = 'REVIEW_APPROVED';
export const REJECTED = 'REVIEW_REJECTED';

const MAX_MARKER_LINE_CHARACTERS = 2000;
const MAX_NOTE_CHARACTERS = 8000;
const MAX_QUESTION_CHARACTERS = 20_000;
const MAX_SUBJECT_CHARACTERS = 100;
const MAX_DOUBTS = 20;
const NO_DOUBT = /^(?:none|nothing|no|n\/a|-)?\.?$/i;

// Quote bars, emphasis, box edges and an agent's own bullet. Not `+`, `-`, `#` or `//`, which are diffs and comments.
const LEAD = String.raw`^(?:#{2,6} )?[\s>*_\x60|│┃║✦✧•·✅✓✔❌]*`;
const TRAIL = String.raw`[\s*_\x60|│┃║]*`;

export function readTaskAnswer(reply: string, completion: Settings['completion']): Answer {
  const lines = spokenLines(reply);
  const find = (markers: string[]): Found | null => findMarker(lines, markers, completion.caseInsensitive);
  const question = find([QUESTION]);
  const asked = question && questionOf(reply, question, completion);
  if (asked) return asked;
  const subject = subjectOf(find([COMMIT_SUBJECT]));
  const noTest = find([NO_TEST]);
  const doubts = findMarkers(lines, [DOUBT], completion.caseInsensitive)
    .map((found) => paragraphOf(found, lines, completion))
    .filter((doubt) => !NO_DOUBT.test(doubt));
  const replies = findMarkers(lines, [COMMENT_REPLY], completion.caseInsensitive).map((found) =>
    paragraphOf(found, lines, completion),
  );
  const words = {
    ...(replies.length > 0 && { replies }),
    ...noteField(withoutMarkers(reply, completion)),
    ...(subject && { subject }),
    ...(noTest && { noTest: paragraphOf(noTest, lines, completion) }),
    ...(doubts.length > 0 && { doubts: doubts.slice(0, MAX_DOUBTS) }),
  };
  const kinds = [
    ['failed', find(completion.failureMarkers)],
    ['partial', find([PARTIAL])],
    ['alreadyDone', find([ALREADY_DONE])],
    ['completed', find(completion.successMarkers)],
  ] as const;
  for (const [kind, found] of kinds) {
    if (!found) continue;
    return {
      kind,
      text: kind === 'partial' ? paragraphOf(found, lines, completion) : oneLine(found.reason, 1000),
      ...words,
    };
  }
  return { ...noAnswer(reply), ...words };
}

/** What follows a marker, up to a blank line or the next marker. A screen may have wrapped it, or it may be a list. */
function paragraphOf({ index, reason }: Found, lines: string[], completion: Settings['completion']): string {
  const isMarker = markerTest(completion);
  const following = lines.slice(index + 1, index + 30);
  if (reason === '' && following[0]?.trim() === '') following.shift();
  const end = following.findIndex((line) => line.trim() === '' || isMarker(line));
  return oneLine([reason, ...(end === -1 ? following : following.slice(0, end))].join(' '), 1000);
}

function markerTest({
  successMarkers,
  failureMarkers,
  caseInsensitive,
}: Settings['completion']): (line: string) => boolean {
  const own = [ALREADY_DONE, PARTIAL, NO_TEST, DOUBT, COMMENT_REPLY, QUESTION, COMMIT_SUBJECT, APPROVED, REJECTED];
  const pattern = markerPattern([...successMarkers, ...failureMarkers, ...own], caseInsensitive);
  return (line) => pattern.test(line.replaceAll('\\_', '_').trim().slice(0, MAX_MARKER_LINE_CHARACTERS));
}

/** A question runs from its marker to the end of the reply. If nothing follows the marker, it is what came before. */
function questionOf(reply: string, { index, reason }: Found, completion: Settings['completion']): Answer | null {
  const lines = plainText(reply).split('\n');
  const firstLine = reason + (lines[index] ?? '').trim().slice(MAX_MARKER_LINE_CHARACTERS);
  const before = withoutMarkers(lines.slice(0, index).join('\n'), completion);
  const after = withoutMarkers([firstLine, ...lines.slice(index + 1)].join('\n'), completion);
  if (after !== '') return { kind: 'question', text: after.slice(0, MAX_QUESTION_CHARACTERS), ...noteField(before) };
  return before === '' ? null : { kind: 'question', text: tailOf(before, MAX_QUESTION_CHARACTERS) };
}

const noteField = (text: string): Pick<Answer, 'note'> =>
  text === '' ? {} : { note: tailOf(text, MAX_NOTE_CHARACTERS) };

const subjectOf = (found: Found | null): string =>
  oneLine(found?.reason.replace(/^(["'`])(.*)\1$/, '$2') ?? '', MAX_SUBJECT_CHARACTERS);

/** A reply's own words. They go into later prompts, where a marker might be taken for that session's. */
export function withoutMarkers(reply: string, completion: Settings['completion']): string {
  const isMarker = markerTest(completion);
  return plainText(reply)
    .split('\n')
    .filter((line) => !isMarker(line))
    .map((line) => line.trimEnd())
    .join('\n')
    .replace(/(?<=^|\n\n)```\w*\n```$/gm, '')
    .replace(/\n{3,}/g, '\n\n')
    .trim();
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

function markerPattern(markers: string[], anyCase: boolean): RegExp {
  const marker = markers.map(escapeRegExp).join('|');
  return new RegExp(`${LEAD}(?:${marker})${TRAIL}(?:[.!]+${TRAIL}|(?::|\\s[-–—]\\s)(.*))?$`, anyCase ? 'iu' : 'u');
}

const findMarker = (lines: string[], markers: string[], anyCase: boolean): Found | null =>
  findMarkers(lines, markers, anyCase)[0] ?? null;

function findMarkers(lines: string[], markers: string[], anyCase: boolean): Found[] {
  const pattern = markerPattern(markers, anyCase);
  return lines.flatMap((line, index) => {
    const found = pattern.exec(line.trim().slice(0, MAX_MARKER_LINE_CHARACTERS));
    const reason = found?.[1]?.replace(/^[\s*_]+|[\s*|│┃║]+$/g, '') ?? '';
    // `* task_failed: the job threw` is a list that explains a word.
    const isListed = reason !== '' && /^\s*[*•] /.test(line) && !markers.some((exact) => line.includes(exact));
    const isEcho = /^<(reason|findings|question|subject|text|what is left|number)>/.test(reason);
    return found && !isListed && !isEcho ? { index, reason } : [];
  });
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
