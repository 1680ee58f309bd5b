import { expect, test } from 'vitest';
import { WorktreeProject } from '../rig/worktree-project.ts';

const ONE = 'echo "one = 1" > one.lua';
const REMOVED = [expect.objectContaining({ kind: 'removed' })];

/** Types the git commands that a refused merge gives. */
async function followAdvice(project) {
  const { message } = await project.merge().then(
    () => expect.unreachable('the merge was not refused'),
    (error) => error,
  );
  const [command] = message.match(/(?<=^ {2})git .*/m) ?? expect.unreachable(message);
  project.shell(command);
  return command;
}

test('merge brings the verified commit, and only that, wherever the branch has been moved', async () => {
  const project = await WorktreeProject.afterRun([ONE]);
  project.inWorktree('git reset -q --hard HEAD~1; echo x > unchecked.lua; git add -A; git commit -qm Unchecked');
  expect(await project.merge()).toMatchObject({ wasMerged: false, isUnverified: false, commitsLeft: 1 });
  expect(project.exists('one.lua')).toBe(true);
  expect(project.exists('unchecked.lua')).toBe(false);
  expect(project.marks()).toBe('x');
  expect(await project.clean()).toMatchObject([{ kind: 'kept', reason: expect.stringContaining('commits on agy-') }]);
});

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

test('merge names every file of the user that is in its way, and changes nothing', async () => {
  const work =
    'echo "*.tmp" > .gitignore; rm -r folder; mkdir data; for f in local.lua data/a.lua folder hidden.lua; do echo "new = 1" > $f; done';
  const files = { '.gitignore': 'local.lua\ndata\n*.log\n', 'hidden.lua': 'old', 'folder/a.lua': 'old' };
  const project = await WorktreeProject.afterRun([work], { files });
  const mine = { 'local.lua': 'mine', data: 'mine', 'folder/notes.log': 'mine', 'hidden.lua': 'mine' };
  project.write(mine);
  project.git('update-index', '--skip-worktree', 'hidden.lua');
  await expect(project.merge()).rejects.toThrow('not committed: data, folder, hidden.lua, local.lua.');
  for (const name of Object.keys(mine)) expect(project.read(name)).toBe('mine');
  expect(project.marks()).toBe(' ');

  project.shell(
    'rm local.lua data folder/notes.log; printf old > hidden.lua; git update-index --no-skip-worktree hidden.lua',
  );
  await project.merge();
  expect(project.read('folder')).toBe('new = 1\n');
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
  'when the base has moved on and the checklist is %s, the commands that merge gives work',
  async (_, before, after) => {
    const project = await WorktreeProject.afterRun([ONE], { prepare: ({ shell }) => shell(before) });
    project.shell(`${after}\necho mine > mine.lua; git add mine.lua; git commit -qm Mine`);
    await followAdvice(project);
    expect(await project.clean()).toMatchObject([{ kind: 'kept', reason: expect.stringContaining('lacks its ticks') }]);
    expect(await project.merge()).toMatchObject({ wasMerged: true });
    expect(project.exists('one.lua')).toBe(true);
    expect(project.marks()).toMatch(/^x ?$/);
    expect(await project.clean()).toEqual(REMOVED);
    expect(project.git('branch', '--format=%(refname:short)')).toBe('main');
  },
);

test('no git merge is advised that would overwrite an ignored file', async () => {
  const project = await WorktreeProject.afterRun([ONE]);
  project.shell('echo one.lua > .gitignore; echo mine > one.lua; git add -A; git commit -qm Mine');
  await expect(project.merge()).rejects.toThrow('not committed: one.lua.');
});

test('a branch that the user has rebased is merged as it is', async () => {
  const project = await WorktreeProject.afterRun([ONE]);
  project.shell('echo mine > mine.lua; git add -A; git commit -qm Mine');
  project.inWorktree('git rebase -q main');
  expect(await project.merge()).toMatchObject({ wasMerged: false, isUnverified: true });
  expect(await project.clean()).toEqual(REMOVED);
});

test('a squash by hand counts as merged', async () => {
  const project = await WorktreeProject.afterRun([ONE]);
  project.shell(`git merge -q --squash ${project.worktree().branch}; git commit -qm Squashed`);
  expect(await project.clean()).toEqual(REMOVED);
});

test("work in a submodule reaches the user's checkout of it, and overwrites nothing there", async () => {
  const project = await WorktreeProject.afterRun(['echo "v = 2" > lib/v.lua'], {
    prepare(each) {
      each.addSubmodule('lib');
      each.git('-C', 'lib', 'switch', '-q', '--detach');
    },
  });
  project.write({ 'lib/v.lua': 'mine' });
  await expect(project.merge()).rejects.toThrow('not committed: lib/v.lua.');
  project.git('-C', 'lib', 'checkout', 'v.lua');

  project.git('merge', '-q', project.worktree().branch);
  expect(await project.clean()).toMatchObject([{ kind: 'kept', reason: expect.stringMatching(/commits in .*lib/) }]);
  expect(await project.merge()).toMatchObject({ innerRepositories: ['lib'] });
  expect(await project.clean()).toEqual(REMOVED);
  expect(project.read('lib/v.lua')).toBe('v = 2\n');
  expect(project.git('status', '--porcelain')).toBe('');
  expect(project.git('-C', 'lib', 'for-each-ref', '--contains', 'HEAD')).toContain('refs/heads/agy-runner/');
});

test('work in a repository that the agent made reaches the checkout', async () => {
  const project = await WorktreeProject.afterRun(['git init -q app; echo "app = 1" > app/main.lua']);
  await project.merge();
  expect(await project.clean()).toEqual(REMOVED);
  expect(project.read('app/main.lua')).toBe('app = 1\n');
});
