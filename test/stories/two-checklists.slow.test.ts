import { expect, test } from 'vitest';
import which from 'which';
import { adds, blocks, go, Project, working } from '../rig/project.ts';

const OTHER = ['-t', 'other.md'];
const projectOf = (rules) => new Project({ git: true, files: { 'other.md': '- [ ] Add two\n' }, rules });
const json = async (project, ...args) => JSON.parse((await project.exits(0, ...args, '--json')).stdout);

test('every command honours -t, and otherwise takes the run that ran last', async () => {
  const project = projectOf([adds('one', { reply: 'Hm.' }), adds('two', { reply: 'Hm.' })]);
  await project.exits(2, '--one-shot');
  await project.exits(2, '--one-shot', ...OTHER);
  await project.exits(2, '--one-shot');
  const [first, second] = project.runs();

  expect((await json(project, 'status')).runId).toBe(first);
  expect((await json(project, 'status', ...OTHER)).runId).toBe(second);
  expect((await json(project, 'status', '--all', ...OTHER)).runs).toMatchObject([{ runId: second }]);
  expect((await project.exits(0, 'attach', ...OTHER)).stdout).toContain(second);
  expect((await project.exits(0, 'logs', ...OTHER)).stdout).toContain('═══ Add two');
  expect((await project.exits(0, 'diff', '--name-only', ...OTHER)).stdout).toBe('two.lua\n');
  expect((await project.exits(1, 'status', '-t', 'third.md')).stderr).toContain('There is no run of third.md');
  await project.exits(0, 'rollback', '--yes');
  expect([project.exists('one.lua'), project.exists('two.lua')]).toEqual([false, true]);
  await project.exits(0, 'clean', '--force', ...OTHER);
  expect(project.runs()).toEqual([first]);
});

test('a worktree run locks its checklist, and not the checkout', async () => {
  // A worktree lies five folders below the home folder.
  const home = '../'.repeat(5);
  const steps = [...adds('one').steps, { write: { [`${home}working`]: '' } }, { waitFor: `${home}go` }];
  const project = projectOf([adds('one', { steps }), adds('two')]);
  const { done } = project.start(['--one-shot', '--worktree']);
  await working(project);
  expect((await project.exits(1, '--one-shot')).stderr).toContain('holds the lock on this checklist');
  await project.exits(1, 'clean', '--force');
  await project.exits(0, '--one-shot', '--commit', ...OTHER);
  expect(await json(project, 'status')).toMatchObject({ runId: project.runs()[0], state: 'running' });
  go(project);
  expect((await done).code).toBe(0);
});

test('two runs in place exclude each other, and a worktree run may go on beside one', async () => {
  const project = projectOf([blocks('one'), adds('two')]);
  const { done } = project.start(['--one-shot']);
  await working(project);
  expect((await project.exits(1, '--one-shot', ...OTHER)).stderr).toMatch(/lock on this workspace.*--worktree/);
  await project.exits(0, '--one-shot', '--worktree', ...OTHER);
  await project.exits(1, 'merge', ...OTHER);
  go(project);
  expect((await done).code).toBe(0);
  await project.exits(0, 'merge', ...OTHER);
  expect([project.marks(), project.marks('other.md')]).toEqual(['x', 'x']);
});

test('two worktree runs that start in the same instant get a number each', async () => {
  const project = projectOf([adds('one'), adds('two')]);
  await Promise.all([[], OTHER].map((flags) => project.exits(0, '--one-shot', '--worktree', ...flags)));
  expect(project.runs().map((runId) => runId.slice(0, 3))).toEqual(['001', '002']);
});

test('the bare command goes on with a halted run before one that has only to be merged, which bare merge takes', async () => {
  const files = { 'a.md': '- [ ] Add one\n', 'b.md': '- [ ] Add two\n' };
  const project = new Project({ git: true, tasks: null, files, rules: [adds('one', { reply: 'Hm.' }), adds('two')] });
  await project.exits(2, '--one-shot', '-t', 'a.md');
  const { stdout } = await project.exits(0, '--one-shot', '--worktree', '-t', 'b.md');
  expect(stdout).toContain(`agy-runner merge ${project.runs()[1]}`);
  expect((await project.exits(2, '--one-shot')).stdout).toContain('agy-runner --one-shot -t a.md --retry-failed');
  await project.exits(0, 'merge');
  expect(project.marks('b.md')).toBe('x');
});

test.runIf(process.platform === 'linux')(
  'a runner in another container keeps its lock, until it has died',
  async () => {
    const project = projectOf([blocks('one'), adds('two')]);
    const container = [
      which.sync('bwrap'),
      '--dev-bind',
      '/',
      '/',
      '--unshare-pid',
      '--proc',
      '/proc',
      '--die-with-parent',
    ];
    const first = project.start(['--one-shot'], {
      node: container[0],
      nodeArgs: [...container.slice(1), process.execPath],
    });
    await working(project);
    expect((await project.exits(1, '--one-shot')).stderr).toContain('holds the lock');
    first.child.kill('SIGKILL');
    await first.done;
    go(project);
    await project.exits(0, '--one-shot');
    expect(project.marks()).not.toContain(' ');
  },
);
