import { closeSync } from 'node:fs';
import { isatty } from 'node:tty';

const STANDARD_STREAMS = [0, 1, 2];

/**
 * As it exits, Node restores the settings of each terminal that it started with, and aborts if one has hung up. It
 * passes over a descriptor that is closed. The hang-up story in `interruptions.slow.test.ts` shows whether this is still needed.
 */
export function surviveHangUp(): void {
  const terminals = STANDARD_STREAMS.filter(isatty);
  process.on('exit', () => {
    for (const descriptor of terminals.filter((each) => !isatty(each))) closeSync(descriptor);
  });
}
