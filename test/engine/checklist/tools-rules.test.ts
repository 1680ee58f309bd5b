// What other tools mean by their plans: order, marks and fields.

import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { appendTask } from '../../../src/engine/checklist/append.ts';
import { reopenChanges, tickChanges, withMarks } from '../../../src/engine/checklist/marks.ts';
import { needsOf } from '../../../src/engine/checklist/needs.ts';
import { parseChecklist } from '../../../src/engine/checklist/parse.ts';
import { permissionsFor } from '../../../src/engine/checklist/permissions.ts';
import { remainingTasks } from '../../../src/engine/checklist/select.ts';
import { parallelismOf } from '../../../src/engine/run/parallelism.ts';
import { InProcessProject } from '../../rig/in-process.ts';
import { builds, planIn, withPlan } from '../../rig/plans.ts';

const DIALECT = { dashMeans: null, rules: [], unit: 'auto', tag: null };
const parse = (source, path = 'tasks.md', dialect = {}) =>
  parseChecklist(typeof source === 'string' ? source : JSON.stringify(source), path, { ...DIALECT, ...dialect });
const list = (...lines) => lines.map((line) => line.replace(/^ */, '$&- [ ] ')).join('\n');
const wavesOf = (checklist) =>
  parallelismOf(checklist, remainingTasks(checklist, null))
    .waves.map((wave) => wave.join(' '))
    .join(' | ');
const KIRO = '.kiro/specs/shop/tasks.md';

describe('a task that may run beside others waits for those that it names', () => {
  test.each([
    ['(depende de T002)', 'T002 T003 | T004'],
    ['（依赖T003）', 'T002 T003 | T004'],
    ['T002の後に', 'T002 T003 | T004'],
    ['\n  - nach t002', 'T002 T003 | T004'],
    ['for US2, in src/T0022.js', 'T002 T003 T004'],
    ['as T004 says', 'T002 T003 T004'],
  ])('%j', (words, waves) => {
    expect(wavesOf(parse(list('T002 [P] Types', 'T003 [P] Views', `T004 [P] Service ${words}`)))).toBe(waves);
  });

  test.each(['T002-A', 'T002A', 'T002b', 'T002-2', 'T002.1'])('a task that was put in as %s', (id) => {
    const needsOfLast = (words) => {
      const plan = parse(list('T002 [P] Types', `${id} [P] Views`, `T003 ${words}`));
      const { implied, allBefore } = needsOf(plan).byKey.get(plan.tasks[2].key);
      return [...plan.tasks.slice(0, allBefore), ...implied].map(({ line }) => line);
    };
    expect(needsOfLast(`[P] Service, nach ${id}`)).toEqual([2]);
    expect(needsOfLast(`Service (depends on ${id})`)).toContain(2);
    expect(needsOfLast('[P] Service, nach T002')).toEqual([1]);
  });

  test('a range in any language takes in the tasks between its ends', () => {
    const tasks = ['T001 [P] A', 'T002 [P] B, nach T001', 'T003 [P] C', 'T004 [P] D, von T001 bis T003'];
    expect(wavesOf(parse(list(...tasks)))).toBe('T001 T003 | T002 | T004');
  });

  test.each([
    [['(depende de T002)', '', ''], 'T002 T003 | T001'],
    [['used by T002', '', ''], 'T001 T003 | T002'],
    [['nach T002', 'nach T001', ''], 'T001 T003 | T002'],
  ])('also a later one, unless it says that it goes first: %j', (words, waves) => {
    expect(wavesOf(parse(list(...words.map((each, index) => `T00${index + 1} [P] Part ${each}`))))).toBe(waves);
  });

  test('whichever ids they name, they never need each other in a cycle', () => {
    const mention = fc.tuple(fc.constantFrom('nach', 'before', 'depends on'), fc.integer({ min: 1, max: 6 }));
    const property = fc.property(
      fc.array(fc.array(mention, { maxLength: 2 }), { minLength: 6, maxLength: 6 }),
      (tasks) => {
        const words = (mentions) => mentions.map(([word, id]) => `(${word} T00${id})`).join(' ');
        const plan = parse(list(...tasks.map((mentions, index) => `T00${index + 1} [P] Part ${words(mentions)}`)));
        expect(wavesOf(plan).match(/T/g)).toHaveLength(6);
      },
    );
    fc.assert(property, { seed: 2027, numRuns: 2000 });
  });

  test('(P) holds within a group, and the number of a requirement is no task', () => {
    const group = [
      '1. Parts',
      '1.1 (P) Cart',
      '1.2 Till (P)\n  - _Requirements: 1.1_',
      '1.3 (P) Tax\n  - _Depends: 1.2_',
    ];
    expect(wavesOf(parse(list(...group, '2. More', '2.1 (P) Receipt'), KIRO))).toBe('1.1 1.2 | 1.3 | 2.1');
  });
});

