import { existsSync, statSync } from 'node:fs';
import { asset } from '../process/assets.ts';
import type { ProcessSpec } from '../process/spawn.ts';
import { namesIn } from '../store/folders.ts';
import type { Rule } from './rule.ts';

// The sandbox on Linux.

const TEMP = '/tmp';
/** An entry of the temp folder, at the start of a word or of an item in a list. */
const IN_TEMP = /(?<=^|[\s:='"]|file:\/\/)\/tmp\/[^/:'"\n]+/g;

/** The sockets of PostgreSQL, MySQL, MongoDB and Redis, which tests may need. */
const LOCAL_SERVER = /^(\.s\.PGSQL\.\d+|(mysqlx?|mongodb-\d+|redis)\.sock)$/;

export function bubblewrap(program: string, spec: ProcessSpec, rules: Rule[]): ProcessSpec {
  const env = { ...spec.env, TMPDIR: TEMP };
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
  const sockets = namesIn(TEMP).flatMap((name) => (LOCAL_SERVER.test(name) ? `${TEMP}/${name}` : []));
  return [...new Set([...entries, ...sockets])].filter((path) => !/\/\.\.?$/.test(path) && existsSync(path));
}

const isHiddenFolder = ({ path, access }: Rule): boolean => access === 'hidden' && statSync(path).isDirectory();

function mountFor(rule: Rule): string[] {
  const { path, access } = rule;
  if (access === 'writable') return ['--bind', path, path];
  if (access === 'readOnly') return ['--ro-bind', path, path];
  return isHiddenFolder(rule) ? ['--tmpfs', path] : ['--ro-bind', '/dev/null', path];
}
