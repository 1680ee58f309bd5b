import type { ProcessSpec } from '../process/spawn.ts';
// The sandbox on macOS.

import { realpathSync } from 'node:fs';
import { createTemporaryFolder, removeFolder } from '../store/folders.ts';
import type { Rule } from './access.ts';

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
