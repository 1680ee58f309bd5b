import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { savedFolders } from '../../../src/adapters/store/user-files.ts';
import { WorktreeProject } from '../../rig/worktree-project.ts';

const ONE = 'echo "one = 1" > one.lua';
const FAST = '--no-build-validation';
const REMOVED = [expect.objectContaining({ kind: 'removed' })];

async function mergedProject(contents) {
  const project = await WorktreeProject.afterRun([ONE], contents);
  await project.merge();
  return project;
}

test('when git fails, clean removes nothing', async () => {
  const project = await mergedProject();
  project.inWorktree('echo damaged > "$(git rev-parse --git-path index)"');
  expect(await project.clean()).toMatchObject([{ kind: 'failed', problem: expect.stringContaining('index') }]);
  expect(existsSync(project.worktree().path)).toBe(true);
});

test('ignored build output is saved, and saved copies go only by force or by age', async () => {
  const project = await mergedProject({ files: { '.gitignore': 'dist/\n' } });
  project.inWorktree('mkdir dist; echo built > dist/main.js');
  const [{ savedAt }] = await project.clean({ olderThanDays: 0 });
  expect(readFileSync(join(savedAt, 'dist/main.js'), 'utf8')).toBe('built\n');

  project.write({
    '.antigravity/saved/mine/notes.md': 'mine',
    '.antigravity/saved/2020-01-01T000000Z-merge-abcdef/a': '',
  });
  expect(await project.clean()).toEqual([]);
  expect(await project.clean({ olderThanDays: 1 })).toMatchObject([{ path: expect.stringContaining('2020-01-01') }]);
  await project.clean({ force: true, dryRun: true });
  expect(savedFolders(project.path('.antigravity'))).toHaveLength(1);
  await project.clean({ force: true });
  expect(readdirSync(project.path('.antigravity/saved'))).toEqual(['mine']);
});

test("clean leaves the user's own folders in a state folder that they share", async () => {
  const mine = { 'var/snapshots/monday.sql': 'mine', 'var/runs/first/log': 'mine', 'var/saved/game': 'mine' };
  const settings = { checkpoint: { directory: 'var' } };
  const project = new WorktreeProject({ files: mine, settings, rules: [{ steps: [{ run: ONE }] }] });
  await project.exits(0, FAST);
  expect(await project.clean({ force: true })).toEqual(REMOVED);
  for (const name of Object.keys(mine)) expect(project.read(name)).toBe('mine');
  expect(project.exists('var/agy-runner-snapshots')).toBe(false);
});

test('a run that stopped is no longer kept once a later one has finished its checklist', async () => {
  const rules = [1, 2].map((part) => ({ times: 1, steps: [{ write: { [`${part}.lua`]: 'x = 1' } }] }));
  const project = new WorktreeProject({ tasks: '- [ ] Add one\n- [ ] Add two\n', rules });
  await project.run(FAST, '--max-tasks', '1');
  project.settings({ checkpoint: { enabled: false } });
  await project.exits(0, FAST);
  expect(await project.clean()).toEqual([...REMOVED, ...REMOVED]);
});

test('a worktree that was deleted with its branch is made again from the last verified commit', async () => {
  const project = await WorktreeProject.afterRun([ONE, 'true'], { exitCode: 2 });
  const { path, branch } = project.worktree();
  project.shell(`git worktree remove --force '${path}'; git branch -qD ${branch}`);
  project.script([{ steps: [{ run: 'echo "two = 2" > two.lua' }] }]);
  await project.exits(0, FAST, '--retry-failed');
  await project.merge();
  expect(project.marks()).toBe('xx');
  expect(project.git('ls-files', '*.lua')).toBe('one.lua\ntwo.lua');
});
