import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { tickChanges, withMarks } from '../../../src/engine/checklist/marks.ts';
import { parseChecklist } from '../../../src/engine/checklist/parse.ts';
import { remainingTasks } from '../../../src/engine/checklist/select.ts';
import { parseUsersJson } from '../../../src/engine/text/json.ts';
import { parseUsersYaml } from '../../../src/engine/text/yaml.ts';
import { PLANS } from '../../rig/plans.ts';

const parse = (source, path = 'tasks.md', dialect = {}) =>
  parseChecklist(source, path, { dashMeans: 'skipped', rules: [], unit: 'auto', tag: null, ...dialect });
const isJson = ({ path }) => path.endsWith('.json');
const FAILURE = { kind: 'TestsFailed', message: 'two (2) are `red`' };

test.each(PLANS)('$format is recognised, with the unit $unit and no warning', ({ format, unit, path, text }) => {
  expect(parse(text, `/p/${path}`)).toMatchObject({ format: { name: format }, unit, warnings: [] });
});

describe('marking changes no other byte', () => {
  const words = fc.string({ unit: 'grapheme', maxLength: 8 }).map((text) => text.replace(/[[\]\r\n<]/g, ''));
  const line = fc.oneof(
    {
      weight: 4,
      arbitrary: fc.tuple(
        fc.constantFrom('- [ ] ', '  - [ ] ', '* [x] ', '    1. [ ] ', '- [ ] Task: ', '  - [ ]* '),
        words,
      ),
    },
    fc.tuple(fc.constantFrom('### Task 1: ', '## Success criteria', '## ', '', 'prose '), words),
  );
  const markdown = fc
    .tuple(fc.constantFrom('', '\ufeff'), fc.array(fc.tuple(line, fc.constantFrom('\n', '\r\n')), { maxLength: 14 }))
    .map((parts) => `${parts.flat(3).join('')}- [ ] last`);

  const cases = PLANS.filter((plan) => !isJson(plan)).flatMap((plan) =>
    ['auto', 'box', 'parent', 'heading', 'file'].map((unit) => ({ ...plan, unit })),
  );
  test.each(cases)('in $format, by $unit', ({ path, unit }) => {
    const read = (source) => parse(source, path, { unit });
    const property = fc.property(markdown, fc.nat(), (source, pick) => {
      const open = remainingTasks(read(source), null);
      fc.pre(open.length > 0);
      const { key } = open[pick % open.length];
      const change = (text, changesOf) => withMarks(read(text), changesOf(read(text).byKey.get(key)));
      const running = change(source, (item) => [{ item, mark: '/' }]);
      const failed = change(running, (item) => [{ item, mark: '!', reason: FAILURE }]);
      const ticked = change(failed, tickChanges);

      expect([running, failed, ticked].map((text) => read(text).byKey.get(key).status)).toEqual([
        'running',
        'failed',
        'done',
      ]);
      expect(change(failed, (item) => [{ item, mark: ' ' }])).toBe(source);
      expect(ticked.replaceAll('[x]', '[ ]')).toBe(source.replaceAll('[x]', '[ ]'));
      expect(remainingTasks(read(ticked), null).map((task) => task.key)).toEqual(
        open.map((task) => task.key).filter((other) => other !== key),
      );
    });
    fc.assert(property, { seed: 2026, numRuns: 25 });
  });

  test.each([
    { list: 'userStories', key: 'passes', values: ['false', 'true'] },
    { list: 'tasks', key: 'status', values: ['"pending"', '"done"'] },
  ])('in JSON with $key', ({ list, key, values }) => {
    const blank = fc.constantFrom('', ' ', '\r\n\t', '\n    ', ' /* false */ ');
    const task = fc.record({
      title: fc.string({ unit: 'grapheme' }),
      blank,
      isDone: fc.boolean(),
      priority: fc.nat(3),
    });
    const textOf = (bom, tasks) => {
      const entries = tasks.map(({ title, blank, isDone, priority }, index) => {
        const decoy = `"subtasks":[{"${key}":${values[0]}}]`;
        return `{"id":${index},${decoy},"title":${JSON.stringify(`é ${title}`)},"priority":${priority}.0,${blank}"${key}":${blank}${values[Number(isDone)]}${blank}}`;
      });
      return `${bom}{"${list}":[${entries.join(',\n')}]}`;
    };
    const property = fc.property(
      fc.constantFrom('', '\ufeff'),
      fc.array(task, { minLength: 1, maxLength: 6 }),
      fc.nat(),
      (bom, tasks, pick) => {
        const plan = parse(textOf(bom, tasks), 'plan.json');
        const index = pick % tasks.length;
        const ticked = withMarks(plan, tickChanges(plan.tasks.find(({ id }) => id === String(index))));
        expect(ticked).toBe(textOf(bom, tasks.with(index, { ...tasks[index], isDone: true })));
      },
    );
    fc.assert(property, { seed: 2026, numRuns: 150 });
  });
});

