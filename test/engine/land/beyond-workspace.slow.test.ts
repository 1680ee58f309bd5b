import { expect, test } from 'vitest';
import { InProcessProject } from '../../rig/in-process.ts';
import { branchOf, independent, testCommand } from '../../rig/lanes.ts';
import { shellProject, WORK } from '../../rig/shell-project.ts';
import { WorktreeProject } from '../../rig/worktree-project.ts';

/** The workspace is `app`, and its check reads `lib` beside it. */
function inSubfolder(run, { reply, tasks = independent('one') } = {}) {
  const project = new InProcessProject({
    folder: 'repository/app',
    tasks,
    rules: [{ steps: [{ run }], reply }],
    files: { '../lib/a.lua': 'a = 1\n', 'main.lua': 'm = 1\n' },
    settings: testCommand('! grep -q broken ../lib/a.lua'),
  });
  project.shell('git init -q; git add -A; git commit -qm Start', project.path('..'));
  return project;
}

const BOTH = `echo 'b = 2' >> ../lib/a.lua; ${WORK}`;

test.each([['--commit'], ['--worktree'], ['--jobs=2']])(
  '%s: a change outside a subfolder workspace is in the commit of its task',
  async (flag) => {
    const project = inSubfolder(BOTH);
    await project.exits(0, flag);
    const [{ commit }] = project.events('task.completed');
    const files = project.git('show', '--format=', '--name-only', commit).split('\n');
    expect(files).toEqual(['app/one.lua', 'app/tasks.md', 'lib/a.lua']);
    expect(project.git('status', '--porcelain')).toBe('');
  },
);

test('on a lane, the checks see a change outside the workspace', async () => {
  const project = inSubfolder(`echo 'broken = 1' >> ../lib/a.lua; ${WORK}`);
  await project.exits(2, '--jobs=2');
  expect(branchOf(project).commits()).toEqual([]);
});

test('rollback takes back a change outside the workspace, and leaves what the user had changed there', async () => {
  const project = inSubfolder(BOTH, { reply: 'TASK_FAILED: no' });
  project.write({ '../lib/mine.lua': 'mine = 1\n' });
  await project.exits(2);
  expect((await project.rollback()).paths).toContain('../lib/a.lua');
  expect([project.read('../lib/a.lua'), project.exists('../lib/mine.lua')]).toEqual(['a = 1\n', true]);
});

test("the user's uncommitted change outside the workspace stays out of the commit", async () => {
  const project = inSubfolder(WORK);
  project.write({ '../lib/a.lua': 'mine = 1\n' });
  await project.exits(0, '--commit');
  expect(project.git('status', '--porcelain')).toBe(' M lib/a.lua');
});

const OPENS_WORKTREE = 'git worktree add -q .claude/worktrees/helper';

test('a worktree that the agent opens inside the project is not work, whatever it writes there', async () => {
  const project = shellProject(`${OPENS_WORKTREE}; cd .claude/worktrees/helper; ${WORK}`);
  const { all } = await project.exits(2, '--allow', 'git');
  expect([project.halt().kind, all]).toEqual(['NoChanges', expect.stringContaining('.claude/worktrees/helper')]);
});

test('beside real work, such a worktree stays out of the commit', async () => {
  const project = shellProject(`${OPENS_WORKTREE}; ${WORK}`);
  await project.exits(0, '--commit', '--allow', 'git');
  expect(project.git('show', '--format=', '--name-only')).toBe('one.lua\ntasks.md');
});

test.each([
  ['"$HOME"', ['outsideLink']],
  ['../beside', ['outsideLink']],
  ['one.lua', []],
])('a new link to %s gets the flags %j', async (target, flags) => {
  const project = shellProject(`ln -s ${target} link; ${WORK}`);
  await project.exits(0, '--worktree');
  expect(project.flags()).toEqual([...flags, 'noChecks']);
});

test.each([['--worktree'], ['--jobs=2']])("%s: a session that writes in the user's checkout is named", async (flag) => {
  const strays = 'echo "stray = 1" > "$HOME/project/stray.lua"';
  expect((await shellProject(strays).exits(2, flag)).all).toContain("stray.lua changed in the user's own checkout");
  const project = shellProject(`${strays}; ${WORK}`);
  await project.exits(0, flag);
  expect(project.notices()).toContain('stray.lua');
});

test.each([
  ['tracks', ''],
  ['ignores', 'tasks.md\n'],
])('merging an undo opens the box in a checklist that git %s', async (_, rules) => {
  const project = await WorktreeProject.afterRun([WORK, 'true'], { files: { '.gitignore': rules }, exitCode: 2 });
  await project.merge();
  expect([project.marks()[0], project.exists('one.lua')]).toEqual(['x', true]);
  await project.undo(project.events('task.completed')[0].task);
  await project.merge();
  expect([project.marks()[0], project.exists('one.lua')]).toEqual([' ', false]);
});
