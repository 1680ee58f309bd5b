import { spawn } from 'node-pty';
import { expect, test } from 'vitest';
import { drainOnExit } from '../../../src/adapters/process/pty-drain.ts';

/** Reading is paused until the child has gone, as flow control may have it. */
function received(prepare) {
  const child = spawn('/bin/sh', ['-c', 'printf "last words"'], { encoding: null });
  let output = '';
  prepare(child);
  child.onData((data) => {
    output += data;
  });
  child.pause();
  return new Promise((resolve) => child.onExit(() => resolve(output)));
}

test.runIf(process.platform === 'linux')("node-pty loses a child's last output, and drainOnExit keeps it", async () => {
  expect(await received(drainOnExit)).toBe('last words');
  // When this fails, node-pty has been mended and pty-drain.ts can go.
  expect(await received(() => {})).toBe('');
});
