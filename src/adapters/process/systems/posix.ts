import { readdirSync, readFileSync } from 'node:fs';
import { readdir, readlink } from 'node:fs/promises';
import { basename } from 'node:path';
import { codeOf, messageOf } from '../../../engine/errors.ts';
import { assertListed, type Platform, type ProcessInfo, ProcessListingError, type SignalKind } from './system.ts';
import type { RunTool } from './tool.ts';

/** Linux allows 128 kB for one argument. */
const MAX_ARGUMENT_BYTES = 120_000;

const SIGNALS: Record<SignalKind, NodeJS.Signals[]> = {
  // A suspended process sees no SIGTERM until it is continued.
  terminate: ['SIGTERM', 'SIGCONT'],
  freeze: ['SIGSTOP'],
  kill: ['SIGKILL'],
};

/** What Linux and macOS have in common. */
const posix: Omit<Platform, 'processes' | 'holdsOpen' | 'lister' | 'bootId' | 'keepAwake'> = {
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

/** The process has gone, or is another user's. */
const NOT_OURS_CODES = ['ENOENT', 'ESRCH', 'EACCES', 'EPERM'];
const DEAD_STATES = ['Z', 'X'];
/** Positions in /proc/<pid>/stat, counted from the field after the command's name. */
const STAT_FIELD = { state: 0, parent: 1, session: 3, startTime: 19 };

export const linux = (procFolder: string): Platform => ({
  ...posix,
  lister: procFolder,
  keepAwake: {
    kind: 'program',
    argv: ['systemd-inhibit', '--what=sleep:idle', '--who=agy-runner', '--why=A run is under way', 'cat'],
  },
  bootId: () => readProcFile(`${procFolder}/sys/kernel/random/boot_id`).trim(),
  async holdsOpen(pid, path) {
    const folder = `${procFolder}/${pid}/fd`;
    const descriptors = await readdir(folder).catch(() => []);
    const targets = await Promise.all(descriptors.map((name) => readlink(`${folder}/${name}`).catch(() => '')));
    return targets.some((target) => target.includes(basename(path)));
  },
  async processes(onlyPid) {
    const pids = onlyPid === undefined ? listPids(procFolder) : [onlyPid];
    const table = pids.flatMap((pid) => readProcess(procFolder, pid) ?? []);
    return assertListed(table, onlyPid);
  },
});

function listPids(procFolder: string): number[] {
  try {
    return readdirSync(procFolder).map(Number).filter(Number.isInteger);
  } catch (error) {
    throw new ProcessListingError(messageOf(error));
  }
}

function readProcess(procFolder: string, pid: number): ProcessInfo | null {
  const stat = readProcFile(`${procFolder}/${pid}/stat`);
  // The command's name is in brackets, and may itself hold brackets and spaces.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  if (stat === '' || DEAD_STATES.includes(fields[STAT_FIELD.state] ?? '')) return null;
  return {
    pid,
    parent: Number(fields[STAT_FIELD.parent]),
    group: Number(fields[STAT_FIELD.session]),
    started: Number(fields[STAT_FIELD.startTime]),
    environment: () => readProcFile(`${procFolder}/${pid}/environ`).split('\0'),
  };
}

function readProcFile(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    if (NOT_OURS_CODES.includes(codeOf(error) ?? '')) return '';
    throw new ProcessListingError(messageOf(error));
  }
}

const COLUMNS = 'pid=,ppid=,pgid=,stat=,lstart=,command=';
/** A row of those columns, unless it is a zombie's. */
const LIVING_ROW = /^ *(\d+) +(\d+) +(\d+) +[^Z\s]\S* +(\w+ \w+ +\d+ [\d:]+ \d+) +(.*)$/gm;
const ANY_ROW = /^ *\d+ +\d+ +\d+ +\S+ +\w+ \w+ +\d+ [\d:]+ \d+ /m;

export const macOs = (runTool: RunTool): Platform => ({
  ...posix,
  lister: 'ps',
  keepAwake: { kind: 'program', argv: ['caffeinate', '-i', '-s', 'cat'] },
  // Start times are dates here, so they hold across boots.
  bootId: () => '',
  async holdsOpen(pid, path) {
    const { stdout } = await runTool('/usr/sbin/lsof', ['-n', '-P', '-p', String(pid), '-Fn']);
    return stdout.includes(basename(path));
  },
  async processes(onlyPid) {
    const selection = onlyPid === undefined ? ['-ax'] : ['-p', String(onlyPid)];
    // With -E, the environment follows the command.
    const { code, stdout, stderr, problem } = await runTool('/bin/ps', [...selection, '-wwE', '-o', COLUMNS]);
    const isNoSuchPid = onlyPid !== undefined && code === 1 && stderr === '';
    if (code !== 0 && !isNoSuchPid) throw new ProcessListingError(problem);
    if (code === 0 && !ANY_ROW.test(stdout)) throw new ProcessListingError('ps gave no row that can be read');
    const table = [...stdout.matchAll(LIVING_ROW)].map(([, pid, parent, group, started, command = '']) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      started: Date.parse(`${started} UTC`),
      environment: () => command.split(' '),
    }));
    return assertListed(table, onlyPid);
  },
});
