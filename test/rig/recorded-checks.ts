import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll } from 'vitest';
import { REPOSITORY } from './files.ts';

const IS_RECORDING = Boolean(process.env.RECORD_CHECKS);
const NEVER_READ_BY_CHECKS = ['.antigravity', '.git', 'tasks.md', 'agy-runner.json'];

/**
 * Starting a test runner costs more than all the rest of a verdict. So when a command is given exactly the files that
 * it once ran on, this plays back what it said then. Any other check really runs. To record a test file's checks anew,
 * run the whole file with RECORD_CHECKS=1. It suits only checks that write nothing and always say the same.
 * Returns an `adaptPorts` for `InProcessProject`.
 */
export function recordedChecks(name) {
  const file = join(REPOSITORY, `test/fixtures/check-results/${name}.json`);
  const results = IS_RECORDING || !existsSync(file) ? {} : JSON.parse(readFileSync(file, 'utf8'));
  if (IS_RECORDING) afterAll(() => save(file, results));

  return (ports) => {
    const { checks, path } = ports.head;
    const reallyRun = checks.run;
    checks.run = async (check, outputFile, signal, where) => {
      const root = where?.copy?.root ?? path;
      const key = digestOf(check, root);
      results[key] ??= portable(await reallyRun(check, outputFile, signal, where), root);
      return structuredClone(results[key]);
    };
    return ports;
  };
}

function digestOf({ name, stage, folder, command }, root) {
  const files = readdirSync(root)
    .filter((entry) => !NEVER_READ_BY_CHECKS.includes(entry))
    .flatMap((entry) => filesAt(root, entry))
    .sort()
    .map((path) => [path, readFileSync(join(root, path), 'utf8')]);
  return createHash('sha256')
    .update(JSON.stringify({ name, stage, folder, command, files }))
    .digest('hex')
    .slice(0, 16);
}

function filesAt(root, path) {
  if (!statSync(join(root, path)).isDirectory()) return [path];
  return readdirSync(join(root, path)).flatMap((entry) => filesAt(root, `${path}/${entry}`));
}

/** Without the folders, stack frames and times that differ from one run to the next. */
function portable(result, root) {
  const output = result.output
    .replaceAll(dirname(root), '')
    .replace(/^(\s+at |ℹ duration_ms|npm error A complete log).*\n?/gm, '')
    .replace(/ \([\d.]+ms\)/g, '')
    .replace(/agy-runner-replay-\w+/g, 'replay');
  return { ...result, output, milliseconds: 0 };
}

function save(file, results) {
  const lines = Object.keys(results)
    .sort()
    .map((key) => `${JSON.stringify(key)}: ${JSON.stringify(results[key])}`);
  writeFileSync(file, `{\n${lines.join(',\n')}\n}\n`);
}
