import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { platform } from '../../src/adapters/process/platform.ts';
import { linesOf, until, writeFiles } from '../rig/files.ts';
import { adds, Project } from '../rig/project.ts';
import { APPROVES } from '../rig/proving.ts';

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
  expect(project.marks()).toBe('  ');
  expect(project.git('status', '--porcelain')).toBe('?? tasks.md');
  expect(worktreeOf(project).path).not.toContain(project.root);
  expect((await project.exits(0, 'clean')).stdout).toContain('Kept run');

  // The halt's advice is followed in the user's own checklist.
  project.write({ 'tasks.md': TWO.replace('two', 'two <!-- runner allow: no-change -->') });
  await project.exits(0, '--one-shot', '--retry-failed');
  expect(project.runs()).toHaveLength(1);
  expect(project.sessions()).toHaveLength(3);
  expect(project.marks()).toBe('  ');
  expect((await project.exits(1, 'clean', project.runs()[0])).stderr).toContain('not merged');

  await project.exits(0, 'merge');
  expect(project.marks()).toBe('xx');
  expect(project.exists('one.lua')).toBe(true);
  expect(project.git('status', '--porcelain')).toBe('');
  const { path } = worktreeOf(project);
  expect((await project.exits(0, 'clean', '--dry-run')).stdout).toContain('Would remove');
  expect((await project.exits(0, 'clean', '--older-than-days', '1')).stdout).toContain('nothing to remove');
  await project.exits(0, 'clean');
  expect(existsSync(path)).toBe(false);
  expect(project.runs()).toEqual([]);
  expect(project.git('branch', '--format=%(refname:short)')).toBe('main\nmine');
});

test('a subfolder with a submodule and an outside checklist works in a worktree, and the ticks come back with the merge', async () => {
  const library = new Project({ git: true, tasks: null, settings: null, files: { 'lib.lua': 'x' } });
  const project = new Project({
    git: true,
    folder: 'é p',
    tasks: null,
    settings: null,
    files: { 'app/a.lua': 'x', '../list.md': '- [ ] Add one\n' },
    rules: [APPROVES, adds('one')],
  });
  project.git('submodule', 'add', '-q', library.root, 'app/lib');
  project.commitAll();
  await project.exits(0, ...WORKTREE, '-w', 'app', '-t', '../list.md', '--test', 'test -f lib/lib.lua');
  expect(project.marks('../list.md')).toBe(' ');
  await project.exits(0, 'merge', '-w', 'app');
  expect(project.marks('../list.md')).toBe('x');
  expect(project.exists('app/one.lua')).toBe(true);
  await project.exits(0, 'clean', '-w', 'app');
  expect(project.git('-C', 'app/lib', 'worktree', 'list').split('\n')).toHaveLength(1);
});

test('a fix made by hand in the worktree is committed with the task, and uncommitted work there is not cleaned away', async () => {
  const project = new Project({ git: true, rules: [adds('one')] });
  const check = ['--test', 'test ! -f one.lua -o -f helper.lua'];
  await project.exits(2, ...WORKTREE, ...check);
  writeFiles(worktreeOf(project).path, { 'helper.lua': 'x' });
  await project.exits(0, ...WORKTREE, ...check, '--retry-failed');
  writeFiles(worktreeOf(project).path, { 'notes.lua': 'mine' });
  await project.exits(0, ...WORKTREE, ...check);
  expect((await project.exits(0, 'merge')).stdout).toMatch(/still only in .*: notes\.lua/);
  expect(project.exists('helper.lua')).toBe(true);
  expect((await project.exits(0, 'clean')).stdout).toContain('uncommitted changes');
});

test('a launch that is killed during the checkout leaves no half of a tree to work in', async () => {
  const files = { '.gitattributes': 'slow.lua filter=slow\n', 'slow.lua': 'x', 'zeta.lua': 'x' };
  const project = new Project({ git: true, files, rules: [adds('one')] });
  const busy = project.path('../busy');
  project.git('config', 'filter.slow.smudge', `[ -e '${busy}' ] || { echo $$ > '${busy}'; exec sleep 60; }; cat`);
  const { child, done } = project.start(WORKTREE);
  const filter = Number(await until(() => linesOf(busy)[0]));
  // Git is killed too, and before it can notice the rest, so that it does not tidy up.
  const chain = [filter];
  while (chain[0] !== child.pid) chain.unshift((await platform.processes(chain[0]))[0].parent);
  for (const pid of chain) process.kill(pid, 'SIGKILL');
  await done;
  expect(existsSync(`${worktreeOf(project).path}/zeta.lua`)).toBe(false);

  await project.exits(0, ...WORKTREE, '--test', 'test -f zeta.lua');
  await project.exits(0, 'merge');
  expect(project.git('ls-files', '*.lua')).toBe('one.lua\nslow.lua\nzeta.lua');
});

test('status stops asking for a merge that was made by hand', async () => {
  const project = new Project({ git: true, rules: [adds('one')] });
  await project.exits(0, ...WORKTREE);
  expect((await project.exits(0, 'status')).stdout).toContain('agy-runner merge');
  project.git('merge', '-q', worktreeOf(project).branch);
  expect((await project.exits(0, 'status')).stdout).not.toContain('agy-runner merge');
});
