import { closeSync, fstatSync } from 'node:fs';
import { isatty } from 'node:tty';

const STANDARD_STREAMS = [0, 1, 2];

/**
 * As it exits, Node restores the settings of each terminal that it started with, and aborts if one has hung up. It
 * passes over a descriptor that is closed. The hang-up story in `interruptions.slow.test.ts` shows whether this is still needed.
 */
export function surviveHangUp(): void {
  // Node does not inherit that `nohup` has the signal ignored.
  if (isOutputToFile()) process.on('SIGHUP', () => {});
  const terminals = STANDARD_STREAMS.filter(isatty);
  process.on('exit', () => {
    for (const descriptor of terminals.filter((each) => !isatty(each))) closeSync(descriptor);
  });
}

/** As under `nohup`. Nobody is then waiting at a terminal or at the other end of a pipe. */
export function isOutputToFile(): boolean {
  const stats = fstatSync(1);
  return !isatty(1) && (stats.isFile() || stats.isCharacterDevice());
}
