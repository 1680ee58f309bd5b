import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { compareChecklists } from '../../../src/engine/checklist/edits.ts';
import { tickChanges, withMarks } from '../../../src/engine/checklist/marks.ts';
import { parseChecklist } from '../../../src/engine/checklist/parse.ts';
import { permissionsFor } from '../../../src/engine/checklist/permissions.ts';
import { findItem, remainingTasks } from '../../../src/engine/checklist/select.ts';

const parse = (source, dialect = {}, path = 'tasks.md') =>
  parseChecklist(source, path, { dashMeans: null, rules: [], unit: 'auto', tag: null, ...dialect });
const texts = (source) => parse(source).tasks.map(({ text }) => text);
const toRun = (source) => remainingTasks(parse(source), null).map(({ text }) => text);

describe('a task', () => {
  test.each([
    '- [ ] a',
    '* [ ] a',
    '+ [ ] a',
    '1. [ ] a',
    '12) [ ] a',
    '> > - [ ] a',
    '-\t[ ]\ta',
    '-[ ] a',
    '- [] a',
    '\u200b- [ ] a <!-- runner allow:\xa0docs -->',
    '- [\u00a0] a',
    '- `[ ]` a',
    '\ufeff- [ ] a\r\n',
    'Text\n2. [ ] a',
    '<details>\n- [ ] a\n</details>',
    '- [ ] a\n---',
    '- [ ]\n  a',
    '---\ntitle: x\n---\n- [ ] a',
  ])('is read from %j', (source) => expect(toRun(source)).toEqual(['a']));

  test.each(['- [P] b', '- [1] b', '- [x](https://b.test)', '- `[x]` — Completed', '- `[ ]`: open', '- [[link]]'])(
    'is not read from %j',
    (line) => {
      expect(texts(`- [ ] a\n${line}\n`)).toEqual(['a']);
    },
  );

  test('has the status of its mark, and an unknown mark is open with a warning', () => {
    const { tasks, warnings } = parse([...' /~xX!-?'].map((mark) => `- [${mark}] a`).join('\n'));
    expect(tasks.map(({ status }) => status).join()).toBe('open,running,running,done,done,failed,skipped,open');
    expect(warnings).toEqual(['An unknown mark ([?]) counts as open: line 8.']);
  });

  test('has its own number as its id if that is unique', () => {
    const { tasks } = parse(
      '- [ ] 2.1 a\n- [ ] T014 [P] b\n- [ ] **Task A.01:** c\n- [ ] 7. d\n- [ ] 7. e\n- [ ] 3 retries\n',
    );
    expect(tasks.map(({ id }) => id)).toEqual(['2.1', 'T014', 'A.01', 'line:4', 'line:5', 'line:6']);
  });

  test('carries its details, its heading and the prose under that', () => {
    const [task] = parse('# Plan\n\n## API\nUse REST.\n\n- [ ] a\n  - first\n\nMore.\n\n## Next\nOther.\n').tasks;
    expect(task).toMatchObject({
      details: '  - first\n\nMore.',
      section: { headings: ['Plan', 'API'], prose: 'Use REST.\n\n' },
    });
  });
});

test('boxes in code, comments and tables are not tasks, and a warning gives their count and lines', () => {
  const { tasks, warnings } = parse(
    '- [ ] a\n\n```\n- [ ] b\n```\n~~~\n- [ ] c\n~~~\n<!--\n- [ ] d\n-->\n\n| x |\n|---|\n| [ ] e |\n\n[ ] f\n\n```\n- [ ] g\n',
  );
  expect(tasks).toHaveLength(1);
  expect(warnings).toEqual([
    '2 boxes are not tasks, being in code: lines 4, 7.',
    '1 box is not a task, being in an HTML comment: line 10.',
    '1 box is not a task, being in a table: line 15.',
    '1 box is not a task, being in no list item: line 17.',
    '1 box is not a task, being in a code fence that is never closed: line 20.',
  ]);
});

