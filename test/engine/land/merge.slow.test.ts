import { expect, test } from 'vitest';
import { WorktreeProject } from '../../rig/worktree-project.ts';

const ONE = 'echo "one = 1" > one.lua';
const REMOVED = [expect.objectContaining({ kind: 'removed' })];

test('a deleted branch is not taken for a merged one', async () => {
  const project = await WorktreeProject.afterRun([ONE]);
  project.inWorktree(`git switch -q --detach HEAD~1; git branch -qD ${project.worktree().branch}`);
  expect(await project.clean()).toMatchObject([{ kind: 'kept', reason: expect.stringContaining('not merged') }]);
  await project.merge();
  expect(project.exists('one.lua')).toBe(true);
});

test('merge ticks nothing when git has pruned the verified commit', async () => {
  const project = await WorktreeProject.afterRun([ONE]);
  const { path, branch } = project.worktree();
  project.shell(`git worktree remove --force '${path}'; git branch -qD ${branch}; git gc -q --prune=now`);
  await expect(project.merge()).rejects.toThrow('git no longer has the verified commit');
  expect(project.marks()).toBe(' ');
});

test('edits to the checklist stay, and an untracked file that is the same as the merged one is no obstacle', async () => {
  const project = await WorktreeProject.afterRun([ONE]);
  project.shell(`${ONE}; echo '- [ ] Added later' >> tasks.md`);
  await project.merge();
  expect(project.read('tasks.md')).toBe('- [x] Add part 1\n- [ ] Added later\n');
  expect(project.git('status', '--porcelain')).toBe(' M tasks.md');
});

test('an edit to the checklist that the run took in after its last commit stays', async () => {
  const project = await WorktreeProject.afterRun([ONE]);
  project.shell(`echo 'A note.' >> tasks.md`);
  await project.exits(0, '--no-build-validation');
  await project.merge();
  expect(project.read('tasks.md')).toBe('- [x] Add part 1\nA note.\n');
});

test.each([
  ['untracked', 'git rm -q --cached tasks.md; git commit -qm Untrack', ''],
  ['changed on both sides', '', `echo '- [ ] Added later' >> tasks.md; git add tasks.md`],
])(
  'when the base has moved on and the checklist is %s, a user who merges by hand still gets the ticks',
  async (_, before, after) => {
    const project = await WorktreeProject.afterRun([ONE], { prepare: ({ shell }) => shell(before) });
    project.shell(`${after}\necho mine > mine.lua; git add mine.lua; git commit -qm Mine`);
    const mine = project.read('tasks.md');
    project.shell(`git clean -qf tasks.md; git merge -q -X ours --no-edit ${project.worktree().branch}`);
    project.write({ 'tasks.md': mine });
    expect(await project.clean()).toMatchObject([{ kind: 'kept', reason: expect.stringContaining('lacks its ticks') }]);
    expect(await project.merge()).toMatchObject({ how: 'already' });
    expect(project.exists('one.lua')).toBe(true);
    expect(project.marks()).toMatch(/^x ?$/);
    expect(await project.clean()).toEqual(REMOVED);
    expect(project.git('branch', '--format=%(refname:short)')).toBe('main');
  },
);

test('a merge commit overwrites no ignored file', async () => {
  const project = await WorktreeProject.afterRun([ONE]);
  project.shell('echo one.lua > .gitignore; echo mine > one.lua; git add -A; git commit -qm Mine');
  await expect(project.merge()).rejects.toThrow('not committed: one.lua.');
});

test('a branch that the user has rebased is merged as it is', async () => {
  const project = await WorktreeProject.afterRun([ONE]);
  project.shell('echo mine > mine.lua; git add -A; git commit -qm Mine');
  project.inWorktree('git rebase -q main');
  expect(await project.merge()).toMatchObject({ how: 'handMade' });
  expect(await project.clean()).toEqual(REMOVED);
});

test('a squash by hand counts as merged', async () => {
  const project = await WorktreeProject.afterRun([ONE]);
  project.shell(`git merge -q --squash ${project.worktree().branch}; git commit -qm Squashed`);
  expect(await project.clean()).toEqual(REMOVED);
});

test('work in a repository that the agent made reaches the checkout', async () => {
  const project = await WorktreeProject.afterRun(['git init -q app; echo "app = 1" > app/main.lua']);
  await project.merge();
  expect(await project.clean()).toEqual(REMOVED);
  expect(project.read('app/main.lua')).toBe('app = 1\n');
});
