// Stands in for git, gh and glab on the agent's PATH.
import { runGuarded } from '../adapters/git/guard.ts';

const [name = '', program = '', workspace = '', ...args] = process.argv.slice(2);
process.exitCode = runGuarded({ name, program, workspace }, args);
