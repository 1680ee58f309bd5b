import { join } from 'node:path';
import { expect, test } from 'vitest';
import { laneFile } from '../../../src/adapters/workspace/worktree.ts';
import { writeFiles } from '../../rig/files.ts';
import { WorktreeProject } from '../../rig/worktree-project.ts';

const MINE = { 'one.lua': 'mended = 1\n', 'mine.lua': 'mine = 1\n', 'old.lua': 'edited = 1\n' };

/** Task 1 has failed in its lane, and the user has mended it there. Task 2 needs that lane next. */
async function mendedInLane() {
  const project = new WorktreeProject({
    tasks: '- [ ] 1. Add one\n- [ ] 2. Add two\n',
    files: { 'old.lua': 'old = 1\n' },
    settings: { build: { enabled: false } },
    rules: [
      { when: '1. Add one', times: 1, steps: [{ write: { 'one.lua': 'half = 1\n' } }], reply: 'TASK_FAILED: no' },
      { steps: [{ write: { 'two.lua': 'two = 2\n' } }] },
    ],
  });
  await project.exits(2, '--jobs=2');
  const lane = project.sessions()[0].workspace;
  writeFiles(lane, MINE);
  return { project, lane };
}

function expectSaved(project) {
  for (const [name, text] of Object.entries(MINE)) expect(project.savedCopies(name)).toContain(text);
}

const tickByHand = (project) => project.write({ 'tasks.md': project.read('tasks.md').replace(/\[.\]/, '[x]') });

test('after a tick by hand, what the lane held is saved before the next task gets it', async () => {
  const { project } = await mendedInLane();
  tickByHand(project);
  await project.exits(0, '--allow-dirty');
  expectSaved(project);
  expect(project.report()).toContain('closed by hand, so what its lane had is in no commit');
  expect(project.notices()).toMatch(/what it had of .*mine\.lua.* is saved in/);
});

test('edits by hand outlive a rollback and the next attempt', async () => {
  const { project } = await mendedInLane();
  await project.rollback();
  await project.run('--retry-failed');
  expectSaved(project);
});

test('they outlive --keep-going, which sets the task aside, and then a tick by hand and clean', async () => {
  const { project } = await mendedInLane();
  project.script([{ reply: 'TASK_FAILED: no' }]);
  await project.run('--retry-failed', '--keep-going');
  expect(project.everythingSaved()).toContain('+mine = 1');
  project.script([{ steps: [{ write: { 'two.lua': 'two = 2\n' } }] }]);
  tickByHand(project);
  await project.exits(0, '--allow-dirty');
  project.git('checkout', 'tasks.md');
  await project.merge();
  expect(await project.clean()).toMatchObject([{ kind: 'removed' }]);
  const saved = project.shell('grep -rh = .antigravity/saved');
  for (const text of Object.values(MINE)) expect(saved).toContain(text.trim());
});

test("an edit of the lane's own checklist is saved too", async () => {
  const { project, lane } = await mendedInLane();
  project.shell(`echo 'A note of mine.' >> '${join(lane, 'tasks.md')}'`);
  tickByHand(project);
  await project.exits(0, '--allow-dirty');
  expect(project.savedCopies('tasks.md').join()).toContain('A note of mine.');
});

test('a lane that a killed launch left half made is saved before it is made again', async () => {
  const { project } = await mendedInLane();
  project.shell(`rm '${laneFile(project.runFolder(), 1, 'ready')}'`);
  await project.run('--retry-failed');
  expectSaved(project);
});
