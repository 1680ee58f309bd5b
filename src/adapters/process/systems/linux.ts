import { readdirSync, readFileSync } from 'node:fs';
import { codeOf, messageOf } from '../../../engine/errors.ts';
import { posix } from './posix.ts';
import { assertListed, type Platform, type ProcessInfo, ProcessListingError } from './system.ts';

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
