import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../test/rig/files.ts';
import { independent, testCommand } from '../test/rig/lanes.ts';
import { Project } from '../test/rig/project.ts';
import { Terminal } from '../test/rig/terminal.ts';
import { cpuMs, interleaved, megabytes, report } from './measure.ts';

const TASKS = independent(...Array.from({ length: 12 }, (_, index) => `part ${index + 1}`));
const AGENT = '#!/bin/sh\nsleep 3\necho "n = $AGY_RUNNER_TASK" > "part$AGY_RUNNER_TASK.lua"\necho TASK_COMPLETED\n';
const SETTLING_MS = 5000;
const WATCHED_MS = 30_000;

const seconds = (milliseconds) => `${(milliseconds / 1000).toFixed(1)} s`;

export async function lanes() {
  let testRuns = 0;
  const timeOn = (jobs) => async () => {
    const settings = { ...testCommand('true'), terminal: { agent: 'custom', agentCommand: 'worker' } };
    const project = new Project({ git: true, tasks: TASKS, files: { '../bin/worker': AGENT }, settings });
    const started = performance.now();
    await project.exits(0, '-q', '--worktree', '--jobs', String(jobs));
    testRuns = project.events('check.started').length;
    return performance.now() - started;
  };
  const [one, four] = await interleaved(3, timeOn(1), timeOn(4));
  const measured = `${seconds(four)}, ${(one / four).toFixed(2)} times as fast`;
  report('12 independent tasks of 3 s on 4 lanes', measured, `on one, ${seconds(one)}`);
  report('Test runs for those', testRuns, '', 13, testRuns <= 13);
}

export async function idleLanes() {
  const project = new Project({ git: true, tasks: TASKS, rules: [{ steps: [{ waitFor: 'never' }] }] });
  const terminal = new Terminal(project, ['--interactive', '--jobs', '4']);
  const { pid } = terminal.child;
  await until(() => project.sessions().length === 4);
  await sleep(SETTLING_MS);
  const before = cpuMs(pid);
  await sleep(WATCHED_MS);
  const share = ((cpuMs(pid) - before) / WATCHED_MS) * 100;
  const peak = Math.round(megabytes(pid, 'VmHWM'));
  process.kill(pid);
  await terminal.exit;
  report('Dashboard with 4 silent interactive agents: share of a core', `${share.toFixed(1)}%`, '', '4%', share < 4);
  report('The same: peak memory', `${peak} MB`, '', '250 MB', peak < 250);
}
