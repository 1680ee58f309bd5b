import type { WrittenOptions } from '../../config/task-options.ts';
import { isFinished } from '../../log/queries.ts';
import { valueAt } from '../../text/data.ts';
import { readYaml } from '../../text/yaml.ts';
import { readBoxes } from '../boxes.ts';
import { withBoxesMarked } from '../marks.ts';
import type { ChecklistItem } from '../model.ts';
import { boxInsertions } from '../new-box.ts';
import type { Outline } from '../outline.ts';
import { FAIL_FIRST } from '../permissions.ts';
import { hasTaskBoxes, hasTaskHeadings, type MarkdownUnit, TASK_BOX, toUnits } from '../units.ts';
import { atLines, warningsAbout } from '../warnings.ts';
import { followWaves } from '../waves.ts';
import type { PlanContent, PlanFormat } from './format.ts';
import { ralph } from './ralph.ts';
import { taskMaster } from './task-master.ts';

// What the formats that are Markdown with boxes have in common.

const USUAL_DOCUMENTS = ['requirements.md', 'design.md', 'spec.md', 'plan.md'];

interface MarkdownFormat
  extends Pick<PlanFormat, 'name' | 'places'>,
    Partial<Pick<PlanFormat, 'documents' | 'instructions' | 'bookkeeping'>> {
  recognises(path: string, outline: Outline): boolean;
  /** Without it, the plan's shape decides. */
  unit?: MarkdownUnit;
  /** Set if the tool reads `[-]` as a task that is still to be done. */
  isDashUnfinished?: true;
  /** Options that the tool's own conventions give to a box. */
  optionsOf?(text: string): WrittenOptions[];
  /** Is given the boxes before they become units, and may add to what is known of them. */
  refine?(boxes: ChecklistItem[], outline: Outline): void;
}

const markdownFormat = (format: MarkdownFormat): PlanFormat => ({
  name: format.name,
  places: format.places,
  documents: [...USUAL_DOCUMENTS, ...(format.documents ?? [])],
  instructions: format.instructions,
  bookkeeping: format.bookkeeping ?? [],
  recordsProgress: true,
  recognises: ({ path, outline }) => outline !== null && format.recognises(path, outline),
  read({ path, outline }, dialect) {
    if (!outline) throw new Error('a file that is no Markdown was read as Markdown');
    const dashMeans = dialect.dashMeans ?? (format.isDashUnfinished ? 'inProgress' : 'skipped');
    const boxes = readBoxes(outline, path, { ...dialect, dashMeans }, format.optionsOf);
    format.refine?.(boxes, outline);
    const unit = dialect.unit === 'auto' ? unitOf(format, outline) : dialect.unit;
    // Whoever sets `box` wants every box to be a task, under a heading of criteria too.
    const { items, warnings } =
      dialect.unit === 'box' ? { items: boxes, warnings: [] } : toUnits(boxes, { outline, unit, path, dialect });
    if (unit === 'box') warnings.push(...followWaves(items, outline));
    if (dialect.dashMeans === null && format.isDashUnfinished) warnings.push(...warningsOnDashes(boxes, format.name));
    return { unit, items, sections: outline.sections, warnings: [...warningsAbout(outline, boxes, path), ...warnings] };
  },
  write: withBoxesMarked,
  insertions: boxInsertions,
});

function warningsOnDashes(boxes: ChecklistItem[], tool: string): string[] {
  const lines = boxes.filter(({ isGroup, mark }) => !isGroup && mark.trim() === '-').map(({ line }) => line);
  if (lines.length === 0) return [];
  return [
    `In ${tool}, [-] marks a task that is not finished, so it is run: ${atLines(lines)}. Set checklist.dashMeans to skipped to pass over it.`,
  ];
}

function unitOf({ unit }: MarkdownFormat, outline: Outline): MarkdownUnit {
  if (unit === 'file') return unit;
  if (hasTaskHeadings(outline)) return 'heading';
  return unit ?? (hasTaskBoxes(outline) ? 'parent' : 'box');
}

/** Any Markdown file with boxes. */
const plain = markdownFormat({
  name: 'Markdown checklist',
  places: [
    '{task,Tasks,TASKS,todo,TODO,plan,PLAN,IMPLEMENTATION_PLAN,implementation_plan,task_plan,fix_plan,@fix_plan}.md',
    '{tasks,docs,.claude}/{tasks,TASKS,todo,TODO,plan,PLAN,IMPLEMENTATION_PLAN}.md',
    'tasks/tasks-*.md',
    '{.claude,.agent-os,agent-os}/specs/*/tasks.md',
    '{,.claude/,.cursor/,.sisyphus/,thoughts/shared/}plans/*.md',
    '{task,tasks}.md.txt',
    '.ralph/{,@}fix_plan.md',
  ],
  bookkeeping: ['/.ralph/status.json', '/.ralph/progress.json'],
  recognises: () => true,
});

