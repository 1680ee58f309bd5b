import { spawnSync } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { relativeInside } from '../store/inside.ts';
import { forgeOnlyReads, type GitCommand, onlyReads, readGitCommand } from './guard-policy.ts';

export interface Guarded {
  name: string;
  /** The real program. */
  program: string;
  workspace: string;
}

/** Why the agent may not run this command. Null if it may. */
export function objection({ name, program, workspace }: Guarded, argv: string[]): string | null {
  if (name !== 'git') {
    return forgeOnlyReads(argv)
      ? null
      : `"${name} ${argv.slice(0, 2).join(' ')}" would change a remote. Leave that to the user, and finish the task without it.`;
  }
  const ask = (args: string[], cwd = '.', env = process.env): string =>
    spawnSync(program, args, { cwd, env, encoding: 'utf8' }).stdout?.replace(/\n$/, '') ?? '';
  let command: GitCommand = readGitCommand(argv);
  if (onlyReads(command)) return null;
  const alias = ask([...command.globals, 'config', '--get', `alias.${command.name}`]);
  if (/^[^!]/.test(alias) && !ask(['--list-cmds=builtins']).split('\n').includes(command.name)) {
    command = readGitCommand([...command.globals, ...alias.split(/\s+/), ...command.args]);
    if (onlyReads(command)) return null;
  }

  const commonFolder = ['rev-parse', '--path-format=absolute', '--git-common-dir'];
  const ours = ask(commonFolder, workspace, { ...process.env, GIT_DIR: undefined, GIT_WORK_TREE: undefined });
  // Submodules keep their git directories inside that one.
  const isOurs = (folder: string): boolean =>
    ours !== '' && existsSync(folder) && relativeInside(realpathSync(ours), realpathSync(folder)) !== null;
  const here = ask([...command.globals, ...commonFolder]);
  const refusal = `"git ${command.name}" would change`;
  if (isOurs(here)) {
    return `${refusal} this project's repository, and the runner takes care of that. Edit, move or delete the files directly and leave them uncommitted; "git show HEAD:<path>" gives a file's committed content.`;
  }
  if (command.name !== 'push') return null;
  // A test suite may push between folders of its own.
  const remote = command.args.find((arg) => !arg.startsWith('-')) ?? 'origin';
  const url = (ask([...command.globals, 'remote', 'get-url', '--push', remote]) || remote).replace(/^file:\/\//, '');
  const folder = resolve(ask([...command.globals, 'rev-parse', '--show-toplevel']), url);
  return existsSync(folder) && !isOurs(ask(commonFolder, folder))
    ? null
    : `${refusal} a remote. Leave pushing to the user, and finish the task without it.`;
}
