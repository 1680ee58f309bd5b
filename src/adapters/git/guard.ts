import { spawnSync } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { relativeInside } from '../store/inside.ts';
import { forgeOnlyReads, type GitCommand, onlyReads, readGitCommand } from './guard-policy.ts';

const COMMON_FOLDER = ['rev-parse', '--path-format=absolute', '--git-common-dir'];

export interface Guarded {
  /** git, gh or glab. */
  name: string;
  /** The real program. */
  program: string;
  workspace: string;
}

/** Runs the agent's command on this process's own streams, unless it would change something. Returns the exit code. */
export function runGuarded(guarded: Guarded, argv: string[]): number {
  const refusal = guarded.name === 'git' ? refuseGit(guarded, argv) : refuseForge(guarded, argv);
  if (refusal === null) return spawnSync(guarded.program, argv, { stdio: 'inherit' }).status ?? 1;
  process.stderr.write(`agy-runner refused this: ${refusal}\n`);
  return 1;
}

function refuseForge({ name }: Guarded, argv: string[]): string | null {
  if (forgeOnlyReads(argv)) return null;
  const command = [name, ...argv.slice(0, 2)].join(' ');
  return `"${command}" would change a remote. Leave that to the user, and finish the task without it.`;
}

function refuseGit({ program, workspace }: Guarded, argv: string[]): string | null {
  const typed = readGitCommand(argv);
  if (onlyReads(typed)) return null;
  const command = expandAlias(program, typed);
  if (onlyReads(command)) return null;

  const ours = ask(program, COMMON_FOLDER, workspace, { ...process.env, GIT_DIR: undefined, GIT_WORK_TREE: undefined });
  // Submodules keep their git directories inside that one.
  const isOurs = (gitFolder: string): boolean =>
    ours !== '' && existsSync(gitFolder) && relativeInside(realpathSync(ours), realpathSync(gitFolder)) !== null;
  if (isOurs(ask(program, [...command.globals, ...COMMON_FOLDER]))) {
    return `"git ${command.name}" would change this project's repository, and the runner takes care of that. Edit, move or delete the files directly and leave them uncommitted; "git show HEAD:<path>" gives a file's committed content.`;
  }
  if (command.name !== 'push') return null;
  // A test suite may push between folders of its own.
  const destination = pushDestination(program, command);
  if (existsSync(destination) && !isOurs(ask(program, COMMON_FOLDER, destination))) return null;
  return '"git push" would change a remote. Leave pushing to the user, and finish the task without it.';
}

function expandAlias(program: string, command: GitCommand): GitCommand {
  const alias = ask(program, [...command.globals, 'config', '--get', `alias.${command.name}`]);
  const isShellCommand = alias.startsWith('!');
  if (alias === '' || isShellCommand) return command;
  // git ignores an alias that has the name of one of its own commands.
  if (ask(program, ['--list-cmds=builtins']).split('\n').includes(command.name)) return command;
  return readGitCommand([...command.globals, ...alias.split(/\s+/), ...command.args]);
}

/** As a path, which does not exist if the remote is on another machine. */
function pushDestination(program: string, { globals, args }: GitCommand): string {
  const remote = args.find((arg) => !arg.startsWith('-')) ?? 'origin';
  const url = ask(program, [...globals, 'remote', 'get-url', '--push', remote]) || remote;
  const top = ask(program, [...globals, 'rev-parse', '--show-toplevel']);
  return resolve(top, url.replace(/^file:\/\//, ''));
}

/** Empty if git has no answer. */
function ask(program: string, args: string[], cwd = '.', env = process.env): string {
  return spawnSync(program, args, { cwd, env, encoding: 'utf8' }).stdout?.replace(/\n$/, '') ?? '';
}
