import type { EventEmitter } from 'node:events';
import { afterRunning } from '../process/deadline.ts';
import { isWindows, platform } from '../process/platform.ts';

/** Long, because a hook may run a whole test suite. */
const MAX_RUNNING_MS = 30 * 60_000;
const MAX_RUNNING_AFTER_STOP_MS = 3000;
/** Time for git to remove its lock files. */
const GRACE_MS = 1000;

/** For each command that is running, what shortens its time. */
const hurriers = new Set<() => void>();
let isStopping = false;

/** The user wants to stop. From now on a git that hangs is ended after a few seconds. */
export function hurryGit(): void {
  isStopping = true;
  for (const hurry of hurriers) hurry();
}

/** Ends git, with its hooks and filters, when it is aborted or its time is up. It must lead a process group. */
export function endWhenDue(child: EventEmitter & { pid?: number }, abort?: AbortSignal): void {
  const { pid } = child;
  if (pid === undefined) return;
  const group = [isWindows ? pid : -pid];
  const cancellers: (() => void)[] = [];
  const end = (): void => {
    void platform.signal(group, 'terminate');
    cancellers.push(afterRunning(GRACE_MS, () => void platform.signal(group, 'kill')));
  };
  const hurry = (): void => {
    cancellers.push(afterRunning(MAX_RUNNING_AFTER_STOP_MS, end));
  };
  cancellers.push(afterRunning(MAX_RUNNING_MS, end));
  if (isStopping) hurry();
  hurriers.add(hurry);
  abort?.addEventListener('abort', end);
  child.once('close', () => {
    for (const cancel of cancellers) cancel();
    hurriers.delete(hurry);
    abort?.removeEventListener('abort', end);
  });
}
