import { join } from 'node:path';
import { REPOSITORY } from './files.ts';

export const crashing = (project, at, ...args) =>
  project.start(args, { env: { CRASH_AT: at }, nodeArgs: ['--require', join(REPOSITORY, 'test/rig/crash.cjs')] }).done;

export async function writesOf(project, ...args) {
  return [...(await crashing(project, 'list', ...args)).stderr.matchAll(/^WRITE (.*)/gm)].map(([, what]) => what);
}
