import type { NewTask } from '../log/events.ts';
import { fenced } from '../text/clean.ts';
import type { Checklist, Insertion } from './model.ts';
import { QUOTE_LANGUAGE } from './quoting.ts';

const HEADING = 'Added later';

export const optionsComment = ({ allow }: NewTask): string =>
  allow.length > 0 ? `<!-- runner allow: [${allow.join(', ')}] -->` : '';

/** For a plan in Markdown. Under one of its headings, a box might be taken for a step, or for work of that kind. */
export function boxInsertions({ source, items, sections }: Checklist, task: NewTask): Insertion[] {
  const numbers = items.map(({ id }) => (/^\d+(\.\d+)*$/.test(id) ? Number.parseInt(id, 10) : Number.NaN));
  const next = numbers.reduce((highest, number) => Math.max(highest, number), 0) + 1;
  const title = [Number.isNaN(next) ? '' : `${next}.`, task.title.replaceAll('<!--', '<\\!--'), optionsComment(task)];
  // The blank lines are where Prettier puts them, because a project's checks may run it on the checklist.
  const below = [task.details, task.quoted && fenced(task.quoted, QUOTE_LANGUAGE)]
    .filter(Boolean)
    .flatMap((text) => ['', ...text.split('\n')]);
  const box = [`- [ ] ${title.filter(Boolean).join(' ')}`, ...below.map((line) => `  ${line}`.trimEnd())].join('\n');
  const last = sections.at(-1);
  const fitsLastSection =
    task.heading === undefined &&
    (last?.headings.at(-1) === HEADING ||
      (sections.filter(({ level }) => level > 0).length <= 1 && (last?.level ?? 0) <= 1));
  const starts = [
    ...(fitsLastSection ? [/`{3}\r?\n?$/.test(source) ? '\n' : ''] : []),
    ...['##', '#'].map((level) => `${/\n\r?\n$/.test(source) ? '' : '\n'}${level} ${task.heading ?? HEADING}\n\n`),
  ];
  return starts.map((start) => ({
    offset: source.length,
    text: `${source.endsWith('\n') ? '' : '\n'}${start}${box}\n`,
  }));
}
