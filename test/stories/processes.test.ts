import { spawn } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { blocks, go, isAlive, Project, working } from '../rig/project.ts';
import { livingStrays, STAYS, withStrays } from '../rig/strays.ts';

// Each ignores the polite signals. One leaves the session, and one drops its environment and is orphaned.

describe.concurrent('the process tree', () => {
  test('is gone after Ctrl+C, and a bystander is not touched', async ({ onTestFinished }) => {
    const project = withStrays(STAYS);
    const bystander = spawn('sleep', ['300'], { env: project.env });
    onTestFinished(() => bystander.kill());
    const { child, done } = project.start();
    await working(project);
    child.kill('SIGINT');
    expect((await done).code).toBe(130);
    expect(await livingStrays(project)).toEqual([]);
    expect(await isAlive(bystander.pid)).toBe(true);
  });

  test('is ended by the watchdog when the runner is killed', async () => {
    const project = withStrays(STAYS);
    const { child } = project.start();
    await working(project);
    child.kill('SIGKILL');
    await project.watchdogDone();
    expect(await livingStrays(project)).toEqual([]);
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
