import type { Platform, SignalKind } from './system.ts';

/** Linux allows 128 kB for one argument. */
const MAX_ARGUMENT_BYTES = 120_000;

const SIGNALS: Record<SignalKind, NodeJS.Signals[]> = {
  // A suspended process sees no SIGTERM until it is continued.
  terminate: ['SIGTERM', 'SIGCONT'],
  freeze: ['SIGSTOP'],
  kill: ['SIGKILL'],
};

/** What Linux and macOS have in common. */
export const posix: Omit<Platform, 'processes' | 'lister' | 'bootId' | 'keepAwake'> = {
  async signal(pids, how) {
    for (const pid of pids) {
      try {
        for (const signal of SIGNALS[how]) process.kill(pid, signal);
      } catch {
        // Gone already, or not ours to signal: the next listing tells which.
      }
    }
  },
  shell: (command) => ({ argv: ['/bin/sh', '-c', `exec 2>&1\n${command}`] }),
  joined: (argv) => ({ argv: ['/bin/sh', '-c', 'exec "$@" 2>&1', 'sh', ...argv] }),
  sentinel: (argv) => ['/bin/sh', '-c', 'read _ || exec "$@"', 'sh', ...argv],
  inPty: (argv) => ({ argv }),
  fitsInArgument: (_, text) => Buffer.byteLength(text) < MAX_ARGUMENT_BYTES,
  environment: {},
  shims: (name, argv) => ({ [name]: shellShim(argv) }),
};

export function shellShim(argv: string[]): string {
  const quoted = argv.map((word) => `'${word.replaceAll("'", `'\\''`)}'`);
  return `#!/bin/sh\nexec ${quoted.join(' ')} "$@"\n`;
}
