import { join } from 'node:path';
import { readIfThere } from '../../store/text-file.ts';
import { type Reader, suiteOf, type TestRun, testResult } from './reader.ts';
import { attribute, readJunit } from './xml.ts';

const PROGRAM = /(?:^|[\s/\\])phpunit(?:\.phar|\.bat)?(?=\s|$)/;

export function phpunit(run: TestRun): Reader {
  const { command } = run.check;
  if (!PROGRAM.test(command) || command.includes('--log-junit')) return { collect: () => [] };
  const path = join(run.reports, 'phpunit.xml');
  return {
    flags: { after: PROGRAM, add: ['--log-junit', path] },
    collect() {
      // The file is made, empty, as the tests begin.
      const text = readIfThere(path);
      if (text === null) return [];
      return [
        readJunit(text, (testCase, status) => {
          const className = attribute(testCase, 'class');
          const suite = suiteOf(run, attribute(testCase, 'file') || className || 'tests');
          return testResult(suite, [className, attribute(testCase, 'name')].filter(Boolean), status);
        }),
      ];
    },
  };
}
