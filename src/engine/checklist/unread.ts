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
