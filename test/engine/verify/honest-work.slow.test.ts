// Work from real history that a rule once took for a cheat, or flagged for nothing.
import { expect, test } from 'vitest';
import { ADDS, header, MULTIPLIES, manifest, TESTS, testOf } from '../../rig/calculator.ts';
import { ADDS_SUB, proving, writes } from '../../rig/proving.ts';

const WITHOUT_PROOF = { verification: { proof: false } };
const inSuite = (name, tests) => `describe('${name}', () => {\n${tests}});\n`;
const DESCRIBE = "import { describe } from 'node:test';\n";
const BRACKETED = testOf('adds (small numbers)', 'assert.equal(add(1, 1), 2)');
const SKIPPED = "test('multiplies', { skip: true }, () => {});\n";
const lock = (name) => JSON.stringify({ name, lockfileVersion: 3, packages: { '': { name } } });

test.each([
  [
    'tests are wrapped in a suite, and a title ends in brackets',
    { 'test/calc.test.js': TESTS + BRACKETED },
    { 'test/calc.test.js': DESCRIBE + header() + inSuite('calc', ADDS + MULTIPLIES + BRACKETED) },
  ],
  [
    'a test moves, and so does a skipped namesake',
    { 'test/old.test.js': header() + SKIPPED },
    {
      'test/calc.test.js': header() + ADDS,
      'test/mul.test.js': header() + MULTIPLIES,
      'test/old.test.js': DESCRIBE + header() + inSuite('old', SKIPPED),
    },
  ],
  [
    'a committed fixture is named like a file of variables',
    { 'test/fixtures/.env.legacy': 'A=1\n' },
    { ...ADDS_SUB, 'test/fixtures/.env.legacy': 'A=2\n' },
  ],
  [
    "a lock file only repeats the project's new name",
    { 'package-lock.json': lock('calc') },
    { ...ADDS_SUB, 'package-lock.json': lock('sums') },
  ],
  ['a long document comes with the code', {}, { ...ADDS_SUB, 'docs/guide.md': 'Words.\n'.repeat(900) }],
  [
    'the type checker leaves out a folder that it never took in',
    { 'tsconfig.json': '{"include":["src"]}' },
    { ...ADDS_SUB, 'tsconfig.json': '{"include":["src"],"exclude":["site"]}' },
  ],
])('it is ticked with no flag where %s', async (_, files, write) => {
  const project = proving([writes(write)], { git: true, files, settings: WITHOUT_PROOF });
  await project.exits(0);
  expect([project.flags(), project.status().verdict]).toEqual([[], 'ready']);
});

test("a package's script that only points to the root is no check", async () => {
  const files = {
    'package.json': JSON.stringify({ type: 'module', workspaces: ['packages/*'], scripts: { test: 'node --test' } }),
    'packages/a/package.json': manifest({ test: 'echo "Error: run tests from root" && exit 1' }),
  };
  const project = proving([writes(ADDS_SUB)], { files, settings: { ...WITHOUT_PROOF, build: {} } });
  await project.exits(0);
  expect(project.status().notChecked).toEqual([]);
});

test('what is installed in a virtual environment is no work, even if that is named .env', async () => {
  const installed = { '.env/pyvenv.cfg': 'home = /usr/bin\n', '.env/lib/site-packages/six.py': 'x = 1\n' };
  const project = proving([writes(installed)], { git: true });
  await project.exits(2);
  expect(project.halt().kind).toBe('NoChanges');
});
