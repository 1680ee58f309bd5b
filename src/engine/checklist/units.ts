import { posix } from 'node:path';
import { mergeOptions, type TaskOptions } from '../config/task-options.ts';
import type { TaskStatus } from '../log/events.ts';
import { isFinished } from '../log/queries.ts';
import { OUR_REASON } from './box-line.ts';
import { NO_OPTIONS, ruleMatcher } from './boxes.ts';
import type { Dialect } from './formats/format.ts';
import { ancestorsOf, type ChecklistItem, MARK_OF_STATUS, plainItem, type Section } from './model.ts';
import { readOptionComments, withoutComments } from './option-comments.ts';
import type { Outline } from './outline.ts';
import { atLines } from './warnings.ts';

// A unit gets one session, one verdict and one commit. This turns boxes into units, each with the boxes that are its steps.

export type MarkdownUnit = 'box' | 'parent' | 'heading' | 'file';

const TASK_HEADING = /^[^\p{L}\p{N}]*Task +#?([A-Z]?-?\d+(?:\.\d+)*[a-z]?)\b/iu;
export const TASK_BOX = /^[\s*_]*Task\b/i;
const STEP_BOX = /^[*_]*Step \d/;
const CRITERIA_HEADING =
  /^[^\p{L}]*(?:(?:success|acceptance|exit|completion) criteria|definition of done|done when|(?:verification|validation) checklist)\b[^\p{L}]*(?:\(.*\))?$/iu;

interface Reading {
  outline: Outline;
  unit: MarkdownUnit;
  path: string;
  dialect: Dialect;
}

/** What a unit is made from: a box with boxes under it, a heading, or the whole file. */
type Owner = ChecklistItem | Section | 'file';

export const hasTaskHeadings = ({ sections }: Outline): boolean =>
  sections.some(({ headings, hasBoxes }) => hasBoxes && headings.some((heading) => TASK_HEADING.test(heading)));

export const hasTaskBoxes = ({ items }: Outline): boolean =>
  items.some(({ parent }) => parent !== null && TASK_BOX.test(parent.rest));

export function toUnits(boxes: ChecklistItem[], reading: Reading): { items: ChecklistItem[]; warnings: string[] } {
  const ownerOf = ownerFinder(boxes, reading);
  const boxesByOwner = new Map<Owner, ChecklistItem[]>();
  for (const box of boxes) {
    const owner = ownerOf(box) ?? box;
    if (!boxesByOwner.get(owner)?.push(box)) boxesByOwner.set(owner, [box]);
  }
  const hasOtherTasks = [...boxesByOwner.keys()].some((owner) => !isCriteria(owner));
  const items: ChecklistItem[] = [];
  // Criteria that stand before all the work can be met only after it.
  const last: ChecklistItem[] = [];
  for (const [owner, own] of boxesByOwner) {
    const isCheck = hasOtherTasks && isCriteria(owner);
    const list = isCheck && items.length === 0 ? last : items;
    const isLoneBox = own.length === 1 && own[0] === owner;
    for (const item of isLoneBox ? own : unitWithRest(owner, own, isCheck, reading)) list.push(item);
  }
  const passedOver = items
    .filter(({ status, steps }) => status === 'done' && !steps.every(isFinished))
    .map(({ line }) => line);
  const warnings =
    passedOver.length > 0 ? [`A ticked task counts as done, although it has open steps: ${atLines(passedOver)}.`] : [];
  return { items: [...items, ...last], warnings };
}

const isSection = (owner: Owner): owner is Section => owner !== 'file' && 'headings' in owner;
const isCriteria = (owner: Owner): boolean => isSection(owner) && CRITERIA_HEADING.test(titleOf(owner));
const titleOf = ({ headings }: Section): string => withoutComments(headings.at(-1) ?? '').trim();

