// npm run soak [-- KILLS]: runs checklists to their end while killing the runner at points that a seed chooses.
import setup from '../test/rig/global-setup.ts';
import { killRepeatedly } from '../test/rig/night.ts';

const KILLS_PER_RUN = 25;
const runs = Math.ceil(Number(process.argv[2] ?? 500) / KILLS_PER_RUN);
const allKills = [];
let faultCount = 0;
let nextSeed = 1;

async function work() {
  while (nextSeed <= runs) {
    const seed = nextSeed++;
    const { kills, faults } = await killRepeatedly(seed, KILLS_PER_RUN);
    allKills.push(...kills);
    faultCount += faults.length;
    for (const fault of faults) console.log(`seed ${seed}: ${fault}`);
  }
}

process.on('exit', setup());
await Promise.all([work(), work()]);
const killsByTask = [];
for (const { tasksCompleted } of allKills) killsByTask[tasksCompleted] = (killsByTask[tasksCompleted] ?? 0) + 1;
console.log(`${allKills.length} kills in ${runs} runs (by task: ${killsByTask.join(', ')}): ${faultCount} faults`);
process.exitCode = faultCount === 0 ? 0 : 1;
