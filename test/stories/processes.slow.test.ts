import { spawn } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { platform } from '../../src/adapters/process/platform.ts';
import { withCustomAgent } from '../rig/agent-session.ts';
import { linesOf, until } from '../rig/files.ts';
import { adds, blocks, go, isAlive, MODES, Project, working } from '../rig/project.ts';
import { livingStrays, STAYS, STRAYS, strays, withStrays } from '../rig/strays.ts';

// Each ignores the polite signals. One leaves the session, and one drops its environment and is orphaned.
const WORKS = 'echo x > one.lua; echo TASK_COMPLETED';

function watchdogPid(project) {
  const lines = linesOf(join(project.runFolder(), 'run.log')).map((line) => JSON.parse(line));
  return lines.find(({ msg }) => msg === 'watchdog').child;
}

describe.concurrent('the process tree', () => {
  test.each(MODES)('of an agent is dead before the checks start, in %s mode', async (_, mode) => {
    const noneAlive = 'for pid in $(cat ../pids); do grep -sq "^State:.[RS]" /proc/$pid/status && exit 1; done; true';
    const stray = { run: '../stray >/dev/null 2>&1 & until [ -s ../pids ]; do sleep 0.05; done' };
    const project = new Project({ files: STRAYS, rules: [adds('one', { steps: [...adds('one').steps, stray] })] });
    await project.exits(0, mode, '--test', noneAlive);
    expect(strays(project)).toHaveLength(1);
    expect(await livingStrays(project)).toEqual([]);
  });

  test('that holds the output pipe does not hold up the run, and a check is owned too', async () => {
    const project = withStrays(`cat >/dev/null; ../strays; ${WORKS}`);
    const check = 'test -f one.lua || exit 0; ../stray & until [ "$(wc -l < ../pids)" -ge 4 ]; do sleep 0.05; done';
    await project.exits(0, '--test', check);
    expect(strays(project)).toHaveLength(4);
    expect(await livingStrays(project)).toEqual([]);
  });

  test('is ended by the next start when the watchdog is killed too', async () => {
    const project = withStrays(`if [ -f ../working ]; then ${WORKS}; else ${STAYS}; fi`);
    const { child, done } = project.start();
    await working(project);
    process.kill(watchdogPid(project), 'SIGKILL');
    child.kill('SIGKILL');
    await done;
    expect(await livingStrays(project)).toHaveLength(3);
    await project.exits(0);
    expect(await livingStrays(project)).toEqual([]);
  });
});

test('a lock whose pid now belongs to another process is taken over, and that process is left alone', async () => {
  const other = spawn('sleep', ['300']);
  onTestFinished(() => other.kill());
  const launch = '0123456789ab';
  const earlierHolder = { pid: other.pid, started: 1 };
  const owner = {
    ...earlierHolder,
    boot: platform.bootId(),
    launch,
    runId: 'x',
    crashNote: null,
    known: [earlierHolder],
    leaders: [earlierHolder],
  };
  const project = withCustomAgent(WORKS, { files: { [`.antigravity/locks/${launch}.json`]: JSON.stringify(owner) } });
  await project.exits(0);
  const locks = readdirSync(project.path('.antigravity/locks')).filter((name) => name.endsWith('.json'));
  expect(locks).toEqual([]);
  expect(await isAlive(other.pid)).toBe(true);
});

test('of runs that start together, exactly one works', async () => {
  const project = new Project({ rules: [blocks('one')] });
  const codes = [];
  const runs = [1, 2, 3].map(() => project.run('--one-shot').then(({ code }) => codes.push(code)));
  await until(() => codes.length === 2);
  go(project);
  await Promise.all(runs);
  expect(codes).toEqual([1, 1, 0]);
  expect(project.sessions()).toHaveLength(1);
});