/** Gives the owner of each box, in the file's order. Null if the box stands for itself. */
function ownerFinder(
  boxes: ChecklistItem[],
  { outline, unit, dialect }: Reading,
): (box: ChecklistItem) => Owner | null {
  const enclosing = new Map<Section, Section[]>();
  let open: Section[] = [];
  for (const section of outline.sections.filter(({ level }) => level > 0)) {
    open = [...open.filter(({ level }) => level < section.level), section];
    enclosing.set(section, open);
  }
  const goesByTaskHeading = hasTaskHeadings(outline);
  const goesByTaskBox = dialect.unit === 'auto' && hasTaskBoxes(outline);
  const labelled = labelledCriteria(boxes, outline);
  const criteriaOf = (box: ChecklistItem): Section | undefined =>
    enclosing.get(box.section)?.find(isCriteria) ?? labelled.get(box);
  const partOf = (box: ChecklistItem): Section | undefined =>
    enclosing.get(box.section)?.findLast((each) => !isCriteria(each) && each.level < (criteriaOf(box)?.level ?? 0));
  // Where each phase has its criteria and nothing else has a box, the phases are the tasks.
  const arePartsTasks = boxes.every(partOf) && new Set(boxes.map(partOf)).size > 1;
  let lastHeading: Section | undefined;

  return (box) => {
    if (unit === 'file') return 'file';
    const sections = enclosing.get(box.section) ?? [];
    if (unit === 'heading') {
      const heading = goesByTaskHeading
        ? sections.findLast((each) => TASK_HEADING.test(titleOf(each)))
        : sections.at(-1);
      // A code block inside a code block lets headings out that are only an example.
      lastHeading = heading ?? (STEP_BOX.test(box.text) ? lastHeading : undefined);
      if (lastHeading) return lastHeading;
    }
    const criteria = arePartsTasks ? partOf(box) : criteriaOf(box);
    if (criteria || unit !== 'parent') return criteria ?? null;
    const lineage = [...ancestorsOf(box), box];
    return lineage.find(({ text }) => !goesByTaskBox || TASK_BOX.test(text)) ?? null;
  };
}

const BELOW_ALL_HEADINGS = 7;

/** For the boxes that directly follow a line such as `**Acceptance Criteria:**`, a section that stands for that line. */
function labelledCriteria(boxes: ChecklistItem[], { visibleLines }: Outline): Map<ChecklistItem, Section> {
  const labelled = new Map<ChecklistItem, Section>();
  for (const [index, box] of boxes.entries()) {
    const previous = boxes[index - 1];
    const between = visibleLines.slice(previous?.line ?? 0, box.line - 1);
    const at = between.findLastIndex((text) => /^\S/.test(text));
    const label = /^\*\*([^*]{1,60}?):?\*\*:?\s*$/.exec(between[at] ?? '')?.[1] ?? '';
    const isContinued = previous && at === -1 && (between.length === 0 || box.id === '');
    const line = (previous?.line ?? 0) + at + 1;
    const own = {
      headings: [...box.section.headings, label],
      prose: '',
      line,
      level: BELOW_ALL_HEADINGS,
      hasBoxes: true,
    };
    const section = CRITERIA_HEADING.test(label) && !box.parent ? own : isContinued && labelled.get(previous);
    if (section && (box.id === '' || section === own || previous?.id !== '')) labelled.set(box, section);
  }
  return labelled;
}

/** The unit, and then those of its boxes that stay tasks of their own: optional ones, and those for a person. */
function unitWithRest(owner: Owner, boxes: ChecklistItem[], isCheck: boolean, reading: Reading): ChecklistItem[] {
  const head = headOf(owner, boxes, reading);
  const inner = boxes.filter((box) => box !== owner);
  const staysApart = ({ optional, options }: ChecklistItem): boolean =>
    (optional && !head.optional) || (Boolean(options.manual) && !head.options.manual);
  const steps = inner.filter((box) => !staysApart(box));
  const apart = inner
    .filter((box) => staysApart(box) && !box.isGroup)
    .map((box) => ({ ...box, parent: null, children: [] }));
  if (head.markAt === null && steps.length === 0) return apart;

  const status = head.markAt === null ? statusOfSteps(steps) : head.status;
  const unit: Partial<ChecklistItem> = {
    steps,
    status: head.options.skip && status !== 'done' ? 'skipped' : status,
    mark: head.markAt === null ? MARK_OF_STATUS[status] : head.mark,
    details: detailsOf(owner, inner, new Set(apart.map(({ line }) => line)), reading.outline),
    options: steps.filter(({ status }) => status !== 'skipped').reduce(withStepOptions, head.options),
    hasOwnOptions: head.hasOwnOptions || steps.some(({ hasOwnOptions }) => hasOwnOptions),
    kinds: isCheck ? ['check'] : [],
    isGroup: false,
    children: [],
  };
  // A box stays the same object, because the group around it refers to it.
  return [Object.assign(head, unit), ...apart];
}

