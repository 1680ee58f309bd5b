import { sum } from '../src/engine/text/format.ts';
import { runnerOf } from '../test/rig/background.ts';
import { until } from '../test/rig/files.ts';
import { independent, testCommand } from '../test/rig/lanes.ts';
import { Project } from '../test/rig/project.ts';
import { Terminal } from '../test/rig/terminal.ts';
import { idleShares, interleaved, megabytes, ofCore, report } from './measure.ts';

const parts = (count) => independent(...Array.from({ length: count }, (_, index) => `part ${index + 1}`));
const TASKS = parts(12);
const AGENT_SECONDS = 6;
const CHECK_SECONDS = 3;
const WRITE = 'echo "n = $AGY_RUNNER_TASK" > "part$AGY_RUNNER_TASK.lua"';
const WRONG_AT_FIRST = 'test $AGY_RUNNER_TASK = 2 && mkdir ~/was-wrong && echo wrong > part2.lua';

const seconds = (milliseconds) => `${(milliseconds / 1000).toFixed(1)} s`;

function projectOf(tasks, work, check) {
  const settings = {
    ...testCommand(check),
    retry: { maxRetries: 1 },
    terminal: { agent: 'custom', agentCommand: 'worker' },
  };
  const files = { '../bin/worker': `#!/bin/sh\n${work}\necho TASK_COMPLETED\n` };
  return new Project({ git: true, tasks, files, settings });
}

export async function lanes() {
  for (const hasRedTask of [false, true]) await slowChecks(hasRedTask);
}

async function slowChecks(hasRedTask) {
  const work = `sleep ${AGENT_SECONDS}; ${WRITE}${hasRedTask ? `; ${WRONG_AT_FIRST}` : ''}`;
  const checkRuns = new Map();
  const timeOn = (jobs) => async () => {
    const project = projectOf(TASKS, work, `sleep ${CHECK_SECONDS}; ! grep -s wrong *.lua`);
    const started = performance.now();
    await project.exits(0, '-q', '--worktree', '--jobs', String(jobs));
    checkRuns.set(jobs, Math.max(checkRuns.get(jobs) ?? 0, project.events('check.started').length));
    return performance.now() - started;
  };
  const [one, ...times] = await interleaved(Number(process.env.ROUNDS ?? 3), timeOn(1), timeOn(4), timeOn(12));
  for (const [index, [jobs, target]] of [
    [4, 3.2],
    [12, 6],
  ].entries()) {
    const turns = Math.ceil((hasRedTask ? 13 : 12) / jobs);
    const chain = CHECK_SECONDS + turns * (AGENT_SECONDS + CHECK_SECONDS);
    const gain = one / times[index];
    report(
      `12 tasks on ${jobs} lanes${hasRedTask ? ', one of them red at first' : ''}`,
      `${seconds(times[index])}, ${gain.toFixed(2)} times as fast, ${checkRuns.get(jobs)} check runs`,
      `one lane ${seconds(one)}, ${checkRuns.get(1)} check runs; longest chain ${chain} s`,
      hasRedTask ? '' : `${target} times`,
      gain >= target,
    );
  }
}

/** The runner's own CPU, and that of all that it starts. */
export async function manyTasksOnLanes() {
  const cpuOf = async (count) => {
    const project = projectOf(parts(count), WRITE, 'true');
    project.write({ '../usage.cjs': USAGE });
    const nodeArgs = ['--require', project.path('../usage.cjs')];
    const { code, all } = await project.start(['-q', '--jobs', '4'], { nodeArgs }).done;
    if (code !== 0) throw new Error(all);
    const ticks = project
      .read('../stat')
      .split(') ')[1]
      .split(' ')
      .slice(11, 15)
      .map((field) => Number(field) * 10);
    return { own: ticks[0] + ticks[1], whole: sum(ticks) };
  };
  const [few, many] = [await cpuOf(50), await cpuOf(500)];
  for (const [part, figure] of [
    ['own', "500 tasks on 4 lanes: the runner's CPU"],
    ['whole', 'The same with git, the agent and the check'],
  ]) {
    const ratio = many[part] / few[part];
    report(
      figure,
      `${seconds(many[part])}, ${ratio.toFixed(1)} times`,
      `50 tasks, ${seconds(few[part])}`,
      '12 times',
      ratio <= 12,
    );
  }
}

const USAGE = `const fs = require('node:fs');
process.on('exit', () => fs.writeFileSync(process.env.HOME + '/stat', fs.readFileSync('/proc/self/stat')));`;

export async function idleLanes() {
  const project = new Project({ git: true, tasks: TASKS, rules: [{ steps: [{ waitFor: 'never' }] }] });
  const terminal = new Terminal(project, ['--interactive', '--jobs', '4']);
  await until(() => project.sessions().length === 4);
  const pids = [terminal.child.pid, (await runnerOf(project)).pid];
  const share = sum(await idleShares(...pids));
  const [ofDashboard, peak] = pids.map((pid) => Math.round(megabytes(pid, 'VmHWM')));
  terminal.child.kill('SIGTERM');
  await terminal.exit;
  report('A run with 4 silent interactive agents, and its dashboard', ofCore(share), '', '4%', share < 4);
  report('The same: peak memory of the run', `${peak} MB`, `the dashboard ${ofDashboard} MB`, '250 MB', peak < 250);
}
