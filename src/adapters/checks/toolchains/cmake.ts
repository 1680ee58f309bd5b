import type { TestResult } from '../../../engine/verify/checks.ts';
import { CMAKE_BUILD_FOLDER } from '../../git/ignore-rules.ts';
import { inFolder, type Reader, type TestRun, TextReports, testResult } from '../reports/reader.ts';
import type { CheckDraft, Toolchain } from '../toolchain.ts';

const ENABLES_TESTS = /^\s*(?:enable_testing|include\s*\(\s*CTest)\b/im;

export const cmake: Toolchain = {
  name: 'cmake',
  manifest: /^CMakeLists\.txt$/,
  // Beside another manifest, it describes an extension that the other toolchain builds.
  yieldsTo: 'any',
  detect(folder) {
    const text = folder.read('CMakeLists.txt');
    const isTopProject = /^\s*project\s*\(/im.test(text) && !folder.above.some((above) => above.has('CMakeLists.txt'));
    const hasTests = ENABLES_TESTS.test(text);
    if (!isTopProject || (folder.path !== '' && !hasTests)) return [];
    const scratchFolder = CMAKE_BUILD_FOLDER;
    const checks: CheckDraft[] = [
      { stage: 'build', name: 'configure', argv: ['cmake', '-S', '.', '-B', scratchFolder], scratchFolder },
      { stage: 'build', argv: ['cmake', '--build', scratchFolder] },
    ];
    // Visual Studio's generator builds Debug unless it is told otherwise, and ctest must be told the same.
    const ctest = ['ctest', '--test-dir', scratchFolder, '--build-config', 'Debug', '--output-on-failure'];
    return hasTests ? [...checks, { stage: 'test', argv: ctest }] : checks;
  },
};

const RESULT = /^ *\d+\/\d+ Test +#\d+: (?<name>.+?) \.* *(?<outcome>Passed|\*\*\*.*?) +[\d.]+ sec$/;

export function ctestReader(run: TestRun): Reader {
  const reports = new TextReports();
  return {
    line(text) {
      const { name, outcome = '' } = RESULT.exec(text)?.groups ?? {};
      if (name && !reports.isOpen) reports.begin();
      if (name) reports.add(testResult(inFolder(run, 'ctest'), [name], statusOf(outcome)));
      if (reports.isOpen && /^(?:\d+% tests passed|No tests were found)/.test(text)) reports.end(null);
      return text;
    },
    collect: () => reports.all(),
  };
}

function statusOf(outcome: string): TestResult['status'] {
  if (outcome === 'Passed') return 'passed';
  return /Skipped|Disabled/.test(outcome) ? 'skipped' : 'failed';
}
