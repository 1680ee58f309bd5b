import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { testRun } from '../rig/check.ts';
import { REPOSITORY, temporaryFolder, writeFiles } from '../rig/files.ts';

function project(script, files, toolsFrom = REPOSITORY) {
  const root = writeFiles(temporaryFolder(), {
    'package.json': JSON.stringify({ scripts: { test: 'npm run -s inner && echo after', inner: script } }),
    ...files,
  });
  symlinkSync(join(toolsFrom, 'node_modules'), join(root, 'node_modules'), 'junction');
  return root;
}

const SUITE = `describe('s', () => {
  it('same', () => { if (process.env.AGY_RUNNER_REPORTS) throw new Error('the hooks leaked'); });
  it('same', () => { throw new Error('the cause'); });
  it.skip('later', () => {});
});
`;
const NODE = "const { describe, it } = require('node:test');\n";
const EXPECTED = [
  'failed test/a.test.js › s › same #2',
  'passed test/a.test.js › s › same',
  'skipped test/a.test.js › s › later',
];

describe("from the user's own unchanged script", () => {
  test.each([
    ['node --test', NODE],
    ['node --test --test-reporter=tap test/a.test.js test/b.test.js', NODE],
    ['vitest --watch --globals', ''],
    ['jest --watchAll', ''],
  ])('%s gives each test, a file that does not load, and readable output', async (script, header) => {
    const result = await testRun(
      project(script, { 'test/a.test.js': header + SUITE, 'test/b.test.js': "throw new Error('at load');" }),
      'npm test',
    );
    expect(result).toMatchObject({
      outcome: 'failed',
      tests: ['broken test/b.test.js', ...EXPECTED],
      output: expect.stringMatching(/the cause|at load/),
    });
  });

  test.each([
    ['mocha', 'mocha -R dot', REPOSITORY],
    ['mocha in parallel', 'mocha --parallel --jobs 2', REPOSITORY],
    ['mocha 3', 'mocha --bail -R dot', import.meta.dirname],
    ['mocha 6.0', 'mocha --reporter spec --bail test', join(import.meta.dirname, 'mocha-6')],
  ])('%s gives each test and readable output', async (_, script, toolsFrom) => {
    const result = await testRun(project(script, { 'test/a.test.js': SUITE }, toolsFrom), 'npm test');
    expect(result).toMatchObject({ outcome: 'failed', tests: EXPECTED, output: expect.stringContaining('the cause') });
  });

  test.each(['jest', 'mocha'])(
    '%s that exits 0 from inside a test has not passed, and with no tests it is empty',
    async (runner) => {
      const command = `node_modules/.bin/${runner}`;
      const exitsEarly = project('', { 'test/a.test.js': "it('a', () => process.reallyExit(0));" });
      expect((await testRun(exitsEarly, command)).outcome).toBe('unreported');
      expect((await testRun(project('', {}), command)).outcome).toBe('empty');
    },
  );
});
