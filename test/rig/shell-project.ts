import { InProcessProject } from './in-process.ts';

export const LINES = 'a = 1\nb = 2\nc = 3\nd = 4\ne = 5\nf = 6\ng = 7\nh = 8\n';
export const WORK = 'echo "one = 1" > one.lua';
/** Made in parts, so that no scanner takes this file for a leak. */
export const TOKEN = ['ghp', 'Zr8mK2xQ7vB4nW9cT1yL6pD3sF5hJ0gA8eUi'].join('_');

/**
 * A git repository with one task, whose agent types `command` and then gives `reply`. A command may be a list, of one
 * for each session. `check` is the command of the only check.
 */
export function shellProject(command, { reply, check, settings = {}, ...contents } = {}) {
  const build = check === undefined ? { enabled: false } : { commands: [{ name: 'test', command: check }] };
  const commands = [command].flat();
  const rules = commands.map((run, index) => ({
    steps: [typeof run === 'string' ? { run } : run],
    reply,
    times: index < commands.length - 1 ? 1 : undefined,
  }));
  return new InProcessProject({ git: true, rules, settings: { build, ...settings }, ...contents });
}

export const GIVES_UP = { reply: 'TASK_FAILED: no' };

/** For a check: runs `command` once, the first time that the check sees the agent's work. */
export const onceAfterWork = (command) => `if test -f one.lua && test ! -f ../did; then touch ../did; ${command}; fi`;

/** The files of a commit, each with the letter that git gives its change. */
export const committed = (project, revision = 'HEAD') =>
  project.git('-c', 'core.quotepath=off', 'show', '--format=', '--name-status', '--no-renames', revision).split('\n');