const TESTS_HEADING = /^\W*Tests for\b/i;

const specKit = markdownFormat({
  name: 'spec-kit',
  places: ['specs/*/tasks.md', '.specify/specs/*/tasks.md'],
  documents: ['/.specify/memory/constitution.md', 'data-model.md', 'contracts/**', 'research.md', 'quickstart.md'],
  unit: 'box',
  recognises: (path, { items }) => /(^|\/)specs\/\d+-[^/]+\/tasks\.md$/.test(path) || items[0]?.number === 'T001',

  /** Its template says once that tests must fail first, and means it for the tests of every story. */
  refine(_boxes, { sections }) {
    const ofTests = sections.filter(({ headings, hasBoxes }) => hasBoxes && TESTS_HEADING.test(headings.at(-1) ?? ''));
    const lines = ofTests.length > 0 ? sections.flatMap(({ prose }) => prose.split('\n')) : [];
    const rule = lines.find((line) => /\btests?\b/i.test(line) && FAIL_FIRST.test(line));
    for (const section of ofTests) if (rule && !FAIL_FIRST.test(section.prose)) section.prose += `${rule}\n`;
  },
});

const kiro = markdownFormat({
  name: 'Kiro',
  places: ['.kiro/specs/*/tasks.md'],
  documents: ['bugfix.md', '/.kiro/steering/**/*.md'],
  unit: 'box',
  isDashUnfinished: true,
  recognises: (path) => /(^|\/)\.kiro\//.test(path),
});

const specWorkflow = markdownFormat({
  name: 'spec-workflow',
  places: ['.spec-workflow/specs/*/tasks.md'],
  documents: ['/.spec-workflow/steering/*.md'],
  bookkeeping: ['/.spec-workflow/approvals/', '/.spec-workflow/specs/*/Implementation Logs/'],
  unit: 'box',
  isDashUnfinished: true,
  recognises: (path) => /(^|\/)\.spec-workflow\//.test(path),
});

const openSpec = markdownFormat({
  name: 'OpenSpec',
  places: ['openspec/changes/*/tasks.md'],
  documents: ['proposal.md', 'specs/**/*.md', '/openspec/project.md', '/openspec/config.{yaml,yml}'],
  instructions: {
    path: /[\\/]openspec[\\/]config\.ya?ml$/,
    textIn(source) {
      const read = readYaml(source);
      // An agent can still make sense of a file that the parser cannot.
      if ('problem' in read) return source;
      const parts = [valueAt(read.content, 'context'), valueAt(read.content, 'operations', 'apply', 'guidance')];
      return parts
        .flat()
        .filter((part) => typeof part === 'string')
        .join('\n')
        .trim();
    },
  },
  unit: 'box',
  isDashUnfinished: true,
  recognises: (path) => /(^|\/)openspec\/changes\//.test(path),
});

const SIGN_OFF = /\b(?:User Manual Verification|Phase Verification (?:&|&amp;|and) Checkpoint)\b/i;

const isIndented = ({ source }: ChecklistItem): boolean => /^\s/.test(source);

const conductor = markdownFormat({
  name: 'Conductor',
  places: ['conductor/tracks/*/plan.md'],
  documents: ['workflow.md', '/conductor/workflow.md', '/conductor/tech-stack.md', '/conductor/product.md'],
  bookkeeping: ['/conductor/tracks.md', '/conductor/tracks/*/metadata.json', '/conductor/setup_state.json'],
  recognises: (path, { items }) =>
    /(^|\/)conductor\/(tracks|archive)\//.test(path) || items.some(({ rest }) => SIGN_OFF.test(rest)),
  optionsOf: (text) => (SIGN_OFF.test(text) ? [{ manual: 'later' }] : []),

  /** A plain box that follows a "Task:" box is one of its steps, even if it is not indented. */
  refine(boxes, { items }) {
    const rawByLine = new Map(items.map((raw) => [raw.line, raw]));
    let task: ChecklistItem | undefined;
    for (const box of boxes.filter(({ parent }) => parent === null)) {
      if (TASK_BOX.test(box.text)) task = box;
      const raw = rawByLine.get(box.line);
      if (!raw || task === box || task?.section !== box.section || task.children.some(isIndented)) continue;
      raw.parent = rawByLine.get(task.line) ?? null;
      box.parent = task;
      task.children.push(box);
      task.isGroup = true;
    }
  },
});

