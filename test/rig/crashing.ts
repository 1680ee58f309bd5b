import { join } from 'node:path';
import { REPOSITORY } from './files.ts';

/** For an agent's or a check's shell command: kills the runner that waits to be killed `inside` one, and stays alive. */
export const TRAP =
  'if test -f "$HOME/victim"; then pid=$(cat "$HOME/victim"); rm "$HOME/victim"; kill -9 $pid; sleep 300; fi';

/** Runs the built command until `plan`, which crash.cjs describes, kills it. */
export function crashAt(project, plan, ...args) {
  const nodeArgs = ['--require', join(REPOSITORY, 'test/rig/crash.cjs')];
  return project.startCommand(args, { env: { CRASH: JSON.stringify(plan) }, nodeArgs }).done;
}

/** Runs the built command to its end, and names the points at which it could have been killed, git commands included. */
export async function crashPointsOf(project, ...args) {
  const { stderr } = await crashAt(project, { when: 'list', spawns: true }, ...args);
  return [...stderr.matchAll(/^POINT (.*)/gm)].map(([, name]) => name);
}

/** Whether a point of `crashPointsOf` is a durable write, and not the start of a git command. */
export const isWrite = (name) => !name.startsWith('git ');
