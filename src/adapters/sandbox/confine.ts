import { existsSync, realpathSync, statSync } from 'node:fs';
import which from 'which';
import { UserError } from '../../engine/errors.ts';
import { relativeInside } from '../../engine/text/paths.ts';
import { asset } from '../process/assets.ts';
import type { Confinement, ProcessSpec } from '../process/spawn.ts';
import { createTemporaryFolder, removeFolder } from '../store/folders.ts';

/** What a program, and all that it starts, may do with files. It may read all else, and write nothing else. */
export interface Access {
  /** Files and folders. One that does not exist is passed over. */
  writable: string[];
  /** Exceptions to those. Where paths lie inside each other, the innermost decides. */
  readOnly: string[];
  /** What it cannot even read. */
  hidden: string[];
}

export interface Rule {
  /** With links resolved. */
  path: string;
  access: keyof Access;
}

export const confinedTo =
  (access: Access): Confinement =>
  (spec) =>
    inSystemsSandbox(spec, rulesOf(access));

function inSystemsSandbox(spec: ProcessSpec, rules: Rule[]): ProcessSpec {
  if (process.platform === 'darwin') return seatbelt(spec, rules);
  if (process.platform !== 'linux')
    throw new UserError('The sandbox needs Linux or macOS. On Windows, run agy-runner inside WSL 2.');
  const program = which.sync('bwrap', { nothrow: true });
  if (program === null) throw new UserError(`The sandbox needs bubblewrap. ${HOW_TO_GET_BUBBLEWRAP}`);
  return bubblewrap(program, spec, rules);
}

/** A later rule overrides an earlier one. So the outermost come first, and of two for one path the stricter is last. */
function rulesOf(paths: Access): Rule[] {
  const kinds = ['writable', 'readOnly', 'hidden'] as const;
  const rules = kinds
    .flatMap((access) => paths[access].filter(existsSync).map((path) => ({ path: realpathSync(path), access })))
    .sort((one, other) => one.path.length - other.path.length);
  // What lies in a hidden folder is hidden already.
  const isCovered = (rule: Rule): boolean =>
    rules.findLast((outer) => outer !== rule && relativeInside(outer.path, rule.path))?.access === 'hidden';
  return rules.filter((rule) => rule.access !== 'hidden' || !isCovered(rule));
}

// The sandbox on Linux.

const HOW_TO_GET_BUBBLEWRAP = 'Install it with "sudo apt install bubblewrap" or "sudo dnf install bubblewrap".';

const TEMP = '/tmp';
/** An entry of the temp folder, at the start of a word or of an item in a list. */
const IN_TEMP = /(?<=^|[\s:='"]|file:\/\/)\/tmp\/[^/:'"\n]+/g;
/** These lead to programs that would act outside the sandbox for whoever asks. */
const SOCKET_VARIABLES = ['SSH_AUTH_SOCK', 'TMUX'];

function bubblewrap(program: string, spec: ProcessSpec, rules: Rule[]): ProcessSpec {
  const env = { ...spec.env, ...Object.fromEntries(SOCKET_VARIABLES.map((name) => [name, undefined])), TMPDIR: TEMP };
  const mentions = [process.execPath, asset(''), spec.cwd, ...spec.argv, ...Object.values(env)];
  const argv = [
    program,
    ...['--ro-bind', '/', '/'],
    ...['--dev', '/dev'],
    // Through the /proc entry of a process outside, its view of the files could be used.
    ...['--unshare-pid', '--proc', '/proc'],
    // Root could otherwise change the mounts back.
    ...['--cap-drop', 'ALL'],
    ...['--perms', '1777', '--tmpfs', TEMP],
    ...neededFromTemp([...mentions, ...rules.map(({ path }) => path)]).flatMap((path) => ['--ro-bind', path, path]),
    ...rules.flatMap(mountFor),
    // Only now, since a place inside a hidden folder needs a mount point there. A write would otherwise vanish.
    ...rules.filter(isHiddenFolder).flatMap(({ path }) => ['--remount-ro', path]),
    ...['--chdir', spec.cwd, '--'],
    ...spec.argv,
  ];
  return { argv, cwd: spec.cwd, env };
}

/** The private temp folder covers the real one, in which a project or a program may lie. Those stay readable. */
function neededFromTemp(texts: (string | undefined)[]): string[] {
  const entries = texts
    .flatMap((text) => text?.match(IN_TEMP) ?? [])
    .flatMap((path) => [path, path.replace(/\s.*/, '')]);
  return [...new Set(entries)].filter((path) => !/\/\.\.?$/.test(path) && existsSync(path));
}

const isHiddenFolder = ({ path, access }: Rule): boolean => access === 'hidden' && statSync(path).isDirectory();

function mountFor(rule: Rule): string[] {
  const { path, access } = rule;
  if (access === 'writable') return ['--bind', path, path];
  if (access === 'readOnly') return ['--ro-bind', path, path];
  return isHiddenFolder(rule) ? ['--tmpfs', path] : ['--ro-bind', '/dev/null', path];
}

// The sandbox on macOS.

const OPERATIONS: Record<Rule['access'], string> = {
  writable: 'allow file-read* file-write*',
  readOnly: 'deny file-write*',
  hidden: 'deny file-read* file-write*',
};
const DEVICES = '(allow file-write* (regex #"^/dev/(null|zero|ptmx|tty.*|fd/.*|dtracehelper)$"))';

let privateTemp: string | undefined;

/** Paths are passed as parameters, so that no name is read as a part of the profile. */
export function seatbelt(spec: ProcessSpec, rules: Rule[]): ProcessSpec {
  privateTemp ??= makePrivateTemp();
  const all: Rule[] = [{ path: privateTemp, access: 'writable' }, ...rules];
  const profile = [
    '(version 1)',
    '(allow default)',
    '(deny file-write*)',
    DEVICES,
    ...all.map(({ access }, index) => `(${OPERATIONS[access]} (subpath (param "PATH_${index}")))`),
  ];
  const parameters = all.flatMap(({ path }, index) => ['-D', `PATH_${index}=${path}`]);
  return {
    argv: ['/usr/bin/sandbox-exec', '-p', profile.join('\n'), ...parameters, ...spec.argv],
    cwd: spec.cwd,
    env: { ...spec.env, SSH_AUTH_SOCK: undefined, TMUX: undefined, TMPDIR: privateTemp },
  };
}

function makePrivateTemp(): string {
  const folder = realpathSync(createTemporaryFolder('sandbox'));
  process.once('exit', () => removeFolder(folder));
  return folder;
}
