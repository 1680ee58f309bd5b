// What node-pty leaves to its caller on Windows.
import type { EventEmitter } from 'node:events';
import type { IPty } from 'node-pty';
import type { ProcessTree } from './supervisor.ts';

/**
 * ConPTY starts the program only once its pipes are connected, and the pid is 0 until then. The event is not in
 * node-pty's types. It comes before any output, which polling could miss. The interactive stories in test/windows fail
 * without it.
 */
export function untilStarted(child: IPty, program: string): Promise<void> {
  return new Promise((resolve, reject) => {
    const fail = (reason: string): void =>
      reject(new Error(`${program} could not be started in a pseudo-terminal: ${reason}.`));
    (child as unknown as EventEmitter).once('ready_datapipe', () => {
      if (child.pid > 0) resolve();
      else fail('it has no process id');
    });
    child.onExit(({ exitCode }) => fail(`Windows gave the error code ${exitCode}`));
  });
}

/** ConPTY holds its handles until it has seen the exit or is told of it. */
export function releaseAfterEnd(child: IPty, tree: ProcessTree | undefined): void {
  let hasExited = false;
  child.onExit(() => {
    hasExited = true;
  });
  tree?.afterEnd(() => {
    if (!hasExited) child.kill();
  });
}
