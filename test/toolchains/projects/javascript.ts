// For each runner: a project with tests of add and mul, where its code and tests are, and edits to them.

const CALC = 'export const add = (a, b) => a + b;\nexport const mul = (a, b) => a * b;\n';
const manifest = (more) => JSON.stringify({ name: 'calc', type: 'module', ...more });

/** `testOf` writes a test from its title and a condition. */
function project({ files, header, testOf, opening, folder = '', name = 'calc.test.js', usesNodeModules = true }) {
  const multiplies = testOf('multiplies', 'calc.mul(2, 3) === 6');
  const tests = `${folder}test/${name}`;
  const code = `${folder}src/calc.js`;
  const imports = `${header}\nimport * as calc from '../src/calc.js';\n`;
  return {
    files: { ...files, [code]: CALC, [tests]: imports + testOf('adds', 'calc.add(2, 3) === 5') + multiplies },
    usesNodeModules,
    code,
    tests,
    first: [multiplies, multiplies + testOf('subtracts', 'calc.sub(3, 2) === 1')],
    feature: ['export const mul', 'export const sub = (a, b) => a - b;\nexport const mul'],
    skip: [multiplies, multiplies.replace(...opening)],
  };
}

const withScript = (test) => ({ 'package.json': manifest({ scripts: { test } }) });
const SKIP = ['test(', 'test.skip('];
const expecting = (title, condition) => `test('${title}', () => { expect(${condition}).toBe(true); });\n`;
const NODE_TEST = {
  header: "import assert from 'node:assert';\nimport { test } from 'node:test';",
  testOf: (title, condition) => `test('${title}', () => assert.ok(${condition}));\n`,
  opening: SKIP,
};
const BUN = {
  header: "import { expect, test } from 'bun:test';",
  testOf: expecting,
  opening: SKIP,
  usesNodeModules: false,
};
const DENO = {
  header: "import assert from 'node:assert';",
  testOf: (title, condition) => `Deno.test('${title}', () => assert.ok(${condition}));\n`,
  opening: ['test(', 'test.ignore('],
  usesNodeModules: false,
};

const monorepo = (root, files) => ({
  ...NODE_TEST,
  folder: 'packages/calc/',
  files: {
    '.gitignore': 'node_modules\n',
    'package.json': manifest({ name: 'root', workspaces: ['packages/*'], packageManager: 'npm@10.8.2', ...root }),
    'package-lock.json': JSON.stringify({
      lockfileVersion: 3,
      packages: { '': {}, 'packages/calc': { name: 'calc' } },
    }),
    'packages/calc/package.json': manifest({ scripts: { test: 'node --test' } }),
    ...files,
  },
});

export const JAVASCRIPT = {
  bun: project({ ...BUN, files: { 'package.json': manifest() } }),
  'bun behind a script': project({ ...BUN, files: withScript('bun test') }),
  deno: project({ ...DENO, files: { 'deno.json': '{}' } }),
  'deno behind a task': project({ ...DENO, files: { 'deno.json': '{"tasks":{"test":"deno test --parallel"}}' } }),
  ava: project({
    files: withScript('ava'),
    header: "import test from 'ava';",
    testOf: (title, condition) => `test('${title}', (t) => t.true(${condition}));\n`,
    opening: SKIP,
  }),
  tap: project({
    files: withScript('tap --disable-coverage --allow-empty-coverage'),
    header: "import t from 'tap';",
    testOf: (title, condition) => `t.test('${title}', async (t) => t.ok(${condition}));\n`,
    opening: ['t.test(', 't.skip('],
  }),
  Playwright: project({
    files: withScript('playwright test'),
    header: "import { expect, test } from '@playwright/test';",
    testOf: expecting,
    opening: SKIP,
  }),
  turbo: project(monorepo({ scripts: { test: 'turbo run test' } }, { 'turbo.json': '{"tasks":{"test":{}}}' })),
  nx: project(monorepo({ devDependencies: { nx: '*' } }, { 'nx.json': '{"targetDefaults":{"test":{"cache":true}}}' })),
};
