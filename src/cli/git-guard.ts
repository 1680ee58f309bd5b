// Stands in for git, gh and glab on the agent's PATH.
import { spawnSync } from 'node:child_process';
import { objection } from '../adapters/git/guard.ts';

const [name = '', program = '', workspace = '', ...args] = process.argv.slice(2);
const refusal = objection({ name, program, workspace }, args);

if (refusal === null) process.exitCode = spawnSync(program, args, { stdio: 'inherit' }).status ?? 1;
else {
  process.stderr.write(`agy-runner refused this: ${refusal}\n`);
  process.exitCode = 1;
}
