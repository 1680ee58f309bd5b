import { existsSync } from 'node:fs';
import { until } from './files.ts';
import { CLI, isAlive } from './project.ts';
import { Terminal } from './terminal.ts';

/** For a shell agent: the runner's own command, as if a person had typed it. */
export const AS_PERSON = `env -u AGY_RUNNER_ROLE '${process.execPath}' '${CLI}'`;

/** The record of the runner that holds the project's lock. */
export const runnerOf = (project) =>
  until(() => project.exists('.antigravity/locks') && project.locks().find(({ runId }) => runId));

export const untilGone = ({ pid, socket }) => until(async () => !(await isAlive(pid)) && !existsSync(socket));

export async function attached(project, shown, size = {}) {
  const terminal = new Terminal(project, ['attach'], size);
  await terminal.shows(shown);
  return terminal;
}

export async function hangUp(terminal) {
  terminal.close();
  await until(async () => !(await isAlive(terminal.child.pid)));
}