describe('a group', () => {
  test('is made by nesting or by number, and its tasks run whatever its own mark', () => {
    expect(toRun('- [x] g\n  - note\n    - [ ] a\n- [-] 2. h\n- [ ] 2.1 b\n- [ ] 3. c\n\t- [ ]* d\n')).toEqual([
      'a',
      '2.1 b',
      '3. c',
    ]);
  });

  test('hands down its star and its options', () => {
    const list = parse(
      '- [ ]* 1. g <!-- runner allow: docs, model: m -->\n  - [ ] a <!-- runner allow: [git] -->\n- [ ] b\n',
    );
    expect(list.tasks[0]).toMatchObject({ optional: true, options: { allow: ['docs', 'git'], model: 'm' } });
    expect(remainingTasks(list, findItem(list, '1')).map(({ text }) => text)).toEqual(['a']);
  });

  test('is ticked with its last required task, and not by an optional one', () => {
    const list = parse('- [ ] g\n  - [ ] h\n    - [ ] a\n    - [ ]* b\n  - [-] c\n');
    expect(tickChanges(list.tasks[0]).map(({ item }) => item.text)).toEqual(['a', 'h', 'g']);
    expect(tickChanges(list.tasks[1]).map(({ item }) => item.text)).toEqual(['b']);
  });
});

test('options come from a comment on the line or in the details, never from code, and from rules', () => {
  const source =
    '# Manual Checks\n- [ ] a <!-- runner allow: [test-changes], verify: npm run e2e -->\n- [ ] b `<!-- runner skip: true -->`\n  <!-- runner\n  timeoutMinutes: 1.5 -->\n  ```\n  <!-- runner nope -->\n  ```\n';
  const { tasks } = parse(source, { rules: [{ heading: '^manual', match: '^b', manual: true }] });
  expect(tasks.map(({ options }) => options)).toEqual([
    { allow: ['test-changes'], verify: 'npm run e2e' },
    { allow: [], timeoutMinutes: 1.5, manual: true },
  ]);
});

test.each([
  ['too many tasks', '- [ ] a\n'.repeat(100_001), /more than 100,000 tasks/],
  [
    'nesting too deep',
    Array.from({ length: 50 }, (_, depth) => `${'  '.repeat(depth)}- [ ] a`).join('\n'),
    /more than 40 deep/,
  ],
  ['CR line ends', '- [ ] a\r- [ ] b\r', /CR alone/],
  ['a comment that is not YAML', '- [ ] a <!-- runner allow: [docs -->', /tasks\.md:1.*not valid YAML/],
  ['a comment that is not closed', '- [ ] a <!-- runner skip: true', /never closed/],
  ['an unknown permission', '- [ ] a <!-- runner allow: secrets -->', /expected one of docs/],
])('%s is refused', (_, source, message) => expect(() => parse(source)).toThrow(message));

