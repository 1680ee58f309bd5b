// What looks like a task and is none. Each kind gets a warning with its lines, so that nothing is dropped in silence.

import { listSome, showCommand } from '../text/format.ts';
import { isKnownMark } from './boxes.ts';
import type { ChecklistItem, Section } from './model.ts';
import type { Outline } from './outline.ts';

const NUMBERED_HEADING = /^[^\p{L}\p{N}]*((?:Task|Phase|Milestone|Stage|Story) +\d+(?:\.\d+)*)\b/iu;
/** Under these, a plan only talks about tasks that stand elsewhere. */
const COMMENTARY_HEADING = /example|strategy|dependenc|parallel|summary|overview/i;

export const atLines = (lines: number[]): string => `${lines.length === 1 ? 'line' : 'lines'} ${listSome(lines, 10)}`;

export function warningsAbout(outline: Outline, boxes: ChecklistItem[], path: string): string[] {
  const warnings = [...outline.strays].map(([place, lines]) => {
    const subject = lines.length === 1 ? '1 box is not a task' : `${lines.length} boxes are not tasks`;
    return `${subject}, being in ${place}: ${atLines(lines)}.`;
  });
  const oddlyMarked = boxes.filter(({ isGroup, mark }) => !isGroup && !isKnownMark(mark));
  if (oddlyMarked.length > 0) {
    const marks = listSome([...new Set(oddlyMarked.map(({ mark }) => `[${mark}]`))]);
    warnings.push(`An unknown mark (${marks}) counts as open: ${atLines(oddlyMarked.map(({ line }) => line))}.`);
  }
  if (outline.lookalikes.length > 0) {
    const marks = listSome([...new Set(outline.lookalikes.map(({ mark }) => mark))]);
    warnings.push(
      `${marks} is no box, so no task is read from ${atLines(outline.lookalikes.map(({ line }) => line))}. Write "- [ ]".`,
    );
  }
  const boxless = boxlessTasks(outline);
  if (boxless.length > 0)
    warnings.push(`What looks like a task has no box, so it is not run: ${atLines(boxless)}. Start it with "- [ ]".`);
  const withText = new Set(boxes.map(({ line }) => line));
  const blankLines = outline.items.map(({ line }) => line).filter((line) => !withText.has(line));
  if (blankLines.length > 0) warnings.push(`A box with no text is not a task: ${atLines(blankLines)}.`);

  const convert = `Give each a box, or convert the plan with: ${showCommand(['agy-runner', 'plan', '--from', path])}`;
  const inHeadings = headingsWithoutBoxes(outline.sections).map(({ line }) => line);
  if (inHeadings.length > 0)
    warnings.push(`A numbered heading with no box is not run: ${atLines(inHeadings)}. ${convert}`);
  if (outline.taskTags.length > 0)
    warnings.push(`A task in a tag is not run: ${atLines(outline.taskTags)}. ${convert}`);
  return warnings;
}

/** Tags such as `[P]` and `[US1]`, emphasis and emoji, which may stand before a task's id. */
const BEFORE_ID = /^(?:\[[^\]]{0,20}\](?=\s|\[)|\(P\)|[^\p{L}\p{N}[]){0,12}/u;
const LETTERED_ID = /^\[?([A-Z]{1,6}[-.]?)\d{2,}[a-z]?\b/;

/** The lines that stand in a list of boxes, or that start with an id like those of the boxes, and which no box has. */
function boxlessTasks({ items, bullets, visibleLines, boxLines, lookalikes, strays, sections }: Outline): number[] {
  const idOf = (text: string): RegExpExecArray | null => LETTERED_ID.exec(text.replace(BEFORE_ID, ''));
  const ids = items.map(({ rest }) => idOf(rest)).filter((id) => id !== null);
  const letters = new Set(ids.map(([, start]) => start));
  const known = new Set(ids.map(([id]) => id));
  const textByLine = new Map(bullets.map(({ line, text }) => [line, text]));
  const withUnknownId = (letters.size === 0 ? [] : visibleLines).flatMap((text, index) => {
    const [id = '', start] = idOf(textByLine.get(index + 1) ?? text) ?? [];
    return letters.has(start) && !known.has(id) ? index + 1 : [];
  });
  const accountedFor = new Set([
    ...boxLines,
    ...lookalikes.map(({ line }) => line),
    ...[...strays.values()].flat(),
    ...sections.filter(({ hasBoxes, level }) => hasBoxes && level > 0).map(({ line }) => line),
  ]);
  const amongBoxes = bullets.filter(({ isAmongBoxes, text }) => isAmongBoxes && /\p{L}/u.test(text));
  const lines = new Set([...amongBoxes.map(({ line }) => line), ...withUnknownId]);
  return [...lines].filter((line) => !accountedFor.has(line)).sort((one, other) => one - other);
}

function headingsWithoutBoxes(sections: Section[]): Section[] {
  const labelOf = (heading = ''): string | undefined => NUMBERED_HEADING.exec(heading)?.[1]?.toLowerCase();
  const withBoxes = new Set(
    sections.filter(({ hasBoxes }) => hasBoxes).flatMap(({ headings }) => headings.map(labelOf)),
  );
  return sections.filter(({ headings }) => {
    const label = labelOf(headings.at(-1));
    // The first heading is the plan's title, which may have any word in it.
    const isCommentary = headings.slice(1, -1).some((outer) => COMMENTARY_HEADING.test(outer));
    const isInsideTask = headings.slice(0, -1).some((outer) => labelOf(outer)?.startsWith('task'));
    return label !== undefined && !withBoxes.has(label) && !isCommentary && !isInsideTask;
  });
}
