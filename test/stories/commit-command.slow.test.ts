import { describe, expect, test } from 'vitest';
import { describeKillAtEach } from '../rig/kill-at-each.ts';
import { testCommand } from '../rig/lanes.ts';
import { playing } from '../rig/playing.ts';

const plays = { 1: 'echo "n = 1" > n.lua', 2: 'echo "n = 2" > n.lua' };

async function afterRun(contents) {
  const project = playing({ plays, ...contents });
  await project.exits(0);
  return project;
}

function expectCommits(project) {
  expect(project.git('log', '--format=%s')).toBe('2. Add two\n1. Add one\nStart');
  expect(project.git('show', 'HEAD~1:n.lua', 'HEAD~1:tasks.md')).toBe('n = 1\n- [x] 1. Add one\n- [ ] 2. Add two');
  expect(project.git('show', 'HEAD:n.lua')).toBe('n = 2');
}

describe.concurrent('commit', () => {
  test("makes one commit for each task from what passed, and leaves the user's edits uncommitted", async () => {
    const project = await afterRun();
    project.write({ 'n.lua': 'mine', 'staged.lua': 'mine' });
    project.git('add', 'staged.lua');
    await project.exits(0, 'commit');
    expectCommits(project);
    expect([project.read('n.lua'), project.git('status', '--porcelain')]).toEqual(['mine', ' M n.lua\nA  staged.lua']);
    expect((await project.exits(1, 'commit')).stderr).toContain('committed its tasks already');
  });

  test("makes no commit that passed only with a file of the user's that it would lack", async () => {
    const project = playing({ plays, settings: testCommand('test -f mine.lua || ! test -f n.lua') });
    project.write({ 'mine.lua': 'mine' });
    await project.exits(0);
    expect((await project.exits(1, 'commit')).stderr).toMatch(/Nothing was committed.*mine\.lua/);
    project.shell('git add mine.lua; git commit -qm Mine');
    await project.exits(0, 'commit');
    expect(project.git('status', '--porcelain')).toBe('');
  });
});

describeKillAtEach('commit, killed', {
  prepare: afterRun,
  args: ['commit'],
  isOfInterest: () => true,
  moreThan: 1,
  async finish(project) {
    await project.run('commit');
    expectCommits(project);
    expect(project.git('status', '--porcelain')).toBe('');
  },
});
