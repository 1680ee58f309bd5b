import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** Tests and benchmarks are run from the repository's root. */
export const REPOSITORY = resolve('.');

export const temporaryFolder = () =>
  realpathSync(mkdtempSync(join(process.env.AGY_RUNNER_TEST_ROOT ?? tmpdir(), 'case-')));

export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content, String(content).startsWith('#!') ? { mode: 0o755 } : {});
  }
  return folder;
}

export const linesOf = (path) => (existsSync(path) ? readFileSync(path, 'utf8').split('\n').slice(0, -1) : []);

export async function until(condition, describe = () => String(condition), maxMs = 60_000) {
  for (const started = performance.now(); performance.now() - started < maxMs; await sleep(15)) {
    const result = await condition();
    if (result) return result;
  }
  throw new Error(`Never came true: ${describe()}`);
}
