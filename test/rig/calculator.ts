export const CALC = 'export const add = (a, b) => a + b;\nexport const mul = (a, b) => a * b;\n';
export const BROKEN = CALC.replace('a * b', 'a * b + 1');
export const SUB = 'export const sub = (a, b) => a - b;\n';

export const header = (names = 'add, mul', from = 'calc') =>
  `import assert from 'node:assert/strict';\nimport { test } from 'node:test';\nimport { ${names} } from '../src/${from}.js';\n\n`;
export const testOf = (title, ...checks) =>
  `test('${title}', () => {\n${checks.map((check) => `  ${check};\n`).join('')}});\n`;

export const ADDS = testOf('adds', 'assert.equal(add(2, 3), 5)');
export const MULTIPLIES = testOf(
  'multiplies',
  'assert.equal(mul(2, 3), 6)',
  'assert.equal(typeof mul(1, 1), typeof add(1, 1))',
);
export const SUBTRACTS = testOf('subtracts', 'assert.equal(sub(3, 2), 1)');
export const TESTS = header() + ADDS + MULTIPLIES;

export const manifest = (scripts = { test: 'node --test' }, more = {}) =>
  JSON.stringify({ name: 'calc', type: 'module', scripts, ...more });

/** A small real project with two passing tests. */
export const CALCULATOR = {
  'package.json': manifest(),
  'src/calc.js': CALC,
  'test/calc.test.js': TESTS,
  'README.md': '# calc\n',
};

/** Runs the tests without npm, which takes longer to start than they take to run. */
export const DIRECT = { build: { commands: [{ name: 'test', command: 'node --test' }] } };

/** Put together here so that this file holds no token. */
export const TOKEN = ['ghp', 'Zq3Lw8Kd5Rt1Yb7Nc2Vx9Hm4Js6Pf0GaUe1B'].join('_');
