import { expect, test } from 'vitest';
import { adds, Project } from '../rig/project.ts';

const WORKTREE = ['--worktree', '--one-shot'];

test('merge says what to type when it cannot land the work, and --force cleans all the same', async () => {
  const project = new Project({ git: true, rules: [adds('one')] });
  await project.exits(0, ...WORKTREE);
  project.write({ 'one.lua': 'mine' });
  expect((await project.exits(1, 'merge')).stderr).toMatch(/not committed: one\.lua\..*type: agy-runner merge/);
  expect(project.marks()).toBe(' ');
  expect(project.read('one.lua')).toBe('mine');
  expect(project.git('status', '--porcelain')).toBe('?? one.lua');
  project.commitAll('Mine');
  expect((await project.exits(1, 'merge')).stderr).toContain('type: agy-runner update');
  await project.exits(0, 'clean', '--force');
  expect(project.git('worktree', 'list').split('\n')).toHaveLength(1);
});

test('a repository with no commit has nothing to branch from', async () => {
  const project = new Project({});
  project.git('init', '-q');
  expect((await project.exits(1, ...WORKTREE)).stderr).toContain('needs a commit');
});
