import { existsSync, readdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import picomatch from 'picomatch';
import { ALWAYS_IGNORED } from '../../git/ignore-rules.ts';
import { asset } from '../../process/assets.ts';
import { namesIn } from '../../store/folders.ts';
import { readIfThere } from '../../store/text-file.ts';
import { inFolder, type Reader, type Report, type TestRun, testResult } from './reader.ts';
import { attribute, readJunit } from './xml.ts';

const JVM_REPORT = /(^|\/)(target\/(surefire|failsafe)-reports|build\/test-results\/[^/]+)\/TEST-[^/]*\.xml$/;
const MAX_DEPTH = 8;
/** Large folders that hold no reports. */
const SKIPPED_FOLDER = /^(\..*|src|classes)$/;

/** Maven and Gradle, which write JUnit files beside each module. */
export function jvmReader(run: TestRun): Reader {
  const isJvm =
    /\b(mvnw?|gradlew?)\b/.test(run.check.command) ||
    namesIn(run.cwd).some((name) => /^pom\.xml$|\.gradle(\.kts)?$/.test(name));
  const fresh = isJvm ? watchForFreshFiles(run.cwd, (path) => JVM_REPORT.test(path), MAX_DEPTH) : () => [];
  return {
    flags: {
      after: /(?:^|\s)(?:\.[\\/])?gradlew?(?:\.bat)?(?=\s)/,
      add: ['--continue', '-I', asset('hooks', 'init.gradle')],
    },
    collect: () => fresh().map((path) => fromJunit(run, join(run.cwd, path), path.replace(JVM_REPORT, '$1'))),
  };
}

/** The file, or the glob, that a command's `junit` setting names. */
export function namedJunit(run: TestRun, junit: string): Reader {
  const { base, glob } = picomatch.scan(junit.replaceAll('\\', '/'));
  const folder = glob ? resolve(run.cwd, base) : resolve(run.cwd, base, '..');
  const pattern = glob || base.replace(/.*\//, '') || '*';
  const matches = picomatch(pattern);
  const fresh = watchForFreshFiles(folder, (path) => matches(path), glob ? MAX_DEPTH : 0);
  return {
    collect() {
      const reports = fresh().map((path) => fromJunit(run, join(folder, path), ''));
      return reports.length > 0 ? reports : [{ tests: [], whole: false }];
    },
  };
}

const fromJunit = (run: TestRun, path: string, module: string): Report =>
  readJunit(readIfThere(path), (testCase, status) =>
    testResult(
      inFolder(run, module + (attribute(testCase, 'classname') || 'tests')),
      [attribute(testCase, 'name')],
      status,
    ),
  );

/** The report of a deleted class stays, and still says "passed". So only files that are written from now on count. */
function watchForFreshFiles(root: string, isWanted: (path: string) => boolean, depth: number): () => string[] {
  const changedAt = (path: string): number => statSync(join(root, path)).ctimeMs;
  const list = (): string[] => (existsSync(root) ? filesUnder(root, '', depth).filter(isWanted) : []);
  const timesBefore = new Map(list().map((path) => [path, changedAt(path)]));
  return () => list().filter((path) => changedAt(path) !== timesBefore.get(path));
}

function filesUnder(root: string, inner: string, depthLeft: number): string[] {
  return readdirSync(join(root, inner), { withFileTypes: true }).flatMap((entry) => {
    if (!entry.isDirectory()) return inner + entry.name;
    const isSkipped = depthLeft === 0 || SKIPPED_FOLDER.test(entry.name) || ALWAYS_IGNORED.includes(entry.name);
    return isSkipped ? [] : filesUnder(root, `${inner}${entry.name}/`, depthLeft - 1);
  });
}
