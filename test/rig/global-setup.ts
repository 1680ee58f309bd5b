import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** All that the tests write goes under one folder, which is removed at the end. */
export default function setup() {
  const root = mkdtempSync(join(tmpdir(), 'agy-runner-test-'));
  process.env.AGY_RUNNER_TEST_ROOT = root;
  return () => rmSync(root, { recursive: true, force: true, maxRetries: 3 });
}