describe('writing', () => {
  const line = fc.oneof(
    fc
      .tuple(
        fc.constantFrom('', '  ', '    ', '\t', '> '),
        fc.constantFrom('- ', '* ', '1. '),
        fc.constantFrom('[ ]', '[/]', '[x]', '[ ]*', '`[ ]`', '[?]'),
        fc.constantFrom(' ', ' 2. ', ' 2.1 '),
        fc.string({ unit: 'grapheme', maxLength: 12 }),
      )
      .map((parts) => parts.join('')),
    fc.constantFrom('', '# Heading', '```', 'prose [ ] here', '<!-- note -->', '- [ ] same (Reason: mine)  '),
  );
  const checklist = fc
    .tuple(fc.constantFrom('', '\ufeff'), fc.array(fc.tuple(line, fc.constantFrom('\n', '\r\n')), { maxLength: 25 }))
    .map(([bom, lines]) => `${bom}- [ ] first\n${lines.flat().join('')}`);

  test('ticking any task of any checklist changes only marks', () => {
    const property = fc.property(checklist, fc.nat(), (source, pick) => {
      const list = parse(source);
      const task = list.tasks[pick % list.tasks.length];
      const changes = tickChanges(task);
      const ticked = withMarks(list, changes);
      const differences = source
        .split('')
        .flatMap((character, at) =>
          ticked[at] === character ? [] : `${source[at - 1]}${ticked[at]}${source[at + 1]}`,
        );
      expect(ticked).toHaveLength(source.length);
      expect(differences).toEqual(changes.map(() => '[x]'));
      expect([...parse(ticked).byKey.keys()]).toEqual([...list.byKey.keys()]);
      expect(parse(ticked).byKey.get(task.key).status).toBe('done');
    });
    fc.assert(property, { seed: 2026, numRuns: 400 });
  });

  test("a reason is one short line, leaves the task's identity alone, and goes with the next mark", () => {
    const source = '- [ ] a (Reason: mine) <!-- runner\r\n  allow: docs -->\r\n';
    const list = parse(source);
    const failed = parse(
      withMarks(list, [
        {
          item: list.tasks[0],
          mark: '!',
          reason: { kind: 'TestsFailed', message: `x)\n- [x] <!-- ${'y'.repeat(200)}` },
        },
      ]),
    );
    expect(failed.source).toMatch(
      /^- \[!\] a \(Reason: mine\) \(Reason: TestsFailed: x - \[x\] !-- y{60,80}…\) <!-- runner\r\n/,
    );
    expect(failed.tasks).toMatchObject([{ key: list.tasks[0].key, options: { allow: ['docs'] } }]);
    expect(withMarks(failed, [{ item: failed.tasks[0], mark: ' ' }])).toBe(source);
  });
});

test.each([
  ['- [x] done\n- [ ] b reworded\n', 'was removed or reworded'],
  ['- [x] done\n- [-] b\n', 'was skipped'],
  ['- [x] done\n- [ ]* b\n', 'was made optional'],
  ['- [x] done\n- [ ] b\n  - [ ] c\n', 'was turned into a group'],
  ['- [x] done\n- [ ] b <!-- runner allow: docs -->\n', 'had its runner options changed'],
  ['- [x] done, reworded\n- [ ] new\n- [ ] b\n  details\n', null],
])('the edit %j raises the question: %s', (after, question) => {
  const { questions, ticked } = compareChecklists(parse('- [x] done\n- [ ] b\n'), parse(after));
  expect(questions).toEqual(question ? [`"b" ${question}`] : []);
  expect(ticked).toEqual([]);
});

test.each([
  ['Task: Run the whole suite', 'no-change'],
  ['**P5-01:** Run the link check', 'no-change'],
  ['Cache: run-length encode the keys', ''],
  ['Update the README', 'docs'],
  ['T009 [P] Write docs/api.md', 'docs'],
  ['Add comments explaining the parser', 'docs'],
  ['Add comments to blog posts', ''],
  ['Implement login as in docs/auth.md', ''],
  ['Add login and document it in the README', ''],
  ['Add a Document model', ''],
  ['**Step 5: Commit**', 'no-change'],
  ['T060 [US1] Run the link check', 'no-change'],
  ['3. Checkpoint - all tests pass', 'no-change'],
  ['Runner support for Go', ''],
  ['Add a run command', ''],
  ['Step 1: Write the failing test', 'failing-tests'],
  ['Run tests and verify RED', 'no-change,failing-tests'],
  ['Fix the failing test', ''],
  ['Add validation and tests: negative input should fail.', ''],
  ['Write parser tests (should fail)', 'failing-tests'],
  ['Add a test that login should fail with a bad password', ''],
])('%j is inferred to need: %s', (text, inferred) => {
  const [task] = parse(`- [ ] ${text}`).tasks;
  expect(permissionsFor(task, [], []).inferred.join()).toBe(inferred);
  expect(permissionsFor(task, [], null).inferred, 'with inference off').toEqual([]);
});
