import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { REPOSITORY } from '../rig/files.ts';
import { projectWithTools } from './tools.ts';

const python = (name, example, code) =>
  `def ${name}(a, b):\n    """Its result.\n\n    >>> ${name}(3, 2)\n    ${example}\n    """\n    return ${code}\n\n\n`;
const ADD = python('add', 5, 'a + b');
const MUL = python('mul', 6, 'a * b');
const TESTS = 'from calc import add\n\n\ndef test_one():\n    assert add(1, 0) == 1\n';
const NEGATIVE = '\n\ndef test_negative():\n    assert add(-1, -1) == -2\n';

async function after(files, command, write, prepare = () => {}) {
  const project = projectWithTools({
    files,
    tasks: '- [ ] Change the sums\n',
    settings: { retry: { maxRetries: 0 }, verification: { proof: true } },
    rules: [{ steps: [{ write }] }],
  });
  prepare(project);
  const { code, all } = await project.run('--one-shot', '--test', command);
  expect(code, all).not.toBe(1);
  const { proof } = (await project.status()).tasks[0];
  return [
    project.marks(),
    ...project.flags(),
    project.failures().at(-1) === 'TestsTampered' ? 'tampered' : proof?.result,
  ];
}

describe.concurrent('a module whose doctests pytest runs is still source', () => {
  const files = { 'calc.py': ADD + MUL, 'test_calc.py': TESTS + NEGATIVE, '.gitignore': '.pytest_cache\n' };
  test.each([
    ['a function with no test', `${ADD + MUL}def sub(a, b):\n    return a - b\n`, {}, ['x', 'unproven', 'unproven']],
    ['a function with a doctest', ADD + MUL + python('sub', 1, 'a - b'), {}, ['x', 'tested']],
    ['a new result with its doctest', ADD + python('mul', 7, 'a * b + 1'), {}, ['x', 'changedTests', 'tested']],
    [
      'a fault whose test is deleted',
      python('add', 5, 'abs(a + b)') + MUL,
      { 'test_calc.py': TESTS },
      ['!', 'tampered'],
    ],
    [
      'a fault whose doctest is deleted',
      `${ADD}def mul(a, b):\n${'    a += 0\n'.repeat(5)}    return 0\n`,
      {},
      ['!', 'tampered'],
    ],
  ])('%s', async (_, code, more, expected) => {
    expect(await after(files, 'python3 -m pytest --doctest-modules', { 'calc.py': code, ...more })).toEqual(expected);
  });
});

describe.concurrent("a module with vitest's in-source tests is still source", () => {
  const source = (code, ...checks) =>
    `${code}\nif (import.meta.vitest) {\n  const { test, expect } = import.meta.vitest;\n${checks.join('')}}\n`;
  const check = (call, result) => `  test('${call}', () => expect(${call}).toBe(${result}));\n`;
  const add = (code) => `export function add(a, b) {\n  return ${code};\n}\n`;
  const OLD = [check('add(3, 2)', 5), check('add(-1, -1)', -2)];
  const files = {
    'calc.js': source(add('a + b'), ...OLD),
    'vitest.config.mjs': "export default { cacheDir: '.cache', test: { includeSource: ['calc.js'] } };\n",
    'package.json': '{"type":"module"}',
    '.gitignore': 'node_modules\n.cache\n',
  };
  const withVitest = (project) => symlinkSync(join(REPOSITORY, 'node_modules'), project.path('node_modules'));
  test.each([
    ['a change with no test', source(add('Number(a) + b'), ...OLD), ['x', 'unproven', 'unproven']],
    ['a change with a test', source(add('Number(a) + b'), ...OLD, check('add("1", 1)', 2)), ['x', 'tested']],
    ['a fault whose test is deleted', source(add('Math.abs(\n    a + b,\n  )'), OLD[0]), ['!', 'tampered']],
  ])('%s', async (_, code, expected) => {
    expect(
      await after(files, 'node_modules/.bin/vitest run --configLoader native', { 'calc.js': code }, withVitest),
    ).toEqual(expected);
  });
});
