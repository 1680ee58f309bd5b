import { type PathLike, renameSync } from 'node:fs';
import { codeOf } from '../../engine/errors.ts';
import { answererOf } from './systems/answerer.ts';
import { linux, macOs } from './systems/posix.ts';
import type { Platform } from './systems/system.ts';
import { runTool } from './systems/tool.ts';
import { POWERSHELL, windows } from './systems/windows.ts';

const BUSY_CODES = ['EPERM', 'EACCES', 'EBUSY'];
const FIRST_BUSY_WAIT_MS = 10;
const MAX_BUSY_WAIT_MS = 3000;

export const isWindows = process.platform === 'win32';
export const platform = thisPlatform();

function thisPlatform(): Platform {
  if (isWindows) return windows(runTool, answererOf(POWERSHELL));
  return process.platform === 'linux' ? linux('/proc') : macOs(runTool);
}

export function renamePatiently(from: PathLike, to: PathLike): void {
  retryWhileBusy(() => renameSync(from, to));
}

/** Windows refuses to rename or replace a file that an editor or a virus scanner has open, usually for a moment. */
export function retryWhileBusy<T>(action: () => T, mayBeBusy = isWindows): T {
  for (let waitMs = FIRST_BUSY_WAIT_MS; ; waitMs *= 2) {
    try {
      return action();
    } catch (error) {
      const isBusy = mayBeBusy && BUSY_CODES.includes(codeOf(error) ?? '');
      if (!isBusy || waitMs > MAX_BUSY_WAIT_MS) throw error;
      sleepSync(waitMs);
    }
  }
}

function sleepSync(milliseconds: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}
