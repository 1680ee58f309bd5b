// Records runs that stopped at awkward moments, and what is printed for other programs, so that tests can show that
// later releases resume the one and still print the other. Run it once for each stored format, with that release's build:
//   AGY_RUNNER_CLI=/path/to/dist/cli.js npx tsx scripts/record-fixtures.ts
import { crashAt, TRAP } from '../test/rig/crashing.ts';
import { until } from '../test/rig/files.ts';
import { addsPart, awaits, CHANGES_TEST, fieldsOfLanes, IN_LANES, threeTasks } from '../test/rig/format-2.ts';
import setup from '../test/rig/global-setup.ts';
import { independent } from '../test/rig/lanes.ts';
import { GOAL, planning } from '../test/rig/planning.ts';
import { storeFixture, storeProject } from '../test/rig/stored-run.ts';

const LANES = ['--jobs', '2'];
const NONE_NEEDS_ANOTHER = independent('a factor of two to mul', 'two', 'three');

const inLanes = (plays = {}, contents = {}) => threeTasks({ plays: { ...IN_LANES, ...plays }, ...contents });

function withHook(project, script) {
  project.write({ '.git/hooks/pre-commit': `#!/bin/sh\n${script}\n` });
  return project;
}

/** Kills the runner at the first such point after task 1 has landed. */
async function killed(project, when, point, ...args) {
  const { signal, all } = await crashAt(project, { when, point, from: { event: 'task.completed', count: 1 } }, ...args);
  if (!signal) throw new Error(`The run ended before ${point}:\n${all}`);
  await project.watchdogDone();
  return project;
}

async function ended(project, exitCode, ...args) {
  await project.exits(exitCode, ...args);
  return project;
}

async function killedAfterApproval(project, ...args) {
  // Each task has a session of work and one of review, and each is seen.
  await crashAt(project, { when: 'before', point: 1, from: { event: 'work.seen', count: 4 } }, '--review', ...args);
  await project.watchdogDone();
  return project;
}

const refusedByHook = () =>
  withHook(inLanes({ 2: `echo 'n = 2' > refused.lua; ${awaits('task.completed')}` }), '! test -f refused.lua');

const RECORDINGS = {
  async 'lanes-in-session'() {
    const plays = { 2: `${addsPart(2)}; sleep 300`, 3: `${addsPart(3)}; wait_for_go` };
    const project = inLanes(plays, { tasks: NONE_NEEDS_ANOTHER });
    const { child } = project.start(LANES);
    await until(() => project.exists('../working'));
    child.kill('SIGKILL');
    await project.watchdogDone();
    return project;
  },
  'lanes-rebase-begun': () => killed(inLanes(), 'after', 'task.rebasing', ...LANES),
  'lanes-rebase-made': () => killed(inLanes(), 'before', 'task.rebased', ...LANES),
  'lanes-conflict': () =>
    killed(inLanes({ 2: `sed -i 's/a \\* b/b * a/' src/calc.js; ${IN_LANES[2]}` }), 'after', 'task.rebasing', ...LANES),
  'lanes-in-checks': () => killed(inLanes(), 'before', 'check.ended', ...LANES),
  'lanes-in-commit': () => killed(withHook(inLanes(), TRAP), 'inside', 'task.verified', ...LANES),
  'lanes-commit-made': () => killed(inLanes(), 'before', 'task.completed', ...LANES),
  'lanes-refused-on-head': () => killed(refusedByHook(), 'before', 'task.withdrawn', ...LANES),
  'lanes-refused-withdrawn': () => killed(refusedByHook(), 'after', 'task.withdrawn', ...LANES),
  'lanes-before-review': () => killed(inLanes(), 'after', 'attempt.checked', '--review', ...LANES),
  'lanes-approved': () => killedAfterApproval(inLanes(), ...LANES),
  'lanes-approved-then-rebased'() {
    const plays = {
      1: `${awaits('attempt.checked')}; ${CHANGES_TEST}`,
      2: addsPart(2),
      2.2: `${awaits('task.completed')}; echo REVIEW_APPROVED; exit`,
    };
    return killed(inLanes(plays), 'after', 'task.rebased', '--review', ...LANES);
  },
  'not-merged': () => ended(inLanes(), 0, ...LANES),

  'in-checks': () => killed(threeTasks(), 'before', 'check.ended', '--commit'),
  'before-review': () => killed(threeTasks(), 'after', 'attempt.checked', '--commit', '--review'),
  approved: () => killedAfterApproval(threeTasks(), '--commit'),
  'set-aside'() {
    const plays = { 2: `echo 'n = 2' > part2.lua; echo 'TASK_FAILED: It is too hard.'; exit` };
    return ended(threeTasks({ plays, tasks: NONE_NEEDS_ANOTHER }), 2, '--commit', '--keep-going');
  },
  question: () =>
    ended(threeTasks({ plays: { 2: `${addsPart(2)}; echo 'TASK_QUESTION: Tabs or spaces?'; exit` } }), 2, '--commit'),
  'approved-plan': async () => ended(await ended(planning(), 0, 'plan', GOAL), 0, 'approve', '--yes'),
};

process.on('exit', setup());
const statuses = {};
let format: number;
for (const [name, record] of Object.entries(RECORDINGS)) {
  const project = await record();
  format = project.events('run.started')[0].version;
  storeProject(project, format, name);
  statuses[name] = await project.status();
}
storeFixture(format, 'printed', { fields: await fieldsOfLanes(), statuses });
