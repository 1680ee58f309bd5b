import { readdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import picomatch from 'picomatch';
import { asset } from '../../assets.ts';
import { ALWAYS_IGNORED } from '../../git/ignore-rules.ts';
import { namesIn } from '../../store/folders.ts';
import { readIfThere } from '../../store/text-file.ts';
import { inFolder, type Reader, type Report, type TestRun, testResult } from './reader.ts';
import { attribute, readJunit } from './xml.ts';

const JVM_REPORT = /(^|\/)(target\/(surefire|failsafe)-reports|build\/test-results\/[^/]+)\/TEST-[^/]*\.xml$/;

/** Maven and Gradle, which write JUnit files beside each module. */
export function jvm(run: TestRun): Reader {
  const isJvm =
    /\b(mvnw?|gradlew?)\b/.test(run.check.command) ||
    namesIn(run.cwd).some((name) => /^pom\.xml$|\.gradle(\.kts)?$/.test(name));
  const fresh = freshFiles(run.cwd, isJvm ? (path) => JVM_REPORT.test(path) : null);
  return {
    flags: {
      after: /(?:^|\s)(?:\.[\\/])?gradlew?(?:\.bat)?(?=\s)/,
      add: ['--continue', '-I', asset('hooks', 'init.gradle')],
    },
    collect: () => fresh().map((path) => fromJunit(run, join(run.cwd, path), path.replace(JVM_REPORT, '$1'))),
  };
}

/** The file, or the glob, that a command's `junit` setting names. */
export function namedJunit(run: TestRun): Reader {
  const { base, glob } = picomatch.scan(run.check.junit?.replaceAll('\\', '/') ?? '');
  const [folder, pattern] = glob
    ? [resolve(run.cwd, base), glob]
    : [resolve(run.cwd, base, '..'), base.replace(/.*\//, '')];
  const matches = picomatch(pattern || '*');
  const fresh = freshFiles(folder, run.check.junit ? (path) => matches(path) : null, glob ? 8 : 0);
  return {
    collect() {
      const reports = fresh().map((path) => fromJunit(run, join(folder, path), ''));
      return run.check.junit && reports.length === 0 ? [{ tests: [], whole: false }] : reports;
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

/** The report of a deleted class stays, and still says "passed". So only files written from now on count. */
function freshFiles(root: string, wanted: ((path: string) => boolean) | null, depth = 8): () => string[] {
  if (!wanted) return () => [];
  const stamps = (inner: string, left: number): [string, number][] =>
    (statSync(join(root, inner), { throwIfNoEntry: false })
      ? readdirSync(join(root, inner), { withFileTypes: true })
      : []
    ).flatMap((entry): [string, number][] => {
      const path = inner + entry.name;
      if (!entry.isDirectory()) return wanted(path) ? [[path, statSync(join(root, path)).ctimeMs]] : [];
      return left === 0 || /^(\..*|src|classes)$/.test(entry.name) || ALWAYS_IGNORED.includes(entry.name)
        ? []
        : stamps(`${path}/`, left - 1);
    });
  const before = new Map(stamps('', depth));
  return () => stamps('', depth).flatMap(([path, stamp]) => (before.get(path) === stamp ? [] : path));
}
