import { spawn } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { platform } from '../../src/adapters/process/platform.ts';
import { until } from '../rig/files.ts';
import { adds, blocks, go, isAlive, MODES, Project, working } from '../rig/project.ts';

// Each ignores the polite signals. One leaves the session, and one drops its environment and is orphaned.
const STRAYS = {
  '../stray': '#!/bin/sh\ntrap "" TERM HUP INT\necho $$ >> ../pids\nexec sleep 300\n',
  '../strays': `#!/bin/sh
../stray &
node -e "require('child_process').spawn('../stray', { detached: true, stdio: 'ignore' }).unref()"
(env -i PATH="$PATH" ../stray &)
until [ "$(cat ../pids 2>/dev/null | wc -l)" -ge 3 ]; do sleep 0.05; done
`,
};
const pids = (project) => project.read('../pids').trim().split('\n').map(Number);
const living = async (project) => (await Promise.all(pids(project).map(isAlive))).filter(Boolean).length;
const custom = (script, more = {}) => ({
  files: { ...STRAYS, '../agent': `#!/bin/sh\n${script}\n` },
  settings: { terminal: { agent: 'custom', agentCommand: '../agent' }, ...more },
});
const STAYS = '../strays; touch ../working; exec sleep 300';

describe.concurrent('the process tree', () => {
  test.each(MODES)('of an agent is dead before the checks start, in %s mode', async (_, mode) => {
    const anyAlive = 'for pid in $(cat ../pids); do grep -sq "^State:.[RS]" /proc/$pid/status && exit 1; done; true';
    const stray = { run: '../stray >/dev/null 2>&1 & until [ -s ../pids ]; do sleep 0.05; done' };
    const project = new Project({ files: STRAYS, rules: [adds('one', { steps: [...adds('one').steps, stray] })] });
    await project.exits(0, mode, '--test', anyAlive);
    expect([pids(project).length, await living(project)]).toEqual([1, 0]);
  });

  test('that holds the output pipe does not hold up the run, and a check is owned too', async () => {
    const project = new Project(custom('cat >/dev/null; ../strays; echo x > one.lua; echo TASK_COMPLETED'));
    await project.exits(
      0,
      '--test',
      'test -f one.lua || exit 0; ../stray & until [ "$(wc -l < ../pids)" -ge 4 ]; do sleep 0.05; done',
    );
    expect([pids(project).length, await living(project)]).toEqual([4, 0]);
  });

  test('is gone after Ctrl+C, and a bystander is not touched', async () => {
    const project = new Project(custom(STAYS));
    const bystander = spawn('sleep', ['300'], { env: project.env });
    const { child, done } = project.start();
    await working(project);
    child.kill('SIGINT');
    expect([(await done).code, await living(project), await isAlive(bystander.pid)]).toEqual([130, 0, true]);
    bystander.kill();
  });

  test('is ended by the watchdog when the runner is killed', async () => {
    const project = new Project(custom(STAYS));
    const { child } = project.start();
    await working(project);
    child.kill('SIGKILL');
    await project.watchdogDone();
    expect(await living(project)).toBe(0);
  });

  test('is ended by the next start when the watchdog is killed too', async () => {
    const project = new Project(
      custom(`if [ -f ../working ]; then echo x > one.lua; echo TASK_COMPLETED; else ${STAYS}; fi`),
    );
    const { child, done } = project.start();
    await working(project);
    const children = (await platform.processes()).filter(({ parent }) => parent === child.pid);
    process.kill(children.sort((one, other) => one.started - other.started || one.pid - other.pid)[0].pid, 'SIGKILL');
    child.kill('SIGKILL');
    await done;
    expect(await living(project)).toBe(3);
    await project.exits(0);
    expect(await living(project)).toBe(0);
  });

  test.each([
    ['agy', { rules: [adds('one', { lingers: true })] }],
    ['a plain-text agent', custom('echo x > one.lua; echo TASK_COMPLETED; exec sleep 300')],
  ])('of %s that answers and never exits is ended, and the work is verified', async (_, setup) => {
    const project = new Project(setup);
    await project.exits(0, '--one-shot');
    expect(project.marks()).toBe('x');
  });
});

test('a second run names the first and exits 1, even while the first is suspended', async () => {
  const project = new Project({ rules: [blocks('one')] });
  const { child, done } = project.start(['--one-shot']);
  await working(project);
  child.kill('SIGSTOP');
  const { stderr } = await project.exits(1, '--one-shot').finally(() => child.kill('SIGCONT'));
  expect(stderr).toContain(`pid ${child.pid}, run ${project.runs()[0]}`);
  go(project);
  expect((await done).code).toBe(0);
});

test('a lock whose pid now belongs to another process is taken over, and that process is left alone', async () => {
  const other = spawn('sleep', ['300']);
  const identity = { pid: other.pid, started: 1 };
  const owner = {
    ...identity,
    boot: platform.bootId(),
    launch: 'dead',
    runId: 'x',
    crashNote: null,
    known: [identity],
    leaders: [identity],
  };
  const project = new Project({
    rules: [adds('one')],
    files: { '.antigravity/locks/dead.json': JSON.stringify(owner) },
  });
  await project.exits(0, '--one-shot');
  expect([await isAlive(other.pid), readdirSync(project.path('.antigravity/locks'))]).toEqual([true, []]);
  other.kill();
});

test('of runs that start together, exactly one works', async () => {
  const project = new Project({ rules: [blocks('one')] });
  const codes = [];
  const runs = [1, 2, 3].map(() => project.run('--one-shot').then(({ code }) => codes.push(code)));
  await until(() => codes.length === 2);
  go(project);
  await Promise.all(runs);
  expect([codes, project.sessions().length]).toEqual([[1, 1, 0], 1]);
});
