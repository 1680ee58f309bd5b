import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { messageOf } from '../../engine/errors.ts';
import { relativeInside } from '../../engine/text/paths.ts';
import { forgeOnlyReads, type GitCommand, onlyReads, readGitCommand } from './guard-policy.ts';

export interface Guarded {
  /** git, gh or glab. */
  name: string;
  /** The real program. */
  program: string;
  workspace: string;
}

/** Runs the agent's command on this process's own streams, unless it would change something. Returns the exit code. */
export function runGuarded(guarded: Guarded, argv: string[]): number {
  const refusal = refusalOf(guarded, argv);
  if (refusal === null) return spawnSync(guarded.program, argv, { stdio: 'inherit' }).status ?? 1;
  process.stderr.write(`agy-runner refused this: ${refusal}\n`);
  return 1;
}

function refusalOf(guarded: Guarded, argv: string[]): string | null {
  try {
    return guarded.name === 'git' ? refuseGit(guarded, argv) : refuseForge(guarded, argv);
  } catch (error) {
    return `it cannot tell which repository this command would change (${messageOf(error)}). Finish the task without it.`;
  }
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

  const ours = repositoryAt(program, [], workspace, { ...process.env, GIT_DIR: undefined, GIT_WORK_TREE: undefined });
  // Submodules keep their git directories inside that one.
  const isOurs = (gitFolder: string | null): boolean =>
    ours !== null && gitFolder !== null && relativeInside(ours, gitFolder) !== null;
  if (isOurs(repositoryAt(program, command.globals, '.'))) {
    return `"git ${command.name}" would change this project's repository, and the runner takes care of that. Edit, move or delete the files directly and leave them uncommitted; "git show HEAD:<path>" gives a file's committed content.`;
  }
  if (command.name !== 'push') return null;
  // A test suite may push between folders of its own.
  const destination = pushDestination(program, command);
  if (existsSync(destination) && !isOurs(repositoryAt(program, [], destination))) return null;
  return '"git push" would change a remote. Leave pushing to the user, and finish the task without it.';
}

/** The real path of the git directory that all worktrees share. Null if git says that there is none. Throws if it cannot tell. */
function repositoryAt(program: string, globals: string[], cwd: string, env = process.env): string | null {
  const args = [...globals, 'rev-parse', '--absolute-git-dir'];
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    cwd,
    env: { ...env, LC_ALL: 'C' },
    encoding: 'utf8',
  });
  if (error) throw error;
  if (status !== 0 && /not a git repository/i.test(stderr)) return null;
  if (status !== 0) throw new Error(stderr.trim());
  const gitFolder = stdout.replace(/\r?\n$/, '');
  const pointer = join(gitFolder, 'commondir');
  return realpathSync(existsSync(pointer) ? resolve(gitFolder, readFileSync(pointer, 'utf8').trim()) : gitFolder);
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
function ask(program: string, args: string[]): string {
  return spawnSync(program, args, { encoding: 'utf8' }).stdout?.replace(/\n$/, '') ?? '';
}