test.each([
  ['- [o] b', /\[o\] is no box.*line 2/],
  ['- [WIP] b', /\[WIP\] is no box.*line 2/],
  ['☐ b', /☐ is no box.*line 2/],
  ['- ⬜ b', /⬜ is no box.*line 2/],
  ['- ［ ］ b', /is no box.*line 2/],
  ['## Task 2: Receipt\nBuild it.', /numbered heading.*line 2.*plan --from tasks\.md/],
  ['<task type="auto">', /in a tag.*line 2.*plan --from/],
])('%j is not dropped in silence', (line, warning) => {
  expect(parse(`- [x] a\n${line}\n`).warnings).toEqual([expect.stringMatching(warning)]);
});

test('criteria are one check that comes last, and a sign-off is for later', () => {
  const { tasks } = parse(
    '## Success criteria\n- [ ] a\n- [ ] b\n## Work\n- [ ] c\n- [ ] Task: Conductor - User Manual Verification\n',
  );
  expect(tasks.map(({ steps, kinds, options }) => [steps.length, kinds, options.manual])).toEqual([
    [0, [], undefined],
    [0, [], 'later'],
    [2, ['check'], undefined],
  ]);
});

test.each([
  ['{"name": "shop"}', /No tasks found.*"userStories".*"tasks"/],
  ['{"userStories": []}', /Its list is empty/],
  ['{"userStories": [{"title": "a", "passes": "false"}]}', /plan\.json:1: the story needs "passes": true or false/],
  ['{"userStories": [{"passes": false}]}', /has no "title"/],
  ['{"tasks": [{"title": "a"}]}', /exactly one "status"/],
  ['{"tasks": [{"id": 1, "title": "a", "status": "pending", "dependencies": [1]}]}', /need each other/],
  ['['.repeat(100_000), /nests too deeply/],
])('a JSON file that is no plan is refused %#', (source, message) => {
  expect(() => parse(source, 'plan.json')).toThrow(message);
});

test("Task Master's tags are chosen by a setting, and the others are named", () => {
  const tasksOf = (title) => ({ tasks: [{ id: 1, title, status: 'pending' }] });
  const source = JSON.stringify({ search: tasksOf('b'), master: tasksOf('a') });
  expect(parse(source, 't.json')).toMatchObject({
    tasks: [{ text: 'a' }],
    warnings: [expect.stringContaining('not search')],
  });
  expect(parse(source, 't.json', { tag: 'search' })).toMatchObject({ tasks: [{ text: 'b' }], warnings: [] });
  expect(() => parse(source, 't.json', { tag: 'nope' })).toThrow(/no tag "nope"/);
});

test.each([
  [parseUsersJson, '{\n  "a": 1\n  "b": 2\n}', /line 3: a comma is missing.*\n {2}3 \| "b": 2/],
  [parseUsersJson, '```json\n{}\n```', /line 1: a code fence/],
  [parseUsersJson, '{\r"a":\xa01}', /line 2: it has a no-break space/],
  [parseUsersJson, '{"a": “b”}', /curly quotes/],
  [parseUsersYaml, 'a:\n\tb: 1\n', /line 2: it is indented with a tab/],
  [parseUsersYaml, 'a:\n\xa0\xa0b: 1\n', /line 2: it has a no-break space/],
  [parseUsersYaml, '```yaml\na: 1\n```\n', /line 1: a code fence/],
  [parseUsersYaml, 'a: 1\na: 2\n', /line 2: this setting is given twice/],
])('a syntax error shows its line, in plain words %#', (read, text, message) => {
  expect(() => read(text, 'settings')).toThrow(message);
});

test('settings whose lines end with CR alone are read', () => {
  expect(parseUsersYaml('a:\r  b: 1\r', 'settings')).toEqual({ a: { b: 1 } });
});

test("a ticket's status and dependencies are not passed over", () => {
  const ticket = parse('---\ntitle: a\nstatus: Done\ndependencies:\n  - task-2\n---\n- [ ] b\n', 'backlog/tasks/a.md');
  expect([ticket.isClosed, ticket.warnings.join(' ')]).toEqual([
    true,
    expect.stringMatching(/depends on task-2.*is Done/),
  ]);
});
