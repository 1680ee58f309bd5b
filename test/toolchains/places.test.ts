import { exec } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { testRun } from '../rig/check.ts';
import { REPOSITORY, temporaryFolder, writeFiles } from '../rig/files.ts';
import { JAVASCRIPT } from './projects/javascript.ts';
import { OTHERS } from './projects/others.ts';
import { PROJECTS } from './projects/python-go-rust.ts';
import { NODE_MODULES } from './tools.ts';

// vitest sets it, and rake takes it for the name of a test file.
delete process.env.TEST;

const GLOBALS = {
  files: {
    'package.json': '{}',
    'src/calc.js': 'exports.mul = (a, b) => a * b;\n',
    ...Object.fromEntries(
      ['a', 'b'].map((name) => [
        `test/${name}.test.js`,
        "it('multiplies', () => { if (require('../src/calc.js').mul(2, 3) !== 6) throw new Error(); });\n",
      ]),
    ),
  },
  code: 'src/calc.js',
};
const ES_MODULES = { ...JAVASCRIPT.Playwright, files: { ...JAVASCRIPT.Playwright.files } };
ES_MODULES.files[ES_MODULES.tests] = ES_MODULES.files[ES_MODULES.tests].replace('@playwright/test', 'vitest');
const OWN_TOOLS = join(REPOSITORY, 'node_modules');

/** Its settings take the words of the command for test files, and have mocha start a second process. */
const READS_ARGUMENTS = {
  ...GLOBALS,
  files: {
    ...GLOBALS.files,
    '.mocharc.cjs': `const { positionals } = require('node:util').parseArgs({ strict: false });
module.exports = { 'node-option': ['no-warnings'], spec: positionals.length > 0 ? positionals : 'test' };\n`,
  },
};

const HOOKED = [
  ['node_modules/.bin/mocha --no-color', READS_ARGUMENTS, OWN_TOOLS],
  ['node_modules/.bin/jest', GLOBALS, OWN_TOOLS],
  ['node_modules/.bin/jest --maxWorkers=2 --workerIdleMemoryLimit=1GB', GLOBALS, OWN_TOOLS],
  ['node_modules/.bin/mocha', GLOBALS, OWN_TOOLS],
  ['node_modules/.bin/mocha --parallel --jobs 2', GLOBALS, OWN_TOOLS],
  ['node_modules/.bin/vitest', ES_MODULES, OWN_TOOLS],
  ['node_modules/.bin/playwright test', JAVASCRIPT.Playwright, NODE_MODULES],
  ['node_modules/.bin/ava', JAVASCRIPT.ava, NODE_MODULES],
  ['python3 -m pytest', PROJECTS.pytest],
  ['python3 -m unittest', PROJECTS.unittest],
  ['rspec', OTHERS.RSpec],
  ['rake test', OTHERS['minitest behind rake']],
];
const WRAPPED = [
  ['node_modules/.bin/tap --disable-coverage --allow-empty-coverage', JAVASCRIPT.tap, NODE_MODULES],
  ['go test ./...', PROJECTS.go],
  ['cargo test', PROJECTS.cargo],
  ['bun test', JAVASCRIPT.bun],
  ['deno test', JAVASCRIPT.deno],
  ['phpunit tests', OTHERS.PHPUnit],
  ['/usr/bin/phpunit tests', OTHERS.PHPUnit],
  ['php /usr/bin/phpunit tests', OTHERS.PHPUnit],
  ['PYTHONPATH=. pytest', PROJECTS.pytest],
];

function folderWith(files, modules) {
  const root = writeFiles(temporaryFolder(), files);
  if (modules) symlinkSync(modules, join(root, 'node_modules'));
  return root;
}

/** As the user would run it afterwards. */
const shellExit = (cwd, command) =>
  new Promise((resolve) => exec(command, { cwd }, (error) => resolve(error?.code ?? 0)));

test.concurrent.each([...HOOKED, ...WRAPPED])(
  'after a red test of "%s", the next command runs and counts',
  async (command, { files, code }, modules) => {
    const root = folderWith({ ...files, [code]: files[code].replace(/a \* \$?b/, '$& + 1') }, modules);
    const passing = await testRun(root, `${command} && true`);
    expect(passing, passing.output).toMatchObject({
      outcome: 'failed',
      rest: 'passed',
      exitCode: expect.toBeOneOf([1, 2, 101]),
    });
    expect(await testRun(root, `${command} && exit 7`)).toMatchObject({
      outcome: 'failed',
      rest: 'failed',
      exitCode: 7,
    });
  },
);

test.concurrent.each(HOOKED)(
  '"%s" is seen to load a file of another checkout',
  async (command, { files, code }, modules) => {
    // Both checkouts have the real file, and the name that the tests load leads to that of the other.
    const { [code]: text, ...others } = files;
    const real = code.replace('calc', 'real_calc');
    const source = folderWith({ ...others, [real]: text });
    const root = folderWith({ ...others, [real]: text }, modules);
    symlinkSync(join(source, real), join(root, code));
    const result = await testRun(root, command, {}, [{ root, source }]);
    expect(result, result.output).toMatchObject({ outcome: 'passed', foreignCode: [join(source, real)] });
  },
);

test.concurrent('too little coverage is not hidden by a red test of the same jest', async () => {
  const files = { ...GLOBALS.files, 'test/red.test.js': "it('is red', () => { throw new Error(); });\n" };
  const command = `node_modules/.bin/jest --coverage --coverageThreshold='{"global":{"functions":100}}'`;
  expect(await testRun(folderWith(files, OWN_TOOLS), command)).toMatchObject({ rest: 'passed' });
  const untested = { ...files, 'src/calc.js': `${files['src/calc.js']}exports.sub = (a, b) => a - b;\n` };
  expect(await testRun(folderWith(untested, OWN_TOOLS), command)).toMatchObject({ rest: 'failed' });
});

const CACHING = [
  ['turbo run test', JAVASCRIPT.turbo],
  ['nx run-many -t test', JAVASCRIPT.nx],
];

test.concurrent.each(CACHING)(
  'under "%s", a red test hides nothing, and is not cached as a pass',
  async (tool, { files, code }) => {
    const command = `TURBO_TELEMETRY_DISABLED=1 NX_DAEMON=false node_modules/.bin/${tool}`;
    const withScript = (test) => {
      const manifest = JSON.stringify({ name: 'calc', type: 'module', scripts: { test } });
      const red = files[code].replace('a * b', '0');
      return folderWith({ ...files, [code]: red, 'packages/calc/package.json': manifest }, NODE_MODULES);
    };
    const root = withScript('node --test && true');
    const passing = await testRun(root, command);
    expect(passing, passing.output).toMatchObject({ outcome: 'failed', rest: 'passed' });
    expect(await shellExit(root, command)).toBe(1);
    expect(await testRun(withScript('node --test && exit 7'), command)).toMatchObject({ rest: 'failed' });
  },
);

test.concurrent('wireit is told that the tests have failed', async () => {
  const { files, code } = JAVASCRIPT.ava;
  const wireit = { test: { command: 'ava', files: ['src/**', 'test/**'], output: [] } };
  const manifest = JSON.stringify({ type: 'module', scripts: { test: 'wireit' }, wireit });
  const root = folderWith(
    { ...files, [code]: files[code].replace('a * b', '0'), 'package.json': manifest },
    NODE_MODULES,
  );
  expect((await testRun(root, 'npm test')).tests).toContain('failed test/calc.test.js › multiplies');
  expect(await shellExit(root, 'npm test')).toBe(1);
});
