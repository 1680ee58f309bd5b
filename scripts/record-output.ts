// Records what the first release prints for other programs, so that tests can show that later ones still do.
//   AGY_RUNNER_CLI=/path/to/its/dist/cli.js node scripts/run.mjs scripts/record-output.ts
import { writeFileSync } from 'node:fs';
import setup from '../test/rig/global-setup.ts';
import { Project } from '../test/rig/project.ts';
import { publicFields, RELEASED_OUTPUT, readStoredRun, STORED_RUNS, storedRun } from '../test/rig/public-output.ts';

process.on('exit', setup());
const runs = {};
for (const name of STORED_RUNS) runs[name] = await readStoredRun(storedRun(Project, name));
writeFileSync(RELEASED_OUTPUT, `${JSON.stringify({ fields: await publicFields(), runs }, null, 1)}\n`);
