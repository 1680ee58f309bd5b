import { expect, test } from 'vitest';
import { WorktreeProject } from '../../rig/worktree-project.ts';

const ONE = 'echo "one = 1" > one.lua';
const REMOVED = [expect.objectContaining({ kind: 'removed' })];

test('merge brings the verified commit, and only that, wherever the branch has been moved', async () => {
  const project = await WorktreeProject.afterRun([ONE]);
  project.inWorktree('git reset -q --hard HEAD~1; echo x > unchecked.lua; git add -A; git commit -qm Unchecked');
  expect(await project.merge()).toMatchObject({ how: 'fastForward', commitsLeft: 1 });
  expect(project.exists('one.lua')).toBe(true);
  expect(project.exists('unchecked.lua')).toBe(false);
  expect(project.marks()).toBe('x');
  expect(await project.clean()).toMatchObject([{ kind: 'kept', reason: expect.stringContaining('commits on agy-') }]);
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
