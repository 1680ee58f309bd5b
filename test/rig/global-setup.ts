import { mkdtempSync, readFileSync, statfsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const IN_MEMORY = '/dev/shm';
const MIN_FREE_BYTES = 2 ** 30;

/** All that the tests write goes under one folder, which is removed at the end. */
export default function setup() {
  // The quick tests make many small files, and a disk adds a fifth to their time. All others use the disk.
  const parent = process.env.npm_lifecycle_event === 'test' && canUseMemory() ? IN_MEMORY : tmpdir();
  const root = mkdtempSync(join(parent, 'agy-runner-test-'));
  process.env.AGY_RUNNER_TEST_ROOT = root;
  // Removing it can take many seconds, in which vitest must still hear its last worker stop.
  return () => rm(root, { recursive: true, force: true, maxRetries: 3 });
}

/** A container often makes it small, or forbids running programs from it. */
function canUseMemory() {
  if (process.platform !== 'linux') return false;
  const mounts = readFileSync('/proc/mounts', 'utf8').split('\n');
  const mount = mounts.findLast((line) => line.includes(` ${IN_MEMORY} `));
  if (!mount?.includes(' rw') || mount.includes('noexec')) return false;
  const { bavail, bsize } = statfsSync(IN_MEMORY);
  return bavail * bsize > MIN_FREE_BYTES;
}
