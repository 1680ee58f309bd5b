import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { promisify } from 'node:util';

/** All that differs between Linux, macOS and Windows about processes and shells is in this file. */
export interface Platform {
  /** Living processes; with `pid`, only that one. */
  processes(pid?: number): Promise<ProcessInfo[]>;
  /** Start times can be compared only within one boot. */
  bootId(): string;
  /** Asks politely, freezes, or kills. A process that is already gone is no error. */
  signal(pids: number[], how: SignalKind): Promise<void>;
  /** How often to note the descendants of a running child. */
  trackEveryMs: number;
  /** Runs a user's shell command with stderr joined to stdout. */
  shell(command: string): CommandLine;
  /** Runs a program with stderr joined to stdout where that is possible, and no shell reading its arguments. */
  joined(argv: string[]): CommandLine;
  /** Idles until its stdin closes without a line, and then runs `argv`. */
  sentinel(argv: string[]): string[];
  /** What a PTY must be given to start this program. */
  inPty(program: string, args: string[]): CommandLine;
  /** Whether a prompt can go whole into an argument of this program. */
  fitsInArgument(program: string, text: string): boolean;
  /** Files that make `argv` answer to `name` on the PATH. */
  shims(name: string, argv: string[]): Record<string, string>;
}

export type SignalKind = 'terminate' | 'freeze' | 'kill';

export interface CommandLine {
  file: string;
  args: string[];
  /** Windows only: the arguments are a command line, already quoted. */
  verbatim?: boolean;
}

export interface ProcessInfo {
  pid: number;
  parent: number;
  /** The session on Linux, the process group on macOS. Windows has neither. */
  group: number | null;
  /** With `pid`, this names one process for good. Later processes have greater values. */
  started: number;
  /** `NAME=value` entries, as far as the system shows them. */
  environment(): string[];
}

export type Execute = (file: string, args: string[]) => Promise<string>;

const execute: Execute = async (file, args) => {
  const options = {
    env: { ...process.env, LC_ALL: 'C', TZ: 'UTC' },
    maxBuffer: 2 ** 28,
    timeout: 30_000,
    windowsHide: true,
  };
  // `ps` and `taskkill` exit non-zero when a process is not there.
  return (await promisify(execFile)(file, args, options).catch((error: { stdout?: string }) => error)).stdout ?? '';
};

const shellQuoted = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;
const shellShim = (argv: string[]): string => `#!/bin/sh\nexec ${argv.map(shellQuoted).join(' ')} "$@"\n`;

const posix: Omit<Platform, 'processes' | 'bootId'> = {
  async signal(pids, how) {
    const signals = { terminate: ['SIGTERM', 'SIGCONT'], freeze: ['SIGSTOP'], kill: ['SIGKILL'] }[how];
    for (const pid of pids) {
      try {
        for (const signal of signals) process.kill(pid, signal);
      } catch {
        // Gone already, or not ours to signal: the next scan tells which.
      }
    }
  },
  trackEveryMs: 2000,
  shell: (command) => ({ file: '/bin/sh', args: ['-c', `exec 2>&1\n${command}`] }),
  joined: (argv) => ({ file: '/bin/sh', args: ['-c', 'exec "$@" 2>&1', 'sh', ...argv] }),
  sentinel: (argv) => ['/bin/sh', '-c', 'read _ || exec "$@"', 'sh', ...argv],
  inPty: (file, args) => ({ file, args }),
  fitsInArgument: (_, text) => Buffer.byteLength(text) < 120_000,
  shims: (name, argv) => ({ [name]: shellShim(argv) }),
};

function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    return '';
  }
}

const linux: Platform = {
  ...posix,
  bootId: () => readProc('sys/kernel/random/boot_id').trim(),
  async processes(only) {
    const pids = only === undefined ? readdirSync('/proc').map(Number).filter(Boolean) : [only];
    return pids.flatMap((pid) => {
      const stat = readProc(`${pid}/stat`);
      const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
      if (stat === '' || fields[0] === 'Z' || fields[0] === 'X') return [];
      const environment = (): string[] => readProc(`${pid}/environ`).split('\0');
      return { pid, parent: Number(fields[1]), group: Number(fields[3]), started: Number(fields[19]), environment };
    });
  },
};