describe("Kiro's waves", () => {
  const TASKS = list(
    '1. Models',
    '  1.1 Cart',
    '  1.2 Tax',
    '2. Checkpoint',
    '3. Views',
    '  3.1 Till',
    '  3.2 Receipt',
  );
  const withGraph = (graph, tasks = TASKS) =>
    parse(`${tasks}\n\n## Task Dependency Graph\n\n\`\`\`json\n${graph}\n\`\`\`\n`, KIRO);
  const graphOf = (...waves) => JSON.stringify({ waves: waves.map((tasks, id) => ({ id, tasks })) });

  test.each([
    [
      [
        ['1.1', '1.2'],
        ['3.1', '3.2'],
      ],
      '1.1 1.2 | 2 | 3.1 3.2',
    ],
    [[['1.1', '3.1'], ['1.2'], ['3.2']], '1.1 3.1 | 1.2 | 2 | 3.2'],
    [[[1, 3], [2]], '1.1 3.1 | 1.2 3.2 | 2'],
  ])('%j', (waves, expected) => {
    const plan = withGraph(graphOf(...waves));
    expect([wavesOf(plan), plan.warnings]).toEqual([expected, []]);
  });

  test('a wave of optional tasks does not let the next one go early', () => {
    expect(wavesOf(withGraph(graphOf(['1'], ['2'], ['3']), '- [ ] 1. A\n- [ ]* 2. B\n- [ ] 3. C'))).toBe('1 | 3');
  });

  test.each([
    ['{ "waves": [ {', /not a list in valid JSON/],
    [graphOf(['1.1', '1.2', '9']), /has the id 9/],
  ])('%s is not followed, with a warning', (graph, warning) => {
    const plan = withGraph(graph);
    expect([wavesOf(plan), plan.warnings]).toEqual(['1.1 | 1.2 | 2 | 3.1 | 3.2', [expect.stringMatching(warning)]]);
  });
});

test.each([
  [KIRO, 'running'],
  ['.spec-workflow/specs/shop/tasks.md', 'running'],
  ['openspec/changes/shop/tasks.md', 'running'],
  ['tasks.md', 'skipped'],
])('[-] in %s is %s, unless the settings say otherwise', (path, status) => {
  const plan = parse('- [-] 1. Cart', path);
  expect([plan.tasks[0].status, plan.warnings.length]).toEqual([status, status === 'running' ? 1 : 0]);
  expect(parse('- [-] 1. Cart', path, { dashMeans: 'skipped' })).toMatchObject({
    tasks: [{ status: 'skipped' }],
    warnings: [],
  });
});

test.each([
  ['- [ ] T001 A\n- [P] [US1] T002 B\n- [ ] T003 C', 'line 2'],
  ['- [ ] T001 A\n\n## Two\n\n- **T002** B\n\nT003 C\n\n### T004: D\n\n| T005 | E |', 'lines 5, 7, 9, 11'],
  ['- [P] A\n- [ ] B\n- C', 'lines 1, 3'],
  ['1. [ ] A\n2. B\n3. [ ] C', 'line 2'],
  ['- [ ] T001 A\n  - A detail\n\n## Order\n\n- T001 comes first\n- [P] means parallel', null],
  ['- A group\n  - [ ] A\n- [ ] B\n\nNotes:\n- A note', null],
])('in %j, what has no box is named: %s', (source, lines) => {
  expect(parse(source).warnings).toEqual(lines ? [expect.stringContaining(`is not run: ${lines}.`)] : []);
});

test("Conductor's sign-off is known in both wordings", () => {
  const plan = parse(list('Task: Conductor - User Manual Verification', 'Task: Phase Verification & Checkpoint'));
  expect(plan.tasks.map(({ options }) => options.manual)).toEqual(['later', 'later']);
});

