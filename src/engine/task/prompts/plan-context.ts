import type { Checklist, ChecklistItem, Format, Section } from '../../checklist/model.ts';
import type { ChecklistFile, PlanDocument } from '../../checklist/ports.ts';
import { isFinished } from '../../log/queries.ts';
import { fenced, joined, oneLine } from '../../text/clean.ts';

// What a session needs to know beyond its own task: the rest of the plan, and the documents that go with it.

const MAX_BYTES = 12_000;
/** So that no one part crowds out all others. */
const MAX_PART_BYTES = 5000;
/** Kept back for the headings, the next tasks and the list of what did not fit. */
const RESERVED_BYTES = 2500;
const MAX_NEXT_TASKS = 4;
const MAX_SETTINGS_BYTES = 100_000;
/** Sections that hold for every task, wherever they stand. */
const GENERAL_HEADING =
  /goal|constraint|architect|overview|criteria|notes|technical|requirement|rules|convention|context|intent|edge.case|code map/i;

/** How Kiro's steering says that it holds only for some work. It is named, and not quoted. */
const ON_REQUEST = /^---\s*\n(?:.*\r?\n){0,5}?inclusion:\s*["']?(?:manual|fileMatch|auto)/;

/** The order in which parts are taken when there is not room for all. */
const RANK = { enclosing: 0, general: 1, instructions: 2, document: 3, other: 4 };

interface Part {
  rank: number;
  /** How to find it, if it does not fit. */
  pointer: string;
  /** Null if it cannot be had in so many bytes. */
  textWithin(bytes: number): string | null;
}

interface Surroundings {
  workspace: string;
  hasLanes: boolean;
  /** Where the session has a file of the plan. */
  pathOf?(path: string): string;
}

const sizeOf = (text: string): number => Buffer.byteLength(text);

/** At most 12 kB. What does not fit is named by its path. */
export function planContext(
  task: ChecklistItem,
  checklist: Checklist,
  file: ChecklistFile,
  { workspace, hasLanes, pathOf = (path) => path }: Surroundings,
): string {
  const ofPlan = sectionsFor(task, checklist).map((section) => sectionPart(section, task, pathOf(file.path)));
  const documents = file
    .documents(['/AGENTS.md', ...checklist.format.documents], workspace)
    .flatMap((document) => documentPart(document, pathOf(document.path), checklist.format) ?? []);

  const texts = new Map<Part, string>();
  const leftOut: string[] = [];
  let room = MAX_BYTES - RESERVED_BYTES;
  for (const part of [...ofPlan, ...documents].sort((one, other) => one.rank - other.rank)) {
    const text = part.textWithin(Math.min(room, MAX_PART_BYTES));
    if (text === null || sizeOf(text) > room) leftOut.push(part.pointer);
    else {
      texts.set(part, text);
      room -= sizeOf(text) + '\n\n'.length;
    }
  }
  const included = (parts: Part[]): string[] => parts.flatMap((part) => texts.get(part) ?? []);
  const planText = included(ofPlan).join('\n\n');
  const paragraphs = [
    planText && `### From the plan\n\n${fenced(planText)}`,
    ...included(documents),
    nextTasks(task, checklist, hasLanes),
  ];
  const body = joined(paragraphs);
  const pointers = listWithin(leftOut, MAX_BYTES - sizeOf(body) - 100);
  if (body === '' && pointers === '') return '';
  return joined(['## Background', body, pointers && `Read these too, as far as you need them:\n${pointers}`]);
}

/** `path` is where the session has it. Null for a tool's settings that hold no instructions. */
function documentPart(document: PlanDocument, path: string, { instructions }: Format): Part | null {
  const titled = (text: string | null): string | null => (text === null ? null : `### ${path}\n\n${fenced(text)}`);
  const roomIn = (bytes: number): number => bytes - sizeOf(path) - 30;
  if (!instructions?.path.test(document.path)) {
    const rank = path.endsWith('AGENTS.md') ? RANK.instructions : RANK.document;
    const unlessOnRequest = (text: string | null): string | null => (ON_REQUEST.test(text ?? '') ? null : text);
    return { rank, pointer: path, textWithin: (bytes) => titled(unlessOnRequest(document.read(roomIn(bytes)))) };
  }
  const source = document.read(MAX_SETTINGS_BYTES);
  const text = source && instructions.textIn(source);
  if (text === '') return null;
  const within = (bytes: number): string | null => (text && sizeOf(text) > bytes ? startOf(text, bytes, path) : text);
  return { rank: RANK.instructions, pointer: path, textWithin: (bytes) => titled(within(roomIn(bytes))) };
}

/** The sections that are about no other task, and that are not in the task's own text. */
function sectionsFor(task: ChecklistItem, { sections, tasks, unit }: Checklist): Section[] {
  if (unit === 'file') return [];
  const ownHeadings = new Set(tasks.filter(({ markAt }) => markAt === null).map(({ line }) => line));
  let unitLevel = Number.POSITIVE_INFINITY;
  const withTasks = new Set(sections.filter(({ hasBoxes }) => hasBoxes).flatMap(({ headings }) => headings.slice(1)));
  return sections.filter((section) => {
    const { level, line, headings, prose } = section;
    if (level <= unitLevel) unitLevel = level > 0 && ownHeadings.has(line) ? level : Number.POSITIVE_INFINITY;
    if (level >= unitLevel || prose.trim() === '') return false;
    const isAboutOtherTasks = level > 1 && (section.hasBoxes || withTasks.has(headings.at(-1) ?? ''));
    return encloses(section, task) || !isAboutOtherTasks;
  });
}

const encloses = ({ headings, line }: Section, task: ChecklistItem): boolean =>
  line <= task.line && headings.every((heading, depth) => heading === task.section.headings[depth]);

function sectionPart(section: Section, task: ChecklistItem, path: string): Part {
  const { headings, level, line, prose } = section;
  const title = headings.at(-1);
  const whole = `${title ? `${'#'.repeat(level)} ${title}\n\n` : ''}${prose.trim()}`;
  const pointer = `${path}, from line ${line}${title ? ` (${oneLine(title, 50)})` : ''}`;
  const isGeneral =
    headings.slice(1).some((heading) => GENERAL_HEADING.test(heading)) || GENERAL_HEADING.test(title ?? '');
  const rankIfApart = isGeneral ? RANK.general : RANK.other;
  const rank = encloses(section, task) ? RANK.enclosing : rankIfApart;
  const textWithin = (bytes: number): string | null => {
    if (sizeOf(whole) <= bytes) return whole;
    return rank === RANK.other ? null : startOf(whole, bytes, pointer);
  };
  return { rank, pointer, textWithin };
}

function startOf(text: string, bytes: number, pointer: string): string | null {
  const ending = `…\n(It goes on in ${pointer}.)`;
  const room = bytes - sizeOf(ending);
  if (room < MAX_PART_BYTES / 10) return null;
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(room)).read) + ending;
}

function nextTasks(task: ChecklistItem, { tasks }: Checklist, hasLanes: boolean): string {
  const index = tasks.findIndex(({ key }) => key === task.key);
  const beside = hasLanes ? tasks.slice(0, index).filter(({ status }) => status === 'running') : [];
  const next = [...beside, ...tasks.slice(index + 1)]
    .filter((each) => !isFinished(each) && !each.optional)
    .slice(0, MAX_NEXT_TASKS);
  if (next.length === 0) return '';
  const heading = hasLanes
    ? 'Other tasks, which other sessions do, some of them at this moment'
    : 'Later tasks, which other sessions will do';
  return `### ${heading}\n\n${next.map(({ text }) => `- ${oneLine(text, 100)}`).join('\n')}`;
}

function listWithin(entries: string[], bytes: number): string {
  const lines: string[] = [];
  let room = bytes;
  for (const entry of entries) {
    room -= sizeOf(`- ${entry}\n`);
    if (room < 0) return [...lines, `- and ${entries.length - lines.length} more`].join('\n');
    lines.push(`- ${entry}`);
  }
  return lines.join('\n');
}
