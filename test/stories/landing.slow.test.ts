import { describe, expect, test } from 'vitest';
import { attached } from '../rig/background.ts';
import { CALCULATOR, DIRECT, header, testOf } from '../rig/calculator.ts';
import { describeKillAtEach } from '../rig/kill-at-each.ts';
import { killWhileLanding, landingOf, morningAfter } from '../rig/morning.ts';
import { playing } from '../rig/playing.ts';

const CLEAN = { marks: 'x', uncommitted: '', markers: '', worktrees: 2 };
const CODE = ['define one', 'define sum', 'use sum'];
/** The writes of a launch, a session and a trial have their own stories. */
const among =
  (...names) =>
  (points, index) =>
    names.some((name) => points[index].startsWith(name));

describe.concurrent('a base branch that has moved', () => {
  test.each([
    { conflicts: [], said: 'main has moved by 1 commit. The work still merges' },
    { conflicts: ['one.lua'], said: 'the work conflicts with it in one.lua' },
  ])('status says that $said', async ({ conflicts, said }) => {
    const project = await morningAfter({ conflicts: conflicts.length > 0 });
    expect((await project.status()).base).toEqual({ branch: 'main', commitsAhead: 1, conflicts, failure: null });
    expect((await project.exits(0, 'status')).stdout.replace(/\s+/g, ' ')).toContain(said);
    if (conflicts.length === 0) return;
    await project.exits(1, 'merge');
    expect(project.report()).toContain('has moved by 1 commit');
  });

  test('the dashboard sees a conflict arise, offers an update in place of the merge, and then the merge', async () => {
    const project = playing({
      tasks: '- [ ] 1. Add one\n',
      plays: { 1: 'echo one > one.lua', update: 'echo both > one.lua' },
    });
    await project.exits(0, '--worktree');
    const terminal = await attached(project, 'm merge');
    project.write({ 'one.lua': 'mine\n' });
    project.commitAll();
    await terminal.shows(/Not ready: the work does not fit main[\s\S]*U update/);
    expect(terminal.text()).not.toContain('m merge');
    terminal.type('m');
    await terminal.shows('conflicts with main in one.lua, which U');
    terminal.type('nUy');
    await terminal.shows('m merge');
    terminal.type('3]');
    await terminal.shows(/Bring in[\s\S]*\+both|\+both[\s\S]*Bring in/);
    terminal.type('my');
    expect([await terminal.exit, project.read('one.lua')]).toEqual([0, 'both\n']);
    const { stdout } = await project.exits(0, 'status', '--events', '100');
    expect(stdout).toContain('The agent has to resolve a conflict in one.lua');
    expect(stdout).not.toContain('✗');
    expect(stdout).toContain('! The run is not in the sandbox. "agy-runner report" says why.\n');
    expect(project.report()).toContain('so the agent can change any file that you can');
  });

  test('a halted update can be retried but not accepted, stays out of the diff, and can be made by hand', async () => {
    const plays = { 1: 'echo one > one.lua', update: 'echo "TASK_FAILED: no"; exit' };
    const project = playing({ tasks: '- [ ] 1. Add one\n', plays });
    await project.exits(0, '--worktree');
    project.write({ 'one.lua': 'mine\n' });
    project.commitAll();
    await project.exits(2, 'update');
    const terminal = await attached(project, /does not fit main as that is now[\s\S]*r retry/);
    expect(terminal.text()).not.toMatch(/a accept|U update|m merge/);
    const { stdout, stderr } = await project.exits(0, 'diff');
    expect([stdout.match(/^\+[^+].*/gm), stderr]).toEqual([['+one'], expect.stringContaining('update is left out')]);

    const { path } = project.events('run.started')[0].worktree;
    expect((await project.exits(0, 'rollback', '--yes')).stdout).toContain(`merge main in ${path}, commit`);
    project.shell('git merge -q main || echo both > one.lua; git commit -qam Merged', path);
    await terminal.shows('m merge');
    expect((await project.status()).base).toMatchObject({ conflicts: [], failure: null });
    await project.exits(0, 'merge');
    expect((await project.exits(0, 'status')).stdout).toMatch(/^Its work is merged\.$/m);
  });

  test('after a merge that is refused, the dashboard is back and says why', async () => {
    const project = playing({ tasks: '- [ ] 1. Add one\n', plays: { 1: 'echo one > one.lua' } });
    await project.exits(0, '--worktree');
    project.write({ 'one.lua': 'mine\n' });
    const terminal = await attached(project, 'm merge');
    terminal.type('my');
    await terminal.shows(/Nothing was merged, because it would overwrite[\s\S]*press\s+m\.[\s\S]*m merge/);
    const other = await attached(project, 'm merge');
    other.type('my');
    await other.shows(/Nothing was merged[\s\S]*m merge/);
    other.type('q');
    expect(await other.exit).toBe(1);
    await other.shows('agy-runner: Nothing was merged');

    project.shell('rm one.lua');
    terminal.type('my');
    expect([await terminal.exit, project.read('one.lua')]).toEqual([0, 'one\n']);
    await terminal.shows('Fast-forwarded');
    expect(terminal.text()).not.toContain('Nothing was merged');
  });

  test.each([
    { attributes: '', end: '\n' },
    { attributes: '*.lua text eol=crlf\n', end: '\r\n' },
  ])(
    "the diff and its total hold none of the base branch's lines after a conflict, with $end",
    async ({ attributes, end }) => {
      const writes = (name, ...lines) => `printf '${lines.join(end) + end}' > ${name}.lua`;
      const plays = { 1: writes('two', 'two'), 2: writes('one', 'one'), update: writes('one', 'mine', 'one') };
      const project = playing({ plays, files: { '.gitattributes': attributes } });
      await project.exits(0, '--worktree');
      project.write({ 'one.lua': `mine${end}`, 'other.lua': `other${end}` });
      project.commitAll();
      expect((await project.exits(0, 'update')).stdout).toContain('2 files changed, +2 -0.');
      const { stdout } = await project.exits(0, 'diff');
      expect(stdout.match(/^[+-]\w+/gm).sort()).toEqual(['+one', '+two']);
      project.write({ '../run.patch': stdout });
      project.git('apply', '../run.patch');
      expect(project.read('one.lua')).toBe(`mine${end}one${end}`);
      const ofUpdate = await project.exits(0, 'diff', '--task', 'update');
      expect(ofUpdate.stdout).toMatch(/^-<{7}/m);
      expect(ofUpdate.stdout).not.toContain('two');
    },
  );

  test('a checker that is not installed is named once by the run and once by merge', async () => {
    const files = {
      ...CALCULATOR,
      'package.json': '{"type":"module","scripts":{"test":"node --test","typecheck":"no-such-program"}}',
    };
    const project = playing({
      tasks: '- [ ] 1. Add one\n',
      files,
      plays: { 1: 'echo one > one.lua' },
      settings: { build: { commands: null } },
    });
    const { stdout } = await project.exits(0, '--worktree');
    expect(stdout.match(/typecheck.*(exited|could not find).*/g)).toEqual([expect.stringContaining('before any work')]);
    project.write({ 'two.lua': 'two\n' });
    project.commitAll();
    expect((await project.exits(0, 'merge')).stdout.match(/.*typecheck.*/g)).toEqual([
      'The check "typecheck" did not run, because its program is not installed.',
    ]);
  });

  test('merge says why a check that it shows as failed did not stop it', async () => {
    const project = playing({
      tasks: '- [ ] 1. Add one\n',
      files: CALCULATOR,
      plays: { 1: 'echo one > one.lua' },
      settings: DIRECT,
    });
    await project.exits(0, '--worktree');
    project.write({ 'test/red.test.js': header() + testOf('is red', 'assert.fail()') });
    project.commitAll();
    expect((await project.exits(0, 'merge')).stdout).toContain('Nothing new fails in test');
  });

  test.each([
    { comments: 'Return a number.', subject: 'Return a number' },
    { comments: 'Return a number.\nAnd name it well.', subject: 'Deal with review comments in part2.lua' },
  ])('the commit of a review is called "$subject" if the agent proposes no subject', async ({ comments, subject }) => {
    const project = playing({ tasks: '- [ ] 1. Add one\n' });
    await project.exits(0, '--commit');
    await project.exits(0, 'revise', comments);
    expect(project.git('log', '-1', '--format=%s')).toBe(subject);
  });

  test.each([
    { where: "the user's checkout", folder: '"$HOME/project"', flags: ['noChecks'] },
    { where: "the run's worktree", folder: '.', flags: ['movedRefs', 'noChecks'] },
  ])('a stash that is made in $where during a session gives the flags $flags', async ({ folder, flags }) => {
    const stashes = `(cd ${folder}; echo x > other.lua; PATH=\${PATH#*:} git stash -qu -m Mine)`;
    const project = playing({ tasks: '- [ ] 1. Add one\n', plays: { 1: `${stashes}; echo one > one.lua` } });
    await project.exits(0, '--worktree');
    expect([project.git('stash', 'list'), project.flags()]).toEqual([expect.stringContaining('Mine'), flags]);
  });

  test('update, revise and merge survive kills at points that a seed chooses', async () => {
    const { kills, faults } = await killWhileLanding(1, 4);
    expect([faults, kills.length > 3]).toEqual([[], true]);
  });
});

