import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { linesOf } from '../../rig/files.ts';
import { BOTH, FIRST_FAILS, independent, runTogether, taskIds, testCommand, writes } from '../../rig/lanes.ts';
import { adds } from '../../rig/project.ts';
import { hold } from '../../rig/scripted-agents.ts';
import { WorktreeProject } from '../../rig/worktree-project.ts';

const LINES = 'a\nb\nc\nd\ne\nf\ng\nh\n';

test('a new caller of a renamed function goes back to its task, and spends no attempt', async () => {
  const { project, branch, code } = await runTogether({
    files: { 'lib.sh': 'old() { true; }\n' },
    settings: testCommand('. ./lib.sh; ! test -f caller.sh || . ./caller.sh'),
    one: { replace: ['lib.sh', 'old', 'new'] },
    two: { write: { 'caller.sh': 'old\n' } },
    later: [{ when: ['TestsFailed', 'ran beside it'], steps: [{ replace: ['caller.sh', 'old', 'new'] }] }],
  });
  expect(code).toBe(0);
  expect(project.failures()).toEqual(['TestsFailed']);
  expect(project.status().tasks).toMatchObject([
    { lane: 1, attempts: 1 },
    { lane: 2, attempts: 1 },
  ]);
  expect(branch.read('caller.sh')).toBe('new');
  const [first, second, ...rest] = branch.commits();
  expect(rest).toEqual([]);
  expect(project.git('show', `${first}:tasks.md`)).toMatch(/\[x\] 1.*\n- \[ \] 2/);
  expect(project.git('show', '--name-only', '--format=', second)).toBe('caller.sh\ntasks.md');
});

test('changes to different lines of one file are both kept, with one run of the tests for each task', async () => {
  const { project, branch, code } = await runTogether({
    files: { 'shared.lua': LINES },
    settings: testCommand('echo $AGY_RUNNER_LANE >> "$HOME/lanes"'),
    one: { replace: ['shared.lua', 'a\n', 'one\n'] },
    two: { replace: ['shared.lua', 'h\n', 'two\n'] },
  });
  expect(code).toBe(0);
  expect(linesOf(project.path('../lanes'))).toEqual(['0', '1', '2']);
  await project.merge();
  expect(project.read('shared.lua')).toBe('one\nb\nc\nd\ne\nf\ng\ntwo\n');
  expect(project.marks()).toBe('xx');

  writeFileSync(`${branch.path}-lane-2/notes.txt`, 'mine');
  expect(await project.clean()).toMatchObject([{ kind: 'kept', reason: expect.stringContaining('lane-2/notes.txt') }]);
  rmSync(`${branch.path}-lane-2/notes.txt`);
  expect(await project.clean()).toMatchObject([{ kind: 'removed' }]);
  expect(project.git('worktree', 'list').split('\n')).toHaveLength(1);
  expect(existsSync(`${branch.path}-lane-1`)).toBe(false);
});

test.each(['shared.lua', 'package-lock.json'])(
  'two edits of one line of %s: the later task makes its own again',
  async (file) => {
    const { project, branch, code } = await runTogether({
      files: { [file]: LINES },
      one: { write: { [file]: LINES.replace('a', 'one'), 'one.lua': 'x = 1' } },
      two: { write: { [file]: LINES.replace('a', 'two'), 'two.lua': 'x = 2' } },
      later: [{ when: ['MergeConflict', '\n+two\n'], steps: [{ replace: [file, 'one\n', 'one and two\n'] }] }],
    });
    expect(code).toBe(0);
    expect(project.failures()).toEqual(['MergeConflict']);
    expect(branch.read(file)).toMatch(/^one and two\nb\n/);
    expect(branch.read('two.lua')).toBe('x = 2');
    expect(project.git('log', '-p', '--all')).not.toContain('<<<<');
  },
);

test('a failure on a moved head is free once, and then the task halts the run with its work in its lane', async () => {
  const { project, branch, code } = await runTogether({
    ...BOTH,
    settings: testCommand('test ! -f one.lua || test ! -f two.lua'),
    later: [{ when: '2. Add two' }],
  });
  expect([code, branch.marks(), project.failures()]).toEqual([2, 'x!', ['TestsFailed', 'TestsFailed']]);
  expect(branch.files()).not.toContain('two.lua');
  expect((await project.commandExits(0, 'diff', '--task', '2', '--name-only')).stdout).toBe('two.lua\n');
  await project.commandExits(0, 'rollback', '--yes');
  expect([existsSync(`${branch.path}-lane-2/two.lua`), branch.marks()]).toEqual([false, 'x ']);
});

test('when one lane fails, the other finishes its session and is committed, nothing new starts, and one lane resumes the run', async () => {
  const { project, branch, code } = await runTogether({ ...FIRST_FAILS, tasks: independent('one', 'two', 'three') });
  expect([code, branch.marks(), taskIds(project).sort()]).toEqual([2, '!x ', ['1', '2']]);
  expect(project.events('run.ended')[0].halt.kind).toBe('TestsFailed');

  // The snapshots have what the lane held.
  rmSync(`${branch.path}-lane-1`, { recursive: true });
  project.script([{ when: '1. Add one', steps: [{ run: 'mv one.lua uno.lua' }] }, adds('three')]);
  await project.exits(0, '--jobs', '1', '--retry-failed');
  expect(project.status().tasks.map(({ lane }) => lane)).toEqual([1, 2, 0]);
  expect(branch.files()).toEqual(expect.arrayContaining(['uno.lua', 'two.lua', 'three.lua']));
  expect(branch.commits()).toHaveLength(3);
});

test('a review is not asked for again because the head has moved', async () => {
  const review = hold();
  const project = new WorktreeProject({ tasks: independent('one', 'two'), settings: testCommand('true') });
  project.script([
    { role: 'review', when: 'one.lua', unless: 'two.lua', steps: [review.step], reply: 'REVIEW_APPROVED' },
    { role: 'review', reply: 'REVIEW_APPROVED' },
    adds('one'),
    adds('two', { steps: [() => review.reached, writes('two')] }),
  ]);
  const { done } = project.start(['--jobs', '2', '--review']);
  await project.logged('task.completed');
  review.release();
  expect((await done).code).toBe(0);
  expect(project.sessions().filter(({ role }) => role === 'review')).toHaveLength(2);
  expect(project.events('check.started')).toHaveLength(4);
});
