import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { messageOf } from '../../engine/errors.ts';
import { relativeInside } from '../../engine/text/paths.ts';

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

const words = (list: string): Set<string> => new Set(list.split(' '));

const READS = words(
  'status diff log show blame annotate grep shortlog describe whatchanged cherry range-diff show-branch rev-parse rev-list ' +
    'name-rev merge-base ls-files ls-tree ls-remote cat-file diff-files diff-index diff-tree for-each-ref show-ref check-ignore ' +
    'check-attr check-mailmap check-ref-format count-objects fsck verify-commit verify-tag archive format-patch var help version ' +
    'stripspace patch-id interpret-trailers merge-file clone init',
);

const FORGE_READING_NOUNS = words('help version search status completion');
const FORGE_READING_VERBS = words('list ls view status diff checks watch download get clone');

/** Options before the command that take the next word as their value. */
const VALUE_OPTIONS = words('-c -C --git-dir --work-tree --namespace --config-env --attr-source');
const LISTING_FLAGS = /^(-l|--list|--(no-)?(contains|merged)|--points-at)(=|$)/;
const BRANCH_CHANGING_FLAGS =
  /^(-[a-z]*[dDmMcCfu]|--(delete|move|copy|force|set-upstream.*|unset-upstream|edit-description))$/;
const TAG_CHANGING_FLAGS = /^(-[dasfm]|--(delete|annotate|force))$/;

const operands = (args: string[]): string[] => args.filter((arg) => !arg.startsWith('-'));
const has = (args: string[], pattern: RegExp): boolean => args.some((arg) => pattern.test(arg));
/** `''` stands for no subcommand. */
const subcommandIn = (args: string[], names: string[]): boolean => names.includes(operands(args)[0] ?? '');
/** A name after `branch` or `tag` creates one, unless a flag makes it a pattern. */
const isListing = (args: string[]): boolean => operands(args).length === 0 || has(args, LISTING_FLAGS);

/** Commands that read or write, according to their arguments. Each answers: does this one only read? */
const SOMETIMES_READS: Record<string, (args: string[]) => boolean> = {
  branch: (args) => isListing(args) && !has(args, BRANCH_CHANGING_FLAGS),
  tag: (args) => isListing(args) && !has(args, TAG_CHANGING_FLAGS),
  stash: (args) => subcommandIn(args, ['list', 'show']),
  remote: (args) => subcommandIn(args, ['', 'show', 'get-url']),
  worktree: (args) => subcommandIn(args, ['list']),
  submodule: (args) => subcommandIn(args, ['', 'status', 'summary']),
  notes: (args) => subcommandIn(args, ['', 'list', 'show']),
  lfs: (args) => subcommandIn(args, ['ls-files', 'status', 'env', 'version']),
  reflog: (args) => !has(args, /^(expire|delete|drop)$/),
  'symbolic-ref': (args) => operands(args).length < 2 && !has(args, /^(-d|--delete)$/),
  'hash-object': (args) => !args.includes('-w'),
  apply: (args) => !has(args, /^(--index|--cached|--3way|-3|-N|--intent-to-add)$/),
  clean: (args) => has(args, /^(-[a-zA-Z]*n[a-zA-Z]*|--dry-run)$/),
  config: (args) =>
    has(args, /^(-l|--list|--get.*|get|list|-f|--file(=.*)?)$/) ||
    (operands(args).length === 1 && !has(args, /^(-e|edit|--(unset.*|edit|remove-section))$/)),
};

export interface GitCommand {
  /** The options before the command, which say what repository it is about. */
  globals: string[];
  name: string;
  args: string[];
}

export function readGitCommand(argv: string[]): GitCommand {
  let at = 0;
  while (argv[at]?.startsWith('-')) at += VALUE_OPTIONS.has(argv[at] ?? '') ? 2 : 1;
  return { globals: argv.slice(0, at), name: argv[at] ?? 'help', args: argv.slice(at + 1) };
}

/** A command that is not known to read is taken to write. */
export function onlyReads({ name, args }: GitCommand): boolean {
  const asksForHelp = args[0] === '--help' || args[0] === '-h';
  if (READS.has(name) || asksForHelp) return true;
  const judge = Object.hasOwn(SOMETIMES_READS, name) ? SOMETIMES_READS[name] : undefined;
  return judge?.(args) ?? false;
}

/** The same question for `gh` and `glab`. */
export function forgeOnlyReads(argv: string[]): boolean {
  const withoutRepository = argv.filter((_, index) => !/^(-R|--repo)$/.test(argv[index - 1] ?? ''));
  const [noun = 'help', verb = ''] = operands(withoutRepository);
  if (noun !== 'api') return FORGE_READING_NOUNS.has(noun) || FORGE_READING_VERBS.has(verb) || argv.includes('--help');
  const method = /(?:^| )(?:-X ?|--method[ =])(\w+)/.exec(argv.join(' '))?.[1];
  if (method) return method.toUpperCase() === 'GET';
  // A request that has a body is a POST.
  return !has(argv, /^(-[fF]|--(raw-)?field|--input)/);
}
