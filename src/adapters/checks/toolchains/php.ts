import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import type { CheckDraft, Toolchain } from '../toolchain.ts';
import { filesIn } from './usual-tests.ts';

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
