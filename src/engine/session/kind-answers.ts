import { TASK_KINDS, type TaskKind } from '../config/task-options.ts';
import { plainText } from '../text/clean.ts';

export const KIND_MARKER = 'TASK_KIND';

/** An answer opens its line, after any bullet, number or quote bar. */
const ANSWER_LINE = new RegExp(`^[^\\p{L}]*${KIND_MARKER}\\b`, 'iu');
/** The id, and the kinds up to any remark that follows them. */
const ANSWER = /^:?\s*(\S+?)\s*=\s*(.*?)\s*(?:[(#—–|│]|\s-\s|\.\s|\.?$)/;

/** By task id, in lower case. An id that has an unknown kind, or two answers that differ, is left out. */
export function readKindAnswers(reply: string): Map<string, TaskKind[]> {
  const answers = new Map<string, TaskKind[] | null>();
  const lines = plainText(reply)
    .replace(/[*`\\]/g, '')
    .split('\n');
  for (const line of lines.filter((each) => ANSWER_LINE.test(each))) {
    // A screen that renders Markdown may join several lines into one.
    for (const part of line.split(new RegExp(KIND_MARKER, 'i')).slice(1)) {
      const [, id, words] = ANSWER.exec(part.slice(0, 500).toLowerCase()) ?? [];
      if (id === undefined || words === undefined) continue;
      const kinds = kindsIn(words);
      const contradicts = answers.has(id) && String(answers.get(id)) !== String(kinds);
      answers.set(id, contradicts ? null : kinds);
    }
  }
  return new Map([...answers].flatMap(([id, kinds]) => (kinds ? [[id, kinds] as const] : [])));
}

function kindsIn(words: string): TaskKind[] | null {
  const names = words.split(/,|\+|\band\b/).map((name) => name.trim().replace(/[\s_]+/g, '-'));
  const kinds = TASK_KINDS.filter((kind) => names.includes(kind));
  return kinds.length === new Set(names).size ? kinds : null;
}
