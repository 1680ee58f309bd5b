import { existsSync, readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { manifest } from '../../rig/calculator.ts';
import { branchOf, independent, runTogether, testCommand, writes } from '../../rig/lanes.ts';
import { BREAKS, calculatorInGit, purposesOf, testFile } from '../../rig/places.ts';
import { WorktreeProject } from '../../rig/worktree-project.ts';

const NO_CHECKS = '--no-build-validation';
const TWO_TASKS = {
  tasks: independent('one', 'two'),
  rules: ['one', 'two'].map((name, index) => ({ when: `${index + 1}. Add ${name}`, times: 1, steps: [writes(name)] })),
};

/** The untracked files of the worktree of a project that has all these. */
async function copiedFrom(files, git = {}) {
  const ignored = [
    '.env',
    '.env.local',
    'api/.env',
    'AGENTS.md',
    'api/CLAUDE.md',
    '.gemini/GEMINI.md',
    '.gemini/key',
    'data/a.db',
    'data/big.bin',
  ];
  const project = new WorktreeProject({
    files: {
      '.gitignore': '.env*\n*.md\n!tasks.md\n.gemini\ndata\n',
      'api/a.lua': '',
      ...Object.fromEntries(ignored.map((name) => [name, name])),
      ...files,
    },
    settings: { git },
    rules: [{ steps: [writes('one')] }],
  });
  project.write({ 'draft.lua': '' });
  await project.exits(0, '--worktree', NO_CHECKS);
  return project.inWorktree('git ls-files --others').split('\n');
}

const withInstructions = (...names) => ['.gemini/GEMINI.md', 'AGENTS.md', 'api/CLAUDE.md', ...names].sort();

describe('a worktree gets', () => {
  test('the instructions for agents, and no secret that is not named', async () => {
    expect(await copiedFrom({})).toEqual(withInstructions());
  });

  test.each([
    ['plain', (text) => text],
    ['as PowerShell saves it', (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le')],
  ])('the ignored files that a .worktreeinclude lists, %s', async (_, save) => {
    const files = { '.worktreeinclude': save('/.env\n# a comment\ndata/*\n!*.bin\ndraft.lua\n') };
    expect(await copiedFrom(files)).toEqual(withInstructions('.env', 'data/a.db'));
  });

  test('the ignored files in a folder that .worktreeinclude lists, and that is not ignored itself', async () => {
    const project = new WorktreeProject({
      files: { '.gitignore': '*.local\n', '.worktreeinclude': 'config\n' },
      rules: [{ steps: [writes('one')] }],
    });
    project.write({ 'config/dev/a.local': '', 'config/draft': '' });
    await project.exits(0, '--worktree', NO_CHECKS);
    expect(project.inWorktree('git ls-files --others')).toBe('config/dev/a.local');
  });

  test('no file of secrets by a bare wildcard, or by a pattern for its folder', async () => {
    const files = { '.worktreeinclude': '*\n', 'data/.env': '', 'data/.npmrc': '' };
    expect(await copiedFrom(files, { copyFiles: ['dat?/', '**/.npmrc'] })).toEqual(
      withInstructions('.gemini/key', 'data/.npmrc', 'data/a.db', 'data/big.bin'),
    );
  });

  test('the files that git.copyFiles names, by path or by pattern', async () => {
    const copyFiles = ['.env*', '!.env.local', 'data', 'draft.lua'];
    expect(await copiedFrom({}, { copyFiles })).toEqual(
      withInstructions('.env', 'api/.env', 'data/a.db', 'data/big.bin', 'draft.lua'),
    );
  });
});

describe('git.setup', () => {
  test('runs once in each worktree, in all at the same time, and each keeps the .env that it wrote', async () => {
    const together =
      'touch "$HOME/in-$AGY_RUNNER_LANE"; until test -e "$HOME/in-0" -a -e "$HOME/in-1" -a -e "$HOME/in-2"; do sleep 0.05; done';
    const setup = `${together}; cat "$AGY_RUNNER_SOURCE/.env" > .env; echo "PORT=$AGY_RUNNER_PORT" >> .env; echo x >> "$HOME/count"`;
    const settings = { git: { setup }, ...testCommand('grep -q A=1 .env && grep -q "PORT=$AGY_RUNNER_PORT" .env') };
    const project = new WorktreeProject({ ...TWO_TASKS, files: { '.gitignore': '.env\n', '.env': 'A=1\n' }, settings });
    await project.exits(0, '--jobs', '2', '--max-tasks', '1');
    await project.exits(0);
    expect(project.read('../count')).toBe('x\nx\nx\n');
    expect(branchOf(project).marks()).toBe('xx');
  });

  test('leaves a .env that it wrote as protected as any other', async () => {
    const rules = [{ steps: [writes('one'), { write: { '.env': 'A=2\n' } }] }];
    const project = new WorktreeProject({
      files: { '.gitignore': '.env\n' },
      settings: { git: { setup: 'echo A=1 > .env' } },
      rules,
    });
    await project.exits(2, '--worktree', NO_CHECKS);
    expect([project.halt().kind, project.inWorktree('cat .env')]).toEqual(['RiskGate', 'A=1']);
  });

  test('stops the start if it fails', async () => {
    const project = new WorktreeProject({ settings: { git: { setup: 'echo the cause; exit 3' } } });
    expect((await project.exits(1, '--jobs', '2')).all).toMatch(/git\.setup exited 3[\s\S]*the cause/);
    expect(readdirSync(project.path('../.local/state/agy-runner/worktrees'))).toEqual([]);
  });
});

describe('the install in a new worktree', () => {
  const SCALES = { 'vendor/scales/package.json': '{"name":"scales","version":"1.0.0"}', 'vendor/scales/index.js': '' };
  const withScales = (scripts) => ({
    ...SCALES,
    '.gitignore': 'node_modules\n',
    'package.json': manifest({ test: 'node --test', ...scripts }, { dependencies: { scales: 'file:vendor/scales' } }),
    'test/calc.test.js': `import 'scales';\n${testFile('multiplies', 'assert.equal(mul(2, 3), 6)')}`,
  });

  test('is made even with --test, and leaves a lock file that is out of date as it was', async () => {
    const lock = '{"lockfileVersion":3,"packages":{}}\n';
    const project = calculatorInGit({ files: { ...withScales(), 'package-lock.json': lock }, rules: [BREAKS] });
    await project.exits(2, '--worktree', '--test', 'node --test');
    expect(project.halt().reason).toContain('passed before now failing');
    expect(project.inWorktree('cat package-lock.json')).toBe(lock.trim());
    expect(purposesOf(project)).toEqual(['set-up', 'baseline', 'verdict']);
  });

  test("is not needed when the user's packages have been copied, and clean does not keep the run for those", async () => {
    const project = calculatorInGit({ files: withScales() });
    project.shell('mkdir node_modules; ln -s ../vendor/scales node_modules/scales');
    await project.exits(0, '--worktree');
    expect(project.events('check.started').map(({ name }) => name)).toEqual(['test', 'test']);
    await project.merge();
    await project.clean();
    expect(readdirSync(project.path('../.local/state/agy-runner/worktrees'))).toEqual([]);
  });

  test('sets up hooks that stay and run, although the user has never made them', async () => {
    const hooks =
      'mkdir -p .husky/_; echo "*" > .husky/_/.gitignore; cp hook .husky/_/pre-commit; git config core.hooksPath .husky/_';
    const files = { ...withScales({ prepare: hooks }), hook: '#!/bin/sh\ntouch "$HOME/hook-ran"\n' };
    const project = calculatorInGit({ files });
    await project.exits(0, '--worktree');
    expect(project.exists('../hook-ran')).toBe(true);
    expect(project.notices()).not.toMatch(/Put back|No git hook/);
  });
});

test('a post-checkout hook runs in each new worktree once that has its dependencies, and its failure stops nothing', async () => {
  const project = new WorktreeProject({
    ...TWO_TASKS,
    files: { '.gitignore': 'node_modules\n', 'node_modules/.bin/tidy': '#!/bin/sh\necho "$1 $3" >> "$HOME/tidied"\n' },
  });
  project.write({ '.git/hooks/post-checkout': '#!/bin/sh\nnode_modules/.bin/tidy "$@"\necho untidy; exit 1\n' });
  await project.exits(0, '--jobs', '2', NO_CHECKS);
  expect(project.read('../tidied')).toBe(`${'0'.repeat(40)} 1\n`.repeat(3));
  expect(project.notices()).toContain('post-checkout hook failed in a new worktree: untidy');
});

test('a filter finds the key that it keeps in the git folder, and that outlives the worktree', async () => {
  const project = new WorktreeProject({
    ...TWO_TASKS,
    files: { '../filter': '#!/bin/sh\ntest -e "$(git rev-parse --git-dir)/vault/key" && exec cat\n' },
  });
  project.write({ '.git/vault/key': 'key', '.gitattributes': 'hush.txt filter=hush\n', 'hush.txt': 'words\n' });
  project.shell(
    'for way in smudge clean; do git config filter.hush.$way "$HOME/filter"; done; git config filter.hush.required true',
  );
  project.commitAll();
  await project.exits(0, '--jobs', '2', NO_CHECKS);
  const { path } = branchOf(project);
  await project.clean({ force: true });
  expect([existsSync(path), project.read('.git/vault/key')]).toEqual([false, 'key']);
});

describe("a task's new file is committed although another task has come to ignore it", () => {
  const IGNORES = { write: { '.gitignore': 'data/\n', 'one.lua': 'return 1\n' } };
  const DATA = { write: { 'src/data/d.lua': 'return 2\n', 'src/uses.lua': 'return 3\n' } };
  const settings = testCommand('! test -e src/uses.lua || test -e src/data/d.lua');

  test('in another lane, and a later task in the first lane has it', async () => {
    const tasks = `${independent('one', 'two')}- [ ] 3. Add three <!-- runner after: [1, 2] -->\n`;
    const later = [{ steps: [{ write: { 'src/data/d.lua': 'return 4\n' } }] }];
    const { code, branch } = await runTogether({ one: IGNORES, two: DATA, tasks, settings, later });
    expect([code, branch.read('src/data/d.lua')]).toEqual([0, 'return 4']);
  });

  test('while it was set aside', async () => {
    const rules = [
      { when: '1. Add one', times: 1, steps: [DATA], reply: 'TASK_FAILED: not yet' },
      { when: '2. Add two', times: 1, steps: [IGNORES] },
      { steps: [writes('more')] },
    ];
    const project = new WorktreeProject({ tasks: independent('one', 'two'), rules, settings });
    await project.exits(2, '--commit', '--keep-going');
    await project.exits(0, '--retry-failed');
    expect(project.git('show', 'HEAD:src/data/d.lua')).toBe('return 2');
  });
});

test.each(['', 'hooks'])(
  "a lane's install does not point the user's core.hooksPath, which is %j, into itself",
  async (path) => {
    const project = new WorktreeProject({
      ...TWO_TASKS,
      settings: { git: { setup: 'git config core.hooksPath "$PWD/hooks" || true' } },
    });
    if (path) project.git('config', 'core.hooksPath', path);
    await project.exits(0, '--jobs', '2', NO_CHECKS);
    expect(project.shell('git config core.hooksPath || true')).toBe(path);
  },
);

test('a hook that respaces the checklist leaves nothing uncommitted after the merge', async () => {
  const tasks = '- [ ] Add one\n  In Lua.\n';
  const project = new WorktreeProject({ tasks, rules: [{ steps: [writes('one')] }] });
  project.write({ '.git/hooks/pre-commit': "#!/bin/sh\nsed -i 's/^  In/      In/' tasks.md\n" });
  await project.exits(0, '--worktree', NO_CHECKS);
  await project.merge();
  expect([project.read('tasks.md'), project.git('status', '--short')]).toEqual([tasks.replace('[ ]', '[x]'), '']);
});
