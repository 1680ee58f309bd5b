import { dirname } from 'node:path';
import type { ProcessSpec } from '../process/spawn.ts';
import type { Rule } from './rule.ts';

// The sandbox on macOS. All is denied that is not allowed here, as in the profiles of Codex and of Anthropic's
// sandbox-runtime, which show what programs need of the system. Neither Apple events nor `open` are among it.

/** Each is `com.apple.` and one of these. */
const SERVICES = {
  accounts: ['system.opendirectoryd.libinfo', 'system.opendirectoryd.membership', 'bsd.dirhelper'],
  logging: ['logd', 'system.logger', 'system.notification_center', 'distributed_notifications@Uv3'],
  settings: ['cfprefsd.agent', 'cfprefsd.daemon', 'PowerManagement.control'],
  network: ['networkd', 'SystemConfiguration.configd', 'SystemConfiguration.DNSConfiguration'],
  certificatesAndKeychain: ['SecurityServer', 'securityd.xpc', 'trustd.agent', 'ocspd'],
  watchingFiles: ['FSEvents'],
  fontsAndFileTypes: ['fonts', 'FontObjectsServer', 'lsd.mapdb', 'coreservices.launchservicesd'],
};

const TERMINALS_AND_DEVICES = '(regex #"^/dev/(null|zero|u?random|ptmx|tty.*|fd/.*|dtracehelper)$")';
/** `mktemp` and other programs of the system ignore TMPDIR, so the temp folders cannot be private ones. */
const TEMP_FOLDERS = '(subpath "/private/tmp") (regex #"^/private/var/folders/[^/]+/[^/]+/[TC](/|$)")';

const BASE = [
  '(version 1)',
  '(deny default)',
  '(allow process-exec process-fork pseudo-tty ipc-posix-sem ipc-posix-shm)',
  '(allow signal process-info* (target same-sandbox))',
  '(allow sysctl-read user-preference-read iokit-get-properties)',
  // Java and V8 ask about the processor with these, which count as writes.
  '(allow sysctl-write (sysctl-name "kern.grade_cputype") (sysctl-name "kern.tcsm_enable"))',
  '(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))',
  `(allow mach-lookup ${Object.values(SERVICES)
    .flat()
    .map((name) => `(global-name "com.apple.${name}")`)
    .join(' ')})`,
  '(allow network* system-socket)',
  '(allow file-read*)',
  `(allow file-write* file-ioctl ${TERMINALS_AND_DEVICES})`,
  `(allow file-write* ${TEMP_FOLDERS})`,
];

const CLAUSES: Record<Rule['access'], (filter: string) => string[]> = {
  writable: (filter) => [`(allow file-read* file-write* ${filter})`],
  readOnly: (filter) => [`(allow file-read* ${filter})`, `(deny file-write* ${filter})`],
  // Using a socket is not a read of its file.
  hidden: (filter) => [
    `(deny file-read* file-write* ${filter})`,
    `(deny network-outbound (remote unix-socket ${filter}))`,
  ],
};

/** Paths are passed as parameters, so that no name is read as a part of the profile. */
export function seatbelt(spec: ProcessSpec, rules: Rule[]): ProcessSpec {
  const paths: string[] = [];
  const parameter = (path: string): string => `(param "PATH_${paths.push(path) - 1}")`;
  // Rules go by path, so renaming a folder above a guarded file would take the file out of its rule.
  const aboveGuarded = new Set(rules.flatMap(({ path, access }) => (access === 'writable' ? [] : foldersAbove(path))));
  const profile = [
    ...BASE,
    ...rules.flatMap(({ path, access }) => CLAUSES[access](`(subpath ${parameter(path)})`)),
    ...[...aboveGuarded].map((folder) => `(deny file-write-unlink (literal ${parameter(folder)}))`),
    // A path that leads through a hidden folder can still be resolved.
    '(allow file-read-metadata (vnode-type DIRECTORY))',
  ];
  const parameters = paths.flatMap((path, index) => ['-D', `PATH_${index}=${path}`]);
  return {
    cwd: spec.cwd,
    env: spec.env,
    argv: ['/usr/bin/sandbox-exec', '-p', profile.join('\n'), ...parameters, ...spec.argv],
  };
}

const foldersAbove = (path: string): string[] =>
  dirname(dirname(path)) === dirname(path) ? [] : [dirname(path), ...foldersAbove(dirname(path))];
