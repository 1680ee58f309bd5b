import { describe, expect, test } from 'vitest';
import { playing } from '../rig/playing.ts';
import { Terminal } from '../rig/terminal.ts';

const GIVES_UP = 'echo "I cannot tell."; echo "TASK_FAILED: no"; exit';

/** An update that has halted on conflicts in `one.lua` and `logo.bin`. The agent would resolve them in its next session. */
async function halted({ plays, settings } = {}) {
  const project = playing({
    tasks: '- [ ] 1. Add one\n',
    plays: {
      1: "echo one > one.lua; printf 'a\\0' > logo.bin",
      'update.1': GIVES_UP,
      update: 'echo agent > one.lua',
      ...plays,
    },
    settings: { retry: { maxRetries: 0 }, ...settings },
  });
  await project.exits(0, '--worktree');
  project.write({ 'one.lua': 'mine\n', 'logo.bin': 'b\0' });
  project.commitAll();
  await project.exits(2, 'update');
  const { path } = project.events('run.started')[0].worktree;
  return Object.assign(project, { edit: (command) => project.shell(command, path) });
}

const MENDS = "echo both > one.lua; printf 'c\\0' > logo.bin";

describe.concurrent('the files of a halted update are edited by hand', () => {
  test.each([
    { how: 'as they are', next: 'true' },
    { how: 'staged', next: 'git add -A' },
    { how: 'committed', next: 'git add -A; git commit -qm Resolved' },
  ])('they land $how, with no session', async ({ next }) => {
    const project = await halted();
    project.edit(`${MENDS}; echo more > more.lua; ${next}`);
    await project.exits(0, 'update');
    await project.exits(0, 'merge');
    expect([project.turns(), project.read('one.lua'), project.read('more.lua')]).toEqual([
      '1 update',
      'both\n',
      'more\n',
    ]);
    expect(project.git('status', '--porcelain')).toBe('');
    expect(project.git('log')).not.toContain('I cannot tell');
    expect(project.git('log')).toContain('The conflicts in logo.bin, one.lua were resolved by hand.');
    expect((await project.exits(0, 'status')).stdout).toMatch(/^Its work is merged\.$/m);
  });

  test.each([
    { what: 'a marker is left', edit: "printf 'c\\0' > logo.bin", told: 'one.lua (<<<<<<<' },
    { what: 'a conflict without markers is passed over', edit: 'echo both > one.lua', told: 'left in logo.bin' },
  ])('the agent gets them if $what, and no attempt is spent', async ({ edit, told }) => {
    const project = await halted();
    project.edit(edit);
    await project.exits(0, 'update');
    expect([project.turns(), project.prompt('update.2')]).toEqual(['1 update update', expect.stringContaining(told)]);
  });

  test('the agent gets them if there is a hint too', async () => {
    const project = await halted();
    project.edit(MENDS);
    await project.exits(0, 'hint', 'Keep the logo.');
    await project.exits(0, 'update');
    expect(project.prompt('update.2')).toContain('Keep the logo.');
  });

  test("an edit does not carry the agent's work past a gate", async () => {
    const leaks = `${MENDS}; echo 'key = "ghp_${'a1B2c3D4e5F6'.repeat(3)}"' > key.lua`;
    const project = await halted({ plays: { 'update.1': leaks, update: GIVES_UP } });
    project.edit('echo edited > one.lua');
    await project.exits(2, 'update');
    const kinds = project.events('attempt.failed').map(({ failure }) => failure.kind);
    expect(kinds).toEqual(['MergeConflict', 'RiskGate', 'RiskGate', 'AgentReportedFailure']);
    expect((await project.exits(0, 'status')).stdout.match(/^\w+(?= {2})/gm)).toEqual([
      'Attempt',
      'git',
      '1',
      'yours',
      '2',
    ]);
  });

  test('the halt shows what the checks made of them, and a cause that lies outside the files can be mended', async () => {
    const command = 'if test -f "$HOME/broken"; then echo "The tool is broken."; exit 1; fi';
    const settings = { build: { commands: [{ name: 'build', command }] } };
    const project = await halted({ plays: { update: GIVES_UP }, settings });
    project.edit(`${MENDS}; touch "$HOME/broken"`);
    const { stdout } = await project.exits(2, 'update');
    for (const text of [stdout, project.report()]) expect(text).toMatch(/of attempt "yours"[\s\S]*The tool is broken/);
    expect(stdout).toMatch(/As you left the files: build exited 1.*\nAfter that: the agent gave up/);
    project.edit('rm "$HOME/broken"');
    await project.exits(0, 'update');
    expect(project.turns()).toBe('1 update update');
  });

  test("the agent's resolution stays the agent's if only a check was mended", async () => {
    const settings = { build: { commands: [{ name: 'build', command: 'test ! -f "$HOME/broken"' }] } };
    const project = await halted({ plays: { 'update.1': `${MENDS}; touch "$HOME/broken"` }, settings });
    project.edit('rm "$HOME/broken"');
    await project.exits(0, 'update');
    expect(project.turns()).toBe('1 update');
    expect(project.git('log', '--all')).toContain('were resolved by the agent.');
  });

  test('what the agent gave up on is not judged unless it has been edited', async () => {
    const project = await halted({ plays: { 'update.1': `${MENDS}; ${GIVES_UP}` } });
    await project.exits(0, 'update');
    expect(project.turns()).toBe('1 update update');
  });

  test('the dashboard that started the run stays open for the merge', async () => {
    const project = await halted({ plays: { update: GIVES_UP } });
    const terminal = new Terminal(project, [], { cols: 100, rows: 30 });
    await terminal.shows('r retry');
    project.edit(MENDS);
    terminal.type('r');
    await terminal.shows('m merge');
    terminal.type('my');
    expect([await terminal.exit, project.read('one.lua')]).toEqual([0, 'both\n']);
  });

  test('they are reviewed if the run has reviews', async () => {
    const approves = 'echo REVIEW_APPROVED; exit';
    const project = await halted({
      plays: { '1.2': approves, 'update.2': approves },
      settings: { phases: { review: true } },
    });
    project.edit(MENDS);
    await project.exits(0, 'update');
    expect(project.read('../roles')).toMatch(/update resolve\nupdate review\n$/);
  });
});
