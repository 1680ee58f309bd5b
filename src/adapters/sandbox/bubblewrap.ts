import type { ProcessSpec } from '../process/spawn.ts';
// The sandbox on Linux.

import { existsSync, statSync } from 'node:fs';
import { asset } from '../process/assets.ts';
import type { Rule } from './access.ts';

export const HOW_TO_GET_BUBBLEWRAP = 'Install it with "sudo apt install bubblewrap" or "sudo dnf install bubblewrap".';

const TEMP = '/tmp';
/** An entry of the temp folder, at the start of a word or of an item in a list. */
const IN_TEMP = /(?<=^|[\s:='"]|file:\/\/)\/tmp\/[^/:'"\n]+/g;
/** These lead to programs that would act outside the sandbox for whoever asks. */
const SOCKET_VARIABLES = ['SSH_AUTH_SOCK', 'TMUX'];

export function bubblewrap(program: string, spec: ProcessSpec, rules: Rule[]): ProcessSpec {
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
