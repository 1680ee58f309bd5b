import { posix } from './posix.ts';
import { assertListed, type Platform, ProcessListingError } from './system.ts';
import type { RunTool } from './tool.ts';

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