describeKillAtEach('update, killed', {
  prepare: () => morningAfter({ conflicts: true }),
  args: ['update'],
  isOfInterest: among('commit.measured', 'update.', 'task.', 'attempt.failed', 'attempt.checked'),
  async finish(project) {
    await project.exits(0, 'update');
    await project.exits(0, 'merge');
    const history = ['1. Add one', expect.stringMatching(/^Merge/), 'Mine', 'Start'];
    expect(landingOf(project)).toEqual({ ...CLEAN, code: CODE, history });
    expect(project.turns()).toBe('1 update');
  },
});

describeKillAtEach('merge on a moved base, killed', {
  prepare: () => morningAfter({ conflicts: false }),
  args: ['merge'],
  isOfInterest: among('trial.', 'commit.measured', 'tasks.md', 'run.merged'),
  async finish(project) {
    await project.exits(0, 'merge');
    const history = ['1. Add one', "Merge branch 'BRANCH'", 'Mine', 'Start'];
    expect(landingOf(project)).toEqual({ ...CLEAN, code: CODE, history });
  },
});

describeKillAtEach('revise, killed', {
  prepare: () => morningAfter({ conflicts: false }),
  args: ['revise', 'Define two.'],
  isOfInterest: (points, index) => index <= points.indexOf('run.launched'),
  async finish(project) {
    await project.exits(0, 'revise', 'Define two.');
    await project.exits(0, 'merge');
    expect(landingOf(project)).toMatchObject({ ...CLEAN, marks: 'xx', code: [...CODE, 'define two'].sort() });
    expect(project.turns()).toBe('1 2');
  },
});
