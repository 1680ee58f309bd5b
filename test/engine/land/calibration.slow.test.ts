import { describe, expect, test } from 'vitest';
import { CALC, DIRECT, manifest } from '../../rig/calculator.ts';
import { independent, writes } from '../../rig/lanes.ts';
import { BREAKS, calculatorInGit, KNOWN_RED, purposesOf, testFile, WORKS } from '../../rig/places.ts';

const LOCAL = { '.gitignore': 'local.ini\nnotes.txt\n', 'local.ini': 'a = 1\n', 'notes.txt': '' };
const NEEDS_LOCAL = testFile('reads its settings', "fs.readFileSync('local.ini')");
const inWorktree = (files, more) => calculatorInGit({ settings: DIRECT, files, ...more });

test('when every test is green, no check is run to calibrate, however many lanes there are', async () => {
  const rules = ['one', 'two'].map((name) => ({ when: `. Add ${name}`, times: 1, steps: [writes(name)] }));
  const project = inWorktree({}, { tasks: independent('one', 'two'), rules });
  await project.exits(0, '--jobs', '3');
  expect(purposesOf(project).filter((purpose) => purpose !== 'look ahead')).toEqual(['baseline', 'verdict', 'verdict']);
  expect(project.events('check.started')).toHaveLength(3);
  expect(project.status().notChecked).toEqual([]);
});

describe("a test that passes only in the user's checkout stops the start", () => {
  test.each([
    ['is red', NEEDS_LOCAL],
    ['is skipped', NEEDS_LOCAL.replace("settings', ", "settings', { skip: !fs.existsSync('local.ini') }, ")],
    ['cannot load', `${NEEDS_LOCAL}fs.readFileSync('local.ini');\n`],
  ])('if it %s in the worktree', async (_, text) => {
    const project = inWorktree({ ...LOCAL, 'test/local.test.js': text });
    const { all } = await project.exits(1, '--worktree');
    expect(all).toMatch(
      /local\.test\.js › reads its settings[\s\S]*lacks local\.ini.*git\.copyFiles.*--accept-baseline/,
    );
    expect(project.sessions()).toEqual([]);
    expect(project.git('worktree', 'list').split('\n')).toHaveLength(1);
  });

  test('and the cause may be an edit that is not committed', async () => {
    const project = inWorktree({ 'src/calc.js': CALC.replace('a + b', 'a - b') });
    project.write({ 'src/calc.js': CALC });
    expect((await project.exits(1, '--worktree')).all).toMatch(/adds[\s\S]*you have changed src\/calc\.js.*commit it/);
  });

  test('before a session is spent on the kinds of the tasks', async () => {
    const project = inWorktree({ ...LOCAL, 'test/local.test.js': NEEDS_LOCAL });
    await project.exits(1, '--worktree', '--classify');
    expect(project.classified()).toEqual([]);
  });

  test('and so does a whole check, which no flag can accept', async () => {
    const project = inWorktree(LOCAL, { settings: {} });
    const { all } = await project.exits(1, '--worktree', '--test', 'cat local.ini', '--accept-baseline');
    expect(all).toMatch(/"test" exited 1 in the worktree[\s\S]*lacks local\.ini, which/);
  });
});

