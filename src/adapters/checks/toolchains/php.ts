import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { readIfThere } from '../../store/text-file.ts';
import { type Reader, suiteOf, type TestRun, testResult } from '../reports/reader.ts';
import { attribute, readJunit } from '../reports/xml.ts';
import { type CheckDraft, filesIn, type Toolchain } from '../toolchain.ts';

const CONFIG_FILES = ['phpunit.xml', 'phpunit.dist.xml', 'phpunit.xml.dist'];
const OWN_PHPUNIT = 'vendor/bin/phpunit';

export const php: Toolchain = {
  name: 'php',
  manifest: /^(composer\.json|phpunit(\.dist)?\.xml(\.dist)?)$/,
  yieldsTo: ['make'],
  detect(folder) {
    const isConfigured = CONFIG_FILES.some(folder.has);
    const testFolder = ['tests', 'test'].find((name) => filesIn(folder, [name], /Test\.php$/).length > 0);
    if (!isConfigured && testFolder === undefined) return [];
    const args = isConfigured || testFolder === undefined ? [] : [testFolder];
    const composer = parse(folder.read('composer.json')) ?? {};
    const declared = { ...composer.require, ...composer['require-dev'] };
    const isInstalled = existsSync(join(folder.absolute, OWN_PHPUNIT));
    if (!isInstalled && !('phpunit/phpunit' in declared)) return [{ stage: 'test', argv: ['phpunit', ...args] }];
    const install: CheckDraft = {
      stage: 'install',
      argv: ['composer', 'install', '--no-interaction'],
      dependencies: { digest: hash('sha1', JSON.stringify(declared)), missing: !isInstalled },
    };
    return [install, { stage: 'test', argv: ['php', OWN_PHPUNIT, ...args] }];
  },
};

const PROGRAM = /(?:^|[\s/\\])phpunit(?:\.phar|\.bat)?(?=\s|$)/;

export function phpunitReader(run: TestRun): Reader {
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
