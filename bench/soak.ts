// npm run soak [-- KILLS]: runs checklists to their end while killing the runner at seeded random moments.
import setup from '../test/rig/global-setup.ts';
import { killRepeatedly } from '../test/rig/night.ts';

const wanted = Number(process.argv[2] ?? 500);
const total = { kills: 0, runs: 0, faults: 0 };
let seed = 0;

async function work() {
  while (total.kills < wanted) {
    const own = ++seed;
    const { kills, faults } = await killRepeatedly(own, 25);
    Object.assign(total, { kills: total.kills + kills, runs: total.runs + 1, faults: total.faults + faults.length });
    for (const fault of faults) console.log(`seed ${own}: ${fault}`);
  }
}

process.on('exit', setup());
await Promise.all([work(), work()]);
console.log(`${total.kills} kills in ${total.runs} runs: ${total.faults} faults`);
process.exitCode = total.faults === 0 ? 0 : 1;
