// npm run soak [-- KILLS SEQUENCES LANE_RUNS LANDINGS]: kills the runner at points that a seed chooses, on one lane, on
// three, and while it lands work on a base branch that has moved. Then it plays generated sequences of an agent's and a user's acts on one repository.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import setup from '../test/rig/global-setup.ts';
import { killWhileLanding } from '../test/rig/morning.ts';
import { killRepeatedly } from '../test/rig/night.ts';
import { killInLanes } from '../test/rig/night-in-lanes.ts';

const KILLS_PER_RUN = 25;
const KILLS_PER_COMMAND = 8;
/** A process plays this many, so that its memory, which every spawn copies, stays small. */
const SEQUENCES_PER_PROCESS = 50;
const [kills = 500, sequences = 2000, laneRuns = 20, landings = 30] = process.argv.slice(2).map(Number);

/** Two at a time. Seeds count from 1. */
async function forEachSeed(count, step, work) {
  let next = 1;
  const worker = async () => {
    while (next <= count) {
      const seed = next;
      next += step;
      await work(seed);
    }
  };
  await Promise.all([worker(), worker()]);
}

async function soakKills() {
  const runs = Math.ceil(kills / KILLS_PER_RUN);
  const killsByTask = [];
  let killCount = 0;
  let faultCount = 0;
  await forEachSeed(runs, 1, async (seed) => {
    const night = await killRepeatedly(seed, KILLS_PER_RUN);
    for (const { tasksCompleted } of night.kills) killsByTask[tasksCompleted] = (killsByTask[tasksCompleted] ?? 0) + 1;
    killCount += night.kills.length;
    faultCount += night.faults.length;
    for (const fault of night.faults) console.log(`seed ${seed}: ${fault}`);
  });
  console.log(`${killCount} kills in ${runs} runs (by task: ${killsByTask.join(', ')}): ${faultCount} faults`);
  return faultCount;
}

async function soakRuns(what, runs, killIn) {
  let killCount = 0;
  let faultCount = 0;
  await forEachSeed(runs, 1, async (seed) => {
    const { kills: made, faults } = await killIn(seed);
    killCount += made.length;
    faultCount += faults.length;
    for (const fault of faults) console.log(`${what}, seed ${seed}: ${fault}`);
  });
  console.log(`${killCount} kills in ${runs} ${what}: ${faultCount} faults`);
  return faultCount;
}

async function soakSequences() {
  const tally = {};
  let played = 0;
  let faultCount = 0;
  await forEachSeed(sequences, SEQUENCES_PER_PROCESS, async (first) => {
    const last = Math.min(sequences, first + SEQUENCES_PER_PROCESS - 1);
    const child = fork('bench/play-sequences.ts', [String(first), String(last)]);
    child.on('message', ({ seed, faults, outcomes }) => {
      played++;
      faultCount += faults.length;
      for (const fault of faults) console.log(`sequence ${seed}: ${fault}`);
      for (const outcome of outcomes) tally[outcome] = (tally[outcome] ?? 0) + 1;
    });
    await once(child, 'close');
  });
  for (const outcome of Object.keys(tally).sort()) console.log(`${String(tally[outcome]).padStart(7)} ${outcome}`);
  console.log(`${played} of ${sequences} sequences: ${faultCount} faults`);
  return faultCount + sequences - played;
}

process.on('exit', setup());
const faults =
  (await soakKills()) +
  (await soakRuns('runs on three lanes', laneRuns, (seed) => killInLanes(seed, KILLS_PER_RUN))) +
  (await soakRuns('rounds of update, revise and merge', landings, (seed) =>
    killWhileLanding(seed, KILLS_PER_COMMAND),
  )) +
  (await soakSequences());
process.exitCode = faults === 0 ? 0 : 1;
