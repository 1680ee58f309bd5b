// npm run bench [-- NAME...]. Linux only: it reads /proc.
import { cpus } from 'node:os';
import setup from '../test/rig/global-setup.ts';
import { frames, idle, keys } from './dashboard.ts';
import { idleLanes, lanes, manyTasksOnLanes } from './lanes.ts';
import { flood, largeFiles } from './memory.ts';
import { betweenSessions, endOfTurn, ignoredFiles, longRun, proofAndReview } from './overhead.ts';
import { page } from './page.ts';
import { preview, startUp } from './start-up.ts';

const BENCHMARKS = {
  startUp,
  preview,
  betweenSessions,
  ignoredFiles,
  endOfTurn,
  proofAndReview,
  lanes,
  manyTasksOnLanes,
  idleLanes,
  longRun,
  flood,
  largeFiles,
  idle,
  keys,
  frames,
  page,
};
const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);

process.on('exit', setup());
console.log(`${cpus().length} cores of ${cpus()[0].model}, Node ${process.version}\n`);
console.log('| Figure | Measured | Baseline, same run | Target | Met |\n|---|---|---|---|---|');
for (const name of wanted) {
  if (!(name in BENCHMARKS))
    throw new Error(`There is no benchmark "${name}". There are: ${Object.keys(BENCHMARKS).join(', ')}`);
  await BENCHMARKS[name]();
}
