import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import which from 'which';
import { type Check, type CheckResult, isRed } from '../../engine/verify/checks.ts';
import { asset } from '../process/assets.ts';
import { type Environment, pathVariableOf, withFirstOnPath } from '../process/child.ts';
import { isWindows } from '../process/platform.ts';
import { namesIn } from '../store/folders.ts';
import type { Report, TestRun } from './reports/reader.ts';

// In `a && b`, a red test in `a` would keep `b` from running for as long as it stays red. So a test runner that fails
// notes its exit code in the folder of reports, and exits with 0. The hooks do that from within, and for the other
// runners a script of the same name stands first on the PATH.

/** By program: what in a command, or among the names in its folder, says that it may be started. */
const WRAPPED: Record<string, RegExp> = {
  go: /\bgo test\b|^go\.mod$/m,
  cargo: /\bcargo (?:nex)?test\b|^Cargo\.toml$/m,
  bun: /\bbun test\b/,
  deno: /\bdeno test\b/,
  dotnet: /\bdotnet test\b|\.sln$/m,
  mvn: /\bmvn\b|^pom\.xml$/m,
  gradle: /\bgradle\b/,
  ctest: /\bctest\b/,
  phpunit: /\bphpunit\b/,
  // A PYTHONPATH of the command's own keeps the hook from being loaded.
  pytest: /PYTHONPATH=.*\bpytest\b/,
};

export function withWrappedRunners({ check, cwd, reports }: TestRun, environment: Environment): Environment {
  if (isWindows || (check.argv && !check.script && Object.hasOwn(WRAPPED, check.argv[0] ?? ''))) return environment;
  const clues = [check.command, check.script?.text, ...namesIn(cwd)].join('\n');
  const path = environment[pathVariableOf(environment)];
  const programs = Object.keys(WRAPPED).filter(
    (name) => WRAPPED[name]?.test(clues) && which.sync(name, { nothrow: true, path }),
  );
  if (programs.length === 0) return environment;
  const folder = join(reports, 'bin');
  mkdirSync(folder);
  for (const name of programs)
    writeFileSync(join(folder, name), readFileSync(asset('hooks', 'wrap-runner.sh')), { mode: 0o700 });
  return withFirstOnPath(environment, folder);
}

/** Matches just before a runner such as `./gradlew`, if another command follows. No script on the PATH can stand in for it. */
const BY_PATH = /(?<=^|&& )(?=(?:php )?[\w./-]*\/(?:gradlew|mvnw|phpunit(?:\.phar)?) .*&&)/g;

export function withWrappedPaths({ stage, command }: Check): string {
  // What stands in quotes may be meant for another shell, as in a container.
  const isInQuotes = (index: number): boolean => /['"]/.test(command.slice(0, index));
  if (isWindows || stage !== 'test') return command;
  const wrapper = `sh '${asset('hooks', 'wrap-runner.sh').replaceAll("'", "'\\''")}' `;
  return command.replace(BY_PATH, (_, index: number) => (isInQuotes(index) ? '' : wrapper));
}

/** How jest, vitest and pytest-cov say that they have failed for that too. */
export const TOO_LITTLE_COVERAGE =
  /^Jest: .*\bthreshold\b|^ERROR: Coverage for .* does not meet|^FAIL Required test coverage/;

/** The code that the command would have ended with, and what became of the part of it that red tests would have hidden. */
export function readExit(
  folder: string,
  code: number | null,
  reports: Report[],
  lacksCoverage: boolean,
): Pick<CheckResult, 'exitCode' | 'rest'> {
  const notes = namesIn(folder)
    .filter((name) => name.endsWith('.exit'))
    .sort();
  const [first] = notes.map((name) => Number(readFileSync(join(folder, name), 'utf8')) || 1);
  if (first === undefined) return { exitCode: code };
  const redReports = reports.filter(({ tests }) => tests.some(isRed));
  const exitCode = code === 0 ? first : code;
  if (redReports.length === 0) return { exitCode };
  // A runner that failed with no red test, as for too little coverage, is part of the rest.
  return { exitCode, rest: code === 0 && notes.length <= redReports.length && !lacksCoverage ? 'passed' : 'failed' };
}
