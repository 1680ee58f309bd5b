// npx tsx bench/play-sequences.ts FIRST [LAST]: plays generated sequences by their seeds. By itself it prints each step,
// and keeps the project's folder. As a part of the soak it reports to that.
import { rmSync } from 'node:fs';
import { playSequence } from '../test/rig/sequences/play.ts';

const [first, last = first] = process.argv.slice(2).map(Number);

for (let seed = first; seed <= last; seed++) {
  const { faults, outcomes, story, home } = await playSequence(seed);
  if (process.send) {
    process.send({ seed, faults, outcomes });
    rmSync(home, { recursive: true, force: true, maxRetries: 3 });
  } else console.log([`Sequence ${seed}, in ${home}`, ...story, ...faults].join('\n'));
}