const underStoryHeading = markdownFormat({
  name: 'BMAD story',
  places: ['_bmad-output/implementation-artifacts/{,stories/}*.md', 'docs/{stories,sprint-artifacts}/*.md'],
  documents: ['/_bmad-output/project-context.md'],
  bookkeeping: ['sprint-status.yaml'],
  unit: 'parent',
  recognises: (path, { sections }) =>
    /(^|\/)_bmad-output\//.test(path) ||
    sections.some(({ headings }) => /^Tasks ?\/ ?Subtasks\b/i.test(headings.at(-1) ?? '')),
});

const bmad: PlanFormat = {
  ...underStoryHeading,
  read: (file, dialect) =>
    withClosedStatus(underStoryHeading.read(file, dialect), /^Status: *(\w+)\s*$/m.exec(file.source)?.[1], 'story'),
};

const SPEC_TASKS = /^Tasks (?:&|and) Acceptance\b/i;

const underSpecHeading = markdownFormat({
  name: 'BMAD spec',
  places: ['_bmad-output/specs/*/stories/*.md'],
  documents: ['../SPEC.md', '/_bmad-output/project-context.md'],
  bookkeeping: ['sprint-status.yaml'],
  unit: 'heading',
  recognises: (_path, { sections }) =>
    sections.some(({ headings, hasBoxes }) => hasBoxes && headings.some((heading) => SPEC_TASKS.test(heading))),
});

/** Its boxes are the files of one change, and its acceptance criteria follow them under the same heading. */
const bmadSpec: PlanFormat = {
  ...underSpecHeading,
  read(file, dialect) {
    const content = underSpecHeading.read(file, dialect);
    const field = (key: string): string | undefined => file.outline?.frontMatter.get(key);
    const change = content.items.find(({ text }) => SPEC_TASKS.test(text));
    const toRead = field('context')?.replaceAll('{project-root}/', '');
    if (change) change.text = field('title') ?? change.text;
    if (change && toRead) change.details += `\n\nRead these first: ${toRead}`;
    if (field('status') === 'draft')
      content.warnings.push("The spec's status is draft, so BMAD would not build it yet.");
    return withClosedStatus(content, field('status'), 'spec');
  },
};

function withClosedStatus(content: PlanContent, status: string | undefined, what: string): PlanContent {
  const isClosed = /^done$/i.test(status ?? '');
  if (isClosed && !content.items.every(isFinished))
    content.warnings.push(`The ${what}'s status is ${status}. A box that is still open is run all the same.`);
  return { ...content, isClosed };
}

/** Each box of its roadmap names a plan file. Those files have their tasks in tags, which the runner does not run. */
const gsd = markdownFormat({
  name: 'GSD roadmap',
  places: ['.planning/ROADMAP.md'],
  documents: ['PROJECT.md', 'REQUIREMENTS.md', 'phases/*/*-PLAN.md'],
  bookkeeping: ['/.planning/'],
  recognises: (path) => /(^|\/)\.planning\//.test(path),
});

/** Both tools write steps as boxes under "Task N" headings. */
const superpowers = markdownFormat({
  name: 'superpowers or ralphex',
  places: ['docs/superpowers/plans/*.md', 'docs/plans/*.md'],
  bookkeeping: ['/.superpowers/', '/.ralphex/progress/'],
  recognises: (_path, outline) => hasTaskHeadings(outline),
});

const ticket = markdownFormat({
  name: 'Backlog.md ticket',
  places: ['{,.}backlog/tasks/*.md'],
  unit: 'file',
  recognises: (path, { frontMatter, sections }) =>
    /(^|\/)\.?backlog\/tasks\//.test(path) ||
    (['id', 'title', 'status'].every((key) => frontMatter.has(key)) &&
      sections.some(({ headings }) => /^Acceptance Criteria$/i.test(headings.at(-1) ?? ''))),
});

const backlog: PlanFormat = {
  ...ticket,
  read(file, dialect) {
    const content = ticket.read(file, dialect);
    const needed = file.outline?.frontMatter.get('dependencies');
    if (needed) content.warnings.push(`The ticket depends on ${needed}. The runner does not look at other tickets.`);
    return withClosedStatus(content, file.outline?.frontMatter.get('status'), 'ticket');
  },
};

/** The first that recognises a file reads it. */
export const FORMATS: PlanFormat[] = [
  ralph,
  taskMaster,
  backlog,
  kiro,
  specWorkflow,
  openSpec,
  specKit,
  conductor,
  bmadSpec,
  bmad,
  gsd,
  superpowers,
  plain,
];
