// The set-up of tests that shares a file with other things, as a section of a manifest does.

import { isDeepStrictEqual } from 'node:util';
import { valueAt } from '../../text/data.ts';
import { anyOf } from '../../text/patterns.ts';
import { formatToml, parseToml, type TomlTable } from '../../text/toml.ts';

/** pytest's section of `setup.cfg`, up to the next section. */
export const PYTEST_SECTION = /^\[(?:tool[.:])?pytest.*\]\s*$(?:(?!^\[)[\s\S])*/gm;
/** The path of a manifest that may configure a test runner. */
export const MANIFEST_WITH_TEST_SET_UP = /(^|\/)(package\.json|pyproject\.toml|setup\.cfg)$/;
/** The path of a build file of Maven, Gradle, Cargo, MSBuild, CMake or Rake. */
export const BUILD_FILE =
  /(^|\/)(pom\.xml|build\.gradle(\.kts)?|Cargo\.toml|CMakeLists\.txt|Rakefile|[^/]*\.(\w\wproj|props))$/;
/** In a build file: a setting that can keep tests from running or from failing the build. */
export const TEST_SWITCH = anyOf(
  // Maven
  /skipTests|maven\.test\.|testFailureIgnore|<excludes?>/gm,
  // Gradle
  /ignoreFailures|\bexclude(Tags)?\b[ (]["']|enabled\s*=\s*false/,
  // Cargo
  /^\s*(auto|doc)?tests?\s*=\s*false|harness\s*=/,
  // MSBuild
  /IsTestProject|Compile Remove/,
  // CMake
  /\b(?:WILL_FAIL|DISABLED|(?:PASS|SKIP)_REGULAR_EXPRESSION|SKIP_RETURN_CODE)\b/,
  // Rake
  /\.(?:pattern|test_files|test_globs)\s*=.*/,
);

const CMAKE_TEST = /^\s*add_test\s*\([^)]*\)/gim;
/** The sections of a package.json that configure a test runner. */
const RUNNER_SECTIONS = ['jest', 'mocha', 'ava', 'tap'];

/** A manifest as it is now, but with the test set-up that it had before. Null if that set-up did not change. */
export function withOldSetUp(path: string, before: string, after: string, scriptChanged: boolean): string | null {
  if (path.endsWith('package.json')) return withOldPackageSetUp(before, after, scriptChanged);
  if (scriptChanged) return before;
  if (BUILD_FILE.test(path)) {
    const hasSameSwitches = isDeepStrictEqual(before.match(TEST_SWITCH), after.match(TEST_SWITCH));
    const registered = new Set(after.match(CMAKE_TEST));
    const keepsTests = (before.match(CMAKE_TEST) ?? []).every((test) => registered.has(test));
    return hasSameSwitches && keepsTests ? null : before;
  }
  if (path.endsWith('.toml')) return withOldPytestTable(before, after);
  const oldSections = pytestSections(before);
  if (oldSections === pytestSections(after)) return null;
  return `${after.replace(PYTEST_SECTION, '')}\n${oldSections}\n`;
}

const pytestSections = (text: string): string => (text.match(PYTEST_SECTION) ?? []).join('\n').trim();

function withOldPytestTable(before: string, after: string): string | null {
  const now = parseToml(after);
  const pytest = valueAt(parseToml(before), 'tool', 'pytest');
  if (isDeepStrictEqual(pytest, valueAt(now, 'tool', 'pytest'))) return null;
  return formatToml({ ...now, tool: { ...(now.tool as TomlTable | undefined), pytest } });
}

function withOldPackageSetUp(before: string, after: string, scriptChanged: boolean): string | null {
  try {
    const old = JSON.parse(before);
    const now = JSON.parse(after);
    const hasSameRunners = RUNNER_SECTIONS.every((name) => isDeepStrictEqual(old[name], now[name]));
    if (hasSameRunners && !scriptChanged) return null;
    const oldRunners = Object.fromEntries(RUNNER_SECTIONS.map((name) => [name, old[name]]));
    return JSON.stringify({ ...now, ...oldRunners, scripts: { ...now.scripts, ...old.scripts } });
  } catch {
    // A manifest that does not parse is the build's to report.
    return null;
  }
}
