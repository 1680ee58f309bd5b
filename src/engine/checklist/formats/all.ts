import type { WrittenOptions } from '../../config/task-options.ts';
import { UserError } from '../../errors.ts';
import { valueAt } from '../../text/data.ts';
import { readBoxes } from '../boxes.ts';
import { withBoxesMarked } from '../marks.ts';
import type { ChecklistItem } from '../model.ts';
import { boxInsertions } from '../new-box.ts';
import type { Outline } from '../outline.ts';
import { FAIL_FIRST } from '../permissions.ts';
import { hasTaskBoxes, hasTaskHeadings, type MarkdownUnit, toUnits, warningsAbout } from '../units.ts';
import type { PlanFormat } from './format.ts';
import { idsIn, type JsonList, jsonInsertions, readJsonPlan, withValues } from './json-plan.ts';
import { taskMaster } from './task-master.ts';

// What the formats that are Markdown with boxes have in common.

const USUAL_DOCUMENTS = ['requirements.md', 'design.md', 'spec.md', 'plan.md'];

interface MarkdownFormat
  extends Pick<PlanFormat, 'name' | 'places'>,
    Partial<Pick<PlanFormat, 'documents' | 'bookkeeping'>> {
  recognises(path: string, outline: Outline): boolean;
  /** Without it, the plan's shape decides. */
  unit?: MarkdownUnit;
  /** Options that the tool's own conventions give to a box. */
  optionsOf?(text: string): WrittenOptions[];
  /** Is given the boxes before they become units, and may add to what is known of them. */
  refine?(boxes: ChecklistItem[], outline: Outline): void;
}

const markdownFormat = (format: MarkdownFormat): PlanFormat => ({
  name: format.name,
  places: format.places,
  documents: [...USUAL_DOCUMENTS, ...(format.documents ?? [])],
  bookkeeping: format.bookkeeping ?? [],
  recordsProgress: true,
  recognises: ({ path, outline }) => outline !== null && format.recognises(path, outline),
  read({ path, outline }, dialect) {
    if (!outline) throw new Error('a file that is no Markdown was read as Markdown');
    const boxes = readBoxes(outline, path, dialect, format.optionsOf);
    format.refine?.(boxes, outline);
    const unit = dialect.unit === 'auto' ? unitOf(format, outline) : dialect.unit;
    // Whoever sets `box` wants every box to be a task, under a heading of criteria too.
    const { items, warnings } =
      dialect.unit === 'box' ? { items: boxes, warnings: [] } : toUnits(boxes, { outline, unit, path, dialect });
    return { unit, items, sections: outline.sections, warnings: [...warningsAbout(outline, boxes, path), ...warnings] };
  },
  write: withBoxesMarked,
  insertions: boxInsertions,
});

function unitOf({ unit }: MarkdownFormat, outline: Outline): MarkdownUnit {
  if (unit === 'file') return unit;
  if (hasTaskHeadings(outline)) return 'heading';
  return unit ?? (hasTaskBoxes(outline) ? 'parent' : 'box');
}

const listKeyOf = (json: unknown): string | undefined =>
  ['userStories', 'stories'].find((key) => Array.isArray(valueAt(json, key)));

const ralph: PlanFormat = {
  name: 'Ralph prd.json',
  places: ['{,ralph/,.ralph/,scripts/ralph/}prd.json'],
  documents: ['progress.txt'],
  bookkeeping: ['progress.txt', '.last-branch'],
  recordsProgress: false,
  recognises: ({ json }) => listKeyOf(json) !== undefined,
  read(file, dialect) {
    const list: JsonList = {
      unit: 'story',
      at: [listKeyOf(file.json) ?? ''],
      statusKey: 'passes',
      hiddenKeys: ['priority', 'dependsOn', 'dependencies'],
      title: String(valueAt(file.json, 'project') ?? valueAt(file.json, 'name') ?? ''),
      description: String(valueAt(file.json, 'description') ?? ''),
      readTask({ passes, priority, dependsOn, dependencies }, where) {
        if (typeof passes !== 'boolean') throw new UserError(`${where} needs "passes": true or false, without quotes.`);
        const rank = Number.parseFloat(String(priority));
        return {
          status: passes ? 'done' : 'open',
          rank: Number.isNaN(rank) ? Number.MAX_SAFE_INTEGER : rank,
          needs: idsIn(dependsOn ?? dependencies),
        };
      },
    };
    return readJsonPlan(file, list, dialect);
  },
  write: (checklist, changes) => withValues(checklist, changes, (mark) => String(mark === 'x')),
  insertions: (checklist, task) =>
    jsonInsertions(checklist, task, (json) => [listKeyOf(json) ?? ''], {
      id: `added-${checklist.tasks.length + 1}`,
      passes: false,
    }),
};

/** Any Markdown file with boxes. */
const plain = markdownFormat({
  name: 'Markdown checklist',
  places: [
    '{task,Tasks,TASKS,todo,TODO,plan,PLAN,IMPLEMENTATION_PLAN,implementation_plan,fix_plan,@fix_plan}.md',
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
  recognises: (path) => /(^|\/)\.kiro\//.test(path),
});

const openSpec = markdownFormat({
  name: 'OpenSpec',
  places: ['openspec/changes/*/tasks.md'],
  documents: ['proposal.md', 'specs/**/*.md', '/openspec/project.md'],
  unit: 'box',
  recognises: (path) => /(^|\/)openspec\/changes\//.test(path),
});

const SIGN_OFF = /\bUser Manual Verification\b/i;

const conductor = markdownFormat({
  name: 'Conductor',
  places: ['conductor/tracks/*/plan.md'],
  documents: ['workflow.md', '/conductor/workflow.md', '/conductor/tech-stack.md', '/conductor/product.md'],
  bookkeeping: ['/conductor/tracks.md', '/conductor/tracks/*/metadata.json', '/conductor/setup_state.json'],
  recognises: (path, { items }) =>
    /(^|\/)conductor\/(tracks|archive)\//.test(path) || items.some(({ rest }) => SIGN_OFF.test(rest)),
  optionsOf: (text) => (SIGN_OFF.test(text) ? [{ manual: 'later' }] : []),
});

const bmad = markdownFormat({
  name: 'BMAD story',
  places: ['_bmad-output/implementation-artifacts/{,stories/}*.md', 'docs/{stories,sprint-artifacts}/*.md'],
  documents: ['/_bmad-output/project-context.md'],
  bookkeeping: ['sprint-status.yaml'],
  unit: 'parent',
  recognises: (path, { sections }) =>
    /(^|\/)_bmad-output\//.test(path) ||
    sections.some(({ headings }) => /^Tasks ?\/ ?Subtasks\b/i.test(headings.at(-1) ?? '')),
});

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
    const isClosed = /^done$/i.test(file.outline?.frontMatter.get('status') ?? '');
    const needed = file.outline?.frontMatter.get('dependencies');
    if (isClosed) content.warnings.push("The ticket's status is Done. A box that is still open is run all the same.");
    if (needed) content.warnings.push(`The ticket depends on ${needed}. The runner does not look at other tickets.`);
    return { ...content, isClosed };
  },
};

/** The first that recognises a file reads it. */
export const FORMATS: PlanFormat[] = [
  ralph,
  taskMaster,
  backlog,
  kiro,
  openSpec,
  specKit,
  conductor,
  bmad,
  gsd,
  superpowers,
  plain,
];