/** The unit before it has its steps. */
function headOf(owner: Owner, [first]: ChecklistItem[], { outline, path, dialect }: Reading): ChecklistItem {
  if (owner !== 'file' && !isSection(owner)) return owner;
  const { frontMatter, sections } = outline;
  const title = sections.find(({ level }) => level > 0);
  const text =
    owner === 'file' ? (frontMatter.get('title') ?? (title ? titleOf(title) : posix.parse(path).name)) : titleOf(owner);
  const line = owner === 'file' ? 1 : owner.line;
  const ownText = outline.visibleLines.slice(line - 1, (first?.line ?? line) - 1).join('\n');
  const own = readOptionComments(ownText, `${path}:${line}`);
  const headings = owner === 'file' ? [] : owner.headings;
  const options = [...ruleMatcher(dialect.rules)(text, headings), ...own].reduce(mergeOptions, NO_OPTIONS);
  const section: Section = { headings: headings.slice(0, -1), prose: '', line, level: 0, hasBoxes: true };
  const id = owner === 'file' ? frontMatter.get('id') : TASK_HEADING.exec(text)?.[1];
  return { ...plainItem({ text, line, section, options }), id: id ?? '', hasOwnOptions: own.length > 0 };
}

function statusOfSteps(steps: ChecklistItem[]): TaskStatus {
  const has = (status: TaskStatus): boolean => steps.some((step) => step.status === status);
  if (has('failed')) return 'failed';
  if (has('running')) return 'running';
  if (has('open')) return 'open';
  return has('done') ? 'done' : 'skipped';
}

/** The unit may do what any of its steps may, and has the longest time that one asks for. */
function withStepOptions(unit: TaskOptions, { options: step }: ChecklistItem): TaskOptions {
  const options = mergeOptions(unit, { allow: step.allow });
  const isNewCommand = step.verify !== undefined && step.verify !== unit.verify && !unit.ofSteps?.includes(step.verify);
  if (step.verify !== undefined && isNewCommand) options.ofSteps = [...(unit.ofSteps ?? []), step.verify];
  if (step.after && step.after !== unit.after) options.after = [...(unit.after ?? []), ...step.after];
  if (step.model !== undefined) options.model ??= step.model;
  if (step.timeoutMinutes !== undefined)
    options.timeoutMinutes = Math.max(step.timeoutMinutes, unit.timeoutMinutes ?? 0);
  return options;
}

/** The unit's lines as the file has them, less the runner's own marks and reasons. */
function detailsOf(owner: Owner, boxes: ChecklistItem[], apartLines: Set<number>, outline: Outline): string {
  const [start, end] = extentOf(owner, boxes, outline);
  const lines = outline.lines.slice(start - 1, end - 1);
  for (const { line, source, markAt, status } of boxes) {
    if (!markAt) continue;
    const mark = isFinished({ status }) ? MARK_OF_STATUS[status] : ' ';
    const remark = apartLines.has(line) || status === 'skipped' ? ' (not for you: leave this step out)' : '';
    lines[line - start] =
      source.slice(0, markAt.start) + mark + source.slice(markAt.end).replace(OUR_REASON, '') + remark;
  }
  return lines
    .join('\n')
    .replace(/^\s*\n/, '')
    .trimEnd();
}

/** The number of the first line of a unit's text, and of the first line after it. */
function extentOf(owner: Owner, boxes: ChecklistItem[], outline: Outline): [start: number, end: number] {
  const endOfFile = outline.lines.length + 1;
  if (owner === 'file') return [outline.bodyLine, endOfFile];
  const lastLine = boxes.at(-1)?.line ?? owner.line;
  const level = isSection(owner) ? owner.level : Number.POSITIVE_INFINITY;
  const endsUnit = (line: number): boolean => {
    const heading = outline.headings.get(line - 1);
    return heading ? heading.level <= level : outline.boxLines.has(line);
  };
  let end = lastLine + 1;
  while (end < endOfFile && !endsUnit(end)) end++;
  return [owner.line + 1, end];
}