export const macOs = (run: Execute): Platform => ({
  ...posix,
  bootId: () => '',
  async processes(only) {
    const which = only === undefined ? ['-ax'] : ['-p', String(only)];
    const table = await run('/bin/ps', [...which, '-wwE', '-o', 'pid=,ppid=,pgid=,stat=,lstart=,command=']);
    return [...table.matchAll(/^ *(\d+) +(\d+) +(\d+) +([^Z\s]\S*) +(\w+ \w+ +\d+ [\d:]+ \d+) +(.*)$/gm)].map(
      ([, pid, parent, group, , started, command = '']) => ({
        pid: Number(pid),
        parent: Number(parent),
        group: Number(group),
        started: Date.parse(`${started} UTC`),
        environment: () => command.split(' '),
      }),
    );
  },
});

const isBatchFile = (program: string): boolean => /\.(cmd|bat)$/i.test(program);
const CMD_SPECIAL = /[()\][%!^"`<>&|;, *?]/g;
/** Quoted for the program, then escaped twice: cmd.exe reads the line, and the batch file reads it again in `%*`. */
const batchArgument = (word: string): string =>
  `"${word.replace(/(\\*)"/g, '$1$1\\"').replace(/(\\*)$/, '$1$1')}"`.replace(CMD_SPECIAL, '^^^$&');
const viaCmd = (line: string): CommandLine => ({
  file: process.env.ComSpec ?? 'cmd.exe',
  args: ['/d', '/s', '/c', `"${line}"`],
  verbatim: true,
});

export const windows = (run: Execute): Platform => ({
  bootId: () => '',
  async processes(only) {
    const query =
      `Get-CimInstance Win32_Process${only === undefined ? '' : ` -Filter 'ProcessId=${only}'`} | Where-Object CreationDate | ` +
      "ForEach-Object { '{0} {1} {2}' -f $_.ProcessId, $_.ParentProcessId, ([DateTimeOffset]$_.CreationDate).ToUnixTimeMilliseconds() }";
    const table = await run('powershell.exe', ['-NoProfile', '-NonInteractive', '-Command', query]);
    return [...table.matchAll(/^(\d+) (\d+) (\d+)\s*$/gm)].map(([, pid, parent, started]) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: null,
      started: Number(started),
      environment: () => [],
    }));
  },
  async signal(pids, how) {
    if (how === 'freeze' || pids.length === 0) return;
    await run('taskkill.exe', [
      ...pids.flatMap((pid) => ['/PID', String(pid)]),
      '/T',
      ...(how === 'kill' ? ['/F'] : []),
    ]);
  },
  trackEveryMs: 15_000,
  shell: (command) => viaCmd(`(${command}) 2>&1`),
  joined: ([file = '', ...args]) => ({ file, args }),
  sentinel: (argv) => [...argv, '--wait'],
  inPty: (file, args) =>
    isBatchFile(file)
      ? viaCmd([file.replace(CMD_SPECIAL, '^$&'), ...args.map(batchArgument)].join(' '))
      : { file, args },
  // cmd.exe ends an argument at its first line break.
  fitsInArgument: (program, text) =>
    isBatchFile(program) ? text.length < 4000 && !/[\r\n]/.test(text) : text.length < 30_000,
  shims: (name, argv) => ({
    [name]: shellShim(argv.map((word) => word.replaceAll('\\', '/'))),
    [`${name}.cmd`]: `@${argv.map((word) => `"${word.replaceAll('%', '%%')}"`).join(' ')} %*\r\n`,
  }),
});

export const isWindows = process.platform === 'win32';
export const platform: Platform = isWindows ? windows(execute) : process.platform === 'linux' ? linux : macOs(execute);

/** Windows refuses to rename over a file that an editor or a virus scanner has open, usually for a moment. */
export function retryWhileBusy(action: () => void, mayBeBusy = isWindows): void {
  for (let waitMs = 10; ; waitMs *= 2) {
    try {
      action();
      return;
    } catch (error) {
      const isBusy = ['EPERM', 'EACCES', 'EBUSY'].includes((error as NodeJS.ErrnoException).code ?? '');
      if (!mayBeBusy || !isBusy || waitMs > 3000) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, waitMs);
    }
  }
}