test('appended tasks are laid out as Prettier leaves them', () => {
  const source = [
    { title: 'Two', details: '', quoted: 'Two  \n \nmore', allow: [] },
    { title: 'Three', details: '', quoted: '', allow: [] },
    { title: 'Four', details: 'Do it.', quoted: 'Why?', allow: [], heading: 'Review 1' },
  ].reduce((text, task) => appendTask(parse(text), task, DIALECT).source, '- [x] 1. One\n');
  expect(source.split('\n')).toEqual([
    ...['- [x] 1. One', '- [ ] 2. Two', '', '  ```quoted', '  Two', '', '  more', '  ```', '', '- [ ] 3. Three', ''],
    ...['## Review 1', '', '- [ ] 4. Four', '', '  Do it.', '', '  ```quoted', '  Why?', '  ```', ''],
  ]);
});

test('a BMAD spec takes a further task', () => {
  const { text, path } = planIn('BMAD spec');
  const task = { title: 'Round up', details: '', quoted: '', allow: [], heading: 'Review 1' };
  expect(parse(appendTask(parse(text, path), task, DIALECT).source, path).tasks).toHaveLength(2);
});

describe('Ralph', () => {
  const story = (id, more) => ({ id, title: `Add ${id}`, passes: false, ...more });
  const read = (...stories) => parse({ stories }, 'prd.json');
  const orderOf = ({ tasks }) => tasks.map(({ id }) => id).join('');

  test.each([
    [{ priority: 'P2' }, { priority: 'P1' }],
    [{ priority: 'low' }, { priority: 'High' }],
    [{ blockedBy: ['B'] }, {}],
    [{ depends_on: 'B', dependsOn: [] }, {}],
  ])('%j comes after %j', (first, second) => {
    expect(orderOf(read(story('A', first), story('B', second)))).toBe('BA');
  });

  test('an unknown priority or status gets a warning', () => {
    expect(read({ id: 'A', title: 'Add A', priority: 'soon', status: 'odd' }).warnings.join()).toMatch(
      /\(odd\).*\(soon\)/,
    );
  });

  test("a status in the place of passes is written in the file's own words", () => {
    const plan = read(
      { title: 'A', status: 'completed' },
      { title: 'B', status: 'pending' },
      { title: 'C', status: 'in_progress' },
    );
    const statuses = (changes) => JSON.parse(withMarks(plan, changes)).stories.map(({ status }) => status);
    expect(statuses(tickChanges(plan.tasks[2]))).toEqual(['completed', 'pending', 'completed']);
    expect(statuses([...reopenChanges(plan.tasks[0]), { item: plan.tasks[2], mark: '!' }])).toEqual([
      'pending',
      'pending',
      'in_progress',
    ]);
    const added = appendTask(plan, { title: 'D', details: '', quoted: '', allow: [] }, DIALECT);
    expect(JSON.parse(added.source).stories[3]).toMatchObject({ title: 'D', status: 'pending' });
  });

  test.each([[[{ description: 'Add A', passes: false }]], [{ tasks: [{ name: 'Add A', passes: false }] }]])(
    '%j is read',
    (json) => {
      expect(parse(json, 'prd.json').tasks).toMatchObject([{ text: 'Add A', status: 'open' }]);
    },
  );

  test("the plan's own fields are background, and a skipped story is not run", () => {
    const plan = parse({ qualityGates: ['npm run e2e'], stories: [story('A', { status: 'skipped' })] }, 'prd.json');
    expect([plan.sections[0].prose, plan.tasks[0].status]).toEqual(['qualityGates:\n- npm run e2e', 'skipped']);
  });
});

