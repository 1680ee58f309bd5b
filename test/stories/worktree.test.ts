import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { writeFiles } from '../rig/files.ts';
import { adds, Project } from '../rig/project.ts';

const TWO = '- [ ] Add one\n- [ ] Add two\n';
const WORKTREE = ['--worktree', '--one-shot'];
const worktreeOf = (project) => project.events('run.started')[0].worktree;

test('a worktree run leaves the checkout alone, resumes there, merges by fast-forward, and is cleaned', async () => {
  const project = new Project({
    git: true,
    tasks: null,
    files: {
      '.gitignore': 'node_modules\n.env\n',
      '.env': 'A=1\n',
      '../dep/package.json': '{"name":"dep","version":"1.0.0"}',
    },
    rules: [adds('one'), adds('two', { steps: [] })],
    settings: { git: { copyFiles: ['.env'] } },
    env: { npm_config_offline: 'true', npm_config_package_lock: 'false' },
  });
  project.write({
    'package.json': JSON.stringify({
      dependencies: { dep: `file:${project.path('../dep')}` },
      scripts: { test: 'test -f .env -a -d node_modules/dep' },
    }),
  });
  project.commitAll();
  project.git('branch', 'mine');
  project.write({ 'tasks.md': TWO });
  await project.exits(2, ...WORKTREE);
  expect([
    project.marks(),
    project.git('status', '--porcelain'),
    worktreeOf(project).path.startsWith(project.root),
  ]).toEqual(['  ', '?? tasks.md', false]);
  expect((await project.exits(0, 'clean')).stdout).toContain('Kept run');

  // The halt's advice is followed in the user's own checklist.
  project.write({ 'tasks.md': TWO.replace('two', 'two <!-- runner allow: no-change -->') });
  await project.exits(0, '--one-shot', '--retry-failed');
  expect([project.runs().length, project.sessions().length, project.marks()]).toEqual([1, 3, '  ']);
  expect((await project.exits(1, 'clean', project.runs()[0])).stderr).toContain('not merged');

  await project.exits(0, 'merge');
  expect([project.marks(), project.exists('one.lua'), project.git('status', '--porcelain')]).toEqual(['xx', true, '']);
  const { path } = worktreeOf(project);
  expect((await project.exits(0, 'clean', '--dry-run')).stdout).toContain('Would remove');
  expect((await project.exits(0, 'clean', '--older-than-days', '1')).stdout).toContain('nothing to remove');
  await project.exits(0, 'clean');
  expect([existsSync(path), project.runs(), project.git('branch', '--format=%(refname:short)')]).toEqual([
    false,
    [],
    'main\nmine',
  ]);
});

test('merge says what to type when it cannot fast-forward, and --force cleans all the same', async () => {
  const project = new Project({ git: true, rules: [adds('one')] });
  await project.exits(0, ...WORKTREE);
  project.write({ 'one.lua': 'mine' });
  expect((await project.exits(1, 'merge')).stderr).toContain('git merge --ff-only agy-runner/');
  expect([project.marks(), project.read('one.lua'), project.git('status', '--porcelain')]).toEqual([
    ' ',
    'mine',
    '?? one.lua',
  ]);
  project.commitAll('Mine');
  expect((await project.exits(1, 'merge')).stderr).toContain(`git merge ${worktreeOf(project).branch}`);
  await project.exits(0, 'clean', '--force');
  expect(project.git('worktree', 'list').split('\n')).toHaveLength(1);
});

test('a subfolder with a submodule and an outside checklist works in a worktree, and the ticks come back with the merge', async () => {
  const library = new Project({ git: true, tasks: null, settings: null, files: { 'lib.lua': 'x' } });
  const project = new Project({
    git: true,
    folder: 'é p',
    tasks: null,
    settings: null,
    files: { 'app/a.lua': 'x', '../list.md': '- [ ] Add one\n' },
    rules: [adds('one')],
  });
  project.git('submodule', 'add', '-q', library.root, 'app/lib');
  project.commitAll();
  await project.exits(0, ...WORKTREE, '-w', 'app', '-t', '../list.md', '--test', 'test -f lib/lib.lua');
  expect(project.marks('../list.md')).toBe(' ');
  await project.exits(0, 'merge', '-w', 'app');
  expect([project.marks('../list.md'), project.exists('app/one.lua')]).toEqual(['x', true]);
  await project.exits(0, 'clean', '-w', 'app');
  expect(project.git('-C', 'app/lib', 'worktree', 'list').split('\n')).toHaveLength(1);
});

test('a repository with no commit has nothing to branch from', async () => {
  const project = new Project({});
  project.git('init', '-q');
  expect((await project.exits(1, ...WORKTREE)).stderr).toContain('needs a commit');
});

test('a fix made by hand in the worktree is committed with the task, and uncommitted work there is not cleaned away', async () => {
  const project = new Project({ git: true, rules: [adds('one')] });
  const check = ['--test', 'test ! -f one.lua -o -f helper.lua'];
  await project.exits(2, ...WORKTREE, ...check);
  writeFiles(worktreeOf(project).path, { 'helper.lua': 'x' });
  await project.exits(0, ...WORKTREE, ...check, '--retry-failed');
  writeFiles(worktreeOf(project).path, { 'notes.lua': 'mine' });
  await project.exits(0, ...WORKTREE, ...check);
  await project.exits(0, 'merge');
  expect([project.exists('helper.lua'), (await project.exits(0, 'clean')).stdout]).toEqual([
    true,
    expect.stringContaining('uncommitted changes'),
  ]);
});