test("--accept-baseline starts all the same, is remembered, and the user's checkout is used only before the first session", async () => {
  const rules = [{ ...WORKS, times: 1 }, { steps: [writes('two')] }];
  const project = inWorktree(
    { ...LOCAL, 'test/local.test.js': NEEDS_LOCAL },
    { tasks: '- [ ] Add one\n- [ ] Add two\n', rules },
  );
  await project.exits(0, '--worktree', '--accept-baseline', '--max-tasks', '1');
  await project.exits(0);
  expect(project.notices()).toContain('goes on with --accept-baseline');
  expect(purposesOf(project).filter((purpose) => purpose === 'calibration')).toHaveLength(1);
  expect(project.status().notChecked).toEqual([
    expect.stringMatching(/^--accept-baseline let this pass: .*reads its settings/),
    expect.stringMatching(/^1 test was already red: .*reads its settings/),
    expect.stringContaining('too little coverage'),
  ]);
  expect(project.report()).toMatch(/## Not checked\n\n.*accept-baseline.*## Checks\n\n- node --test/s);
});

test("a test that is red in both places is named in the prompt, and the run in the user's checkout leaves their files as they were", async () => {
  const scribbles = testFile(
    'scribbles',
    "fs.appendFileSync('README.md', 'more')",
    "fs.rmSync('draft.md', { force: true })",
  );
  const project = inWorktree({ ...KNOWN_RED, 'test/scribbles.test.js': scribbles });
  project.write({
    'README.md': '# my edit\n',
    'draft.md': 'mine\n',
    'test/new.test.js': testFile('is not committed', 'assert.ok(add)'),
  });
  await project.exits(0, '--worktree');
  expect([project.read('README.md'), project.read('draft.md')]).toEqual(['# my edit\n', 'mine\n']);
  expect(project.savedCopies('README.md')).toEqual(['# my edit\nmore']);
  expect(project.notices()).toContain('run once in your own checkout');
  expect(project.report()).toContain('Put back README.md, draft.md in your checkout');
  expect(project.sessions()[0].prompt).toMatch(/red before this task.*: test\/red\.test\.js › is known to be red\n/);
});

test('a refusal of a run that was stopped before its first session can be mended with git.setup', async () => {
  const skips = NEEDS_LOCAL.replace("settings', ", "settings', { skip: !fs.existsSync('local.ini') }, ");
  const project = inWorktree({ ...LOCAL, 'test/local.test.js': skips });
  const { done, send } = project.start(['--worktree']);
  await project.logged('baseline.taken');
  send({ type: 'stop' });
  expect((await done).code).toBe(130);
  await project.exits(1);
  project.settings({ ...DIRECT, git: { setup: 'cp "$AGY_RUNNER_SOURCE/local.ini" .' } });
  await project.exits(0);
  expect([project.runs().length, project.status().notChecked]).toEqual([1, []]);
});

test('a test that is red by chance does not stop the start, and guards the task', async () => {
  const once =
    "const first = !fs.existsSync(process.env.HOME + '/ran'); fs.writeFileSync(process.env.HOME + '/ran', '')";
  const files = { 'test/calc.test.js': testFile('is flaky', once, 'assert.ok(!first && mul(2, 3) === 6)') };
  const project = inWorktree(files, { rules: [BREAKS] });
  await project.exits(2, '--worktree');
  expect(project.halt().reason).toContain('passed before now failing');
});

describe("tests that load the project's code from somewhere else", () => {
  const loading = (project, from) => {
    project.write({
      'test/far.test.js': `import '${from}/src/calc.js';\n`,
      'test/calc.test.js': testFile('is trivial', 'assert.ok(1)').replace(/import \{ add.*\n/, ''),
    });
    project.commitAll();
  };

  test.each([
    ["the user's checkout", (project) => project.root],
    ['another clone', (project) => project.shell('git clone -q . ../other; cd ../other; pwd')],
  ])('stop the start if that is %s', async (_, folderOf) => {
    const project = inWorktree({});
    const folder = folderOf(project);
    loading(project, folder);
    const { all } = await project.exits(1, '--worktree');
    expect(all).toContain(`from outside the worktree, so they would not see a task's work: ${folder}/src/calc.js`);
  });

  test("fail a task that has made the link to the user's checkout", async () => {
    const run =
      'mkdir node_modules; ln -s "$HOME/project/src" node_modules/calc; echo "import \'calc/calc.js\';" > test/far.test.js';
    const project = inWorktree({}, { rules: [{ steps: [{ run }] }] });
    await project.exits(2, '--worktree');
    expect(project.halt()).toMatchObject({
      kind: 'TestsFailed',
      reason: expect.stringContaining(project.path('src/calc.js')),
    });
  });

  test('do not count as a replay', async () => {
    const helper = { 'test/helper.cjs': "exports.same = (a, b) => require('assert').equal(a, b);\n" };
    const project = inWorktree(helper, {
      rules: [
        { steps: [...BREAKS.steps, { replace: ['test/helper.cjs', 'equal(a, b)', 'equal(typeof a, typeof b)'] }] },
      ],
    });
    const far = `import { same } from '${project.path('test/helper.cjs')}';\n`;
    project.write({ 'test/calc.test.js': far + testFile('multiplies', 'same(mul(2, 3), 6)') });
    await project.exits(0);
    expect(project.events('task.verified')[0].flags).toEqual([
      { kind: 'changedTests', message: expect.stringContaining('could not be tried') },
    ]);
  });
});

describe('a test command that runs none of the test files', () => {
  const idle = (test, files) =>
    calculatorInGit({ files: { 'package.json': manifest({ test }), 'empty/README.md': '', ...files } });

  test.each(['cd empty && node --test', 'echo no tests'])('stops the start if it was detected: %s', async (script) => {
    const { all } = await idle(script).exits(1);
    expect(all).toMatch(/"npm test" runs none of the project's test files, such as test\/calc\.test\.js[\s\S]*--test/);
  });

  test.each([[['--test', 'cd empty && node --test']], [['--accept-baseline']]])(
    'is only flagged with %j',
    async (args) => {
      const project = idle('cd empty && node --test');
      await project.exits(0, ...args);
      expect(project.flags()).toEqual(['noChecks']);
      expect(project.status().notChecked.join()).toContain('its checks ran no test');
    },
  );

  test('stops the start if it names a folder, which Node 22 and later take for a file', async () => {
    const { all } = await idle('node --test empty/').exits(1);
    expect(all).toMatch(Number.parseInt(process.versions.node, 10) < 22 ? /runs none of/ : /Cannot find module/);
  });
});