describe('Task Master', () => {
  const PATH = '.taskmaster/tasks/tasks.json';
  const STATE = '.taskmaster/state.json';
  const task = (id, part, more) => ({ id, title: `Add the ${part}`, status: 'pending', dependencies: [], ...more });
  const projectWith = (tags, files) =>
    new InProcessProject({
      tasks: null,
      rules: ['cart', 'receipt', 'till'].map((part) => builds(part)),
      files: { [PATH]: JSON.stringify(tags), ...files },
    });
  const statusesIn = (project, tag) => JSON.parse(project.read(PATH))[tag].tasks.map(({ status }) => status);

  test('a task that needs a subtask waits for its task, unless that subtask is done', () => {
    const subtasks = [task(1, 'a', { status: 'done' }), task(2, 'b')];
    const tasks = [
      task(1, 'cart', { subtasks }),
      task(2, 'till', { dependencies: [1.2] }),
      task(3, 'tax', { dependencies: ['1.1'] }),
    ];
    expect(wavesOf(parse({ tasks }, PATH))).toBe('1 3 | 2');
  });

  test.each([
    ['blocked', 'BlockedByFailedTask', /is blocked/],
    ['deferred', 'ManualTask', /needs task 1, whose status is deferred/],
    ['review', 'ManualTask', /needs task 1, whose status is review/],
  ])('what a %s task holds up is passed over, and the run then halts', async (status, kind, reason) => {
    const tasks = [task(1, 'cart', { status }), task(2, 'till', { dependencies: [1] }), task(3, 'receipt')];
    const project = projectWith({ master: { tasks } });
    await project.exits(2, '-t', PATH);
    expect(statusesIn(project, 'master')).toEqual([status, 'pending', 'done']);
    expect(project.halt()).toMatchObject({ kind, reason: expect.stringMatching(reason) });
    await project.exits(0, '-t', PATH, '--task', '2');
    expect(statusesIn(project, 'master')).toEqual([status, 'done', 'done']);
  });

  test('a run takes the current tag, and stays on it', async () => {
    const tags = {
      master: { tasks: [task(1, 'till')] },
      shop: { tasks: [task(1, 'cart'), task(2, 'receipt', { status: 'blocked' })] },
    };
    const project = projectWith(tags, { [STATE]: '{"currentTag":"shop"}' });
    await project.exits(2, '-t', PATH);
    project.write({ [STATE]: '{"currentTag":"master"}' });
    await project.exits(0, '-t', PATH, '--retry-failed');
    expect([statusesIn(project, 'master'), statusesIn(project, 'shop')]).toEqual([['pending'], ['done', 'done']]);
  });

  test('open tasks under another tag are named', () => {
    const shop = { tasks: [task(1, 'cart')] };
    expect(parse({ master: { tasks: [task(1, 'till')] }, shop }, PATH).warnings.join()).toContain('shop (1 open task)');
    expect(() => parse({ master: { tasks: [] }, shop }, PATH)).toThrow('shop (1 open task)');
  });
});

const shapeOf = ({ tasks }) => tasks.map(({ text, steps, kinds }) => [text, steps.length, ...kinds].join(' '));

test.each([
  [
    'phases that have only criteria are the tasks',
    '# Shop\n\n## Cart\n\n### What to build\n\nA cart.\n\n### Acceptance criteria\n\n- [ ] a\n- [ ] b\n\n## Till\n\n**Acceptance Criteria:**\n- [ ] c\n',
    ['Cart 2', 'Till 1'],
  ],
  [
    'criteria under a bold label are one check',
    '- [ ] T001 Cart\n\n**Acceptance Criteria**:\n- [ ] a\n- [ ] b\n\n- [ ] T002 Till\n',
    ['T001 Cart 0', 'Acceptance Criteria 2 check', 'T002 Till 0'],
  ],
  [
    "Conductor's steps need no indent",
    list('Task: Cart', 'a', 'b', 'Task: Till', '  c', 'Other', 'Task: Phase Verification & Checkpoint'),
    ['Task: Cart 2', 'Task: Till 1', 'Other 0', 'Task: Phase Verification & Checkpoint 0'],
  ],
])('%s', (_, source, shape) => {
  expect(shapeOf(parse(source))).toEqual(shape);
});

test('a long id is matched whole', () => {
  const [first, second] = ['a', 'b'].map((end) => `${'S02-create-migration-'.repeat(3)}${end}`);
  const stories = [
    { id: second, title: 'B', passes: false, dependsOn: [first] },
    { id: first, title: 'A', passes: false },
  ];
  expect(parse({ stories }, 'prd.json')).toMatchObject({ tasks: [{ id: first }, { id: second }], warnings: [] });
});

test('a BMAD story whose status is done is closed', () => {
  const { text, path } = planIn('BMAD story');
  expect(parse(text.replace('\n', '\nStatus: done\n'), path).isClosed).toBe(true);
});

test('a task that is a link to a Markdown file is not about documents', () => {
  expect(permissionsFor(parse('- [ ] [Add the till](tasks/till.md)').tasks[0], [], []).inferred).toEqual([]);
});

test('steering that Kiro includes only on request is named, and not quoted', async () => {
  const files = { '.kiro/steering/phone.md': '---\ninclusion: manual\n---\nUse the cable.\n' };
  const project = new InProcessProject(withPlan(planIn('Kiro'), { files, rules: [builds('cart')] }));
  await project.exits(0, '-t', KIRO, '--max-tasks', '1');
  expect(project.sessions()[0].prompt).toMatch(/Use Lua[\s\S]*Read these too[\s\S]*phone\.md/);
  expect(project.sessions()[0].prompt).not.toContain('Use the cable');
});
