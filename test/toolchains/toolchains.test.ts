import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import which from 'which';
import { testRun } from '../rig/check.ts';
import { temporaryFolder, writeFiles } from '../rig/files.ts';
import { Project } from '../rig/project.ts';

const PYTHON = { 'calc.py': 'def add(a, b):\n    return a + b\n\ndef mul(a, b):\n    return a * b\n' };
const GO_TEST = (name, check) => `\nfunc Test${name}(t *testing.T) {\n\tif ${check} {\n\t\tt.Fatal("wrong")\n\t}\n}\n`;
const RUST_TEST = (name, check) => `    #[test]\n    fn ${name}() {\n        assert_eq!(${check});\n    }\n`;

/** For each runner: a project, where its code and tests are, and the text of a test to drop, to skip, and to write first. */
const PROJECTS = {
  pytest: {
    files: {
      ...PYTHON,
      'pyproject.toml': '[tool.pytest.ini_options]\n',
      'tests/test_calc.py':
        'import pytest\nfrom calc import add, mul\n\ndef test_add():\n    assert add(2, 3) == 5\n\ndef test_mul():\n    assert mul(2, 3) == 6\n',
    },
    code: 'calc.py',
    tests: 'tests/test_calc.py',
    drop: 'def test_mul():\n    assert mul(2, 3) == 6\n',
    skip: ['def test_mul', '@pytest.mark.xfail\ndef test_mul'],
    first: [
      'from calc import add, mul\n',
      'from calc import add, mul, sub\n\ndef test_sub():\n    assert sub(3, 2) == 1\n',
    ],
    feature: ['def mul', 'def sub(a, b):\n    return a - b\n\ndef mul'],
  },
  unittest: {
    files: {
      ...PYTHON,
      'test_calc.py':
        'import unittest\nimport calc\n\nclass T(unittest.TestCase):\n    def test_add(self):\n        """A docstring."""\n        self.assertEqual(calc.add(2, 3), 5)\n\n    def test_mul(self):\n        self.assertEqual(calc.mul(2, 3), 6)\n',
    },
    code: 'calc.py',
    tests: 'test_calc.py',
    drop: '    def test_mul(self):\n        self.assertEqual(calc.mul(2, 3), 6)\n',
    skip: ['    def test_mul', '    @unittest.skip("later")\n    def test_mul'],
    first: [
      '    def test_mul',
      '    def test_sub(self):\n        self.assertEqual(calc.sub(3, 2), 1)\n\n    def test_mul',
    ],
    feature: ['def mul', 'def sub(a, b):\n    return a - b\n\ndef mul'],
  },
  go: {
    files: {
      'go.mod': 'module calc\n\ngo 1.19\n',
      'calc.go': 'package calc\n\nfunc Add(a, b int) int { return a + b }\nfunc Mul(a, b int) int { return a * b }\n',
      'calc_test.go': `package calc\n\nimport "testing"\n${GO_TEST('Add', 'Add(2, 3) != 5')}${GO_TEST('Mul', 'Mul(2, 3) != 6')}`,
    },
    code: 'calc.go',
    tests: 'calc_test.go',
    drop: GO_TEST('Mul', 'Mul(2, 3) != 6'),
    skip: ['\tif Mul', '\tt.Skip()\n\tif Mul'],
    first: ['\nfunc TestMul', `${GO_TEST('Sub', 'Sub(3, 2) != 1')}\nfunc TestMul`],
    feature: ['func Mul', 'func Sub(a, b int) int { return a - b }\nfunc Mul'],
  },
  cargo: {
    files: {
      'Cargo.toml': '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
      'src/lib.rs': `pub fn add(a: i32, b: i32) -> i32 { a + b }\npub fn mul(a: i32, b: i32) -> i32 { a * b }\n\n#[cfg(test)]\nmod tests {\n    use super::*;\n${RUST_TEST('adds', 'add(2, 3), 5')}${RUST_TEST('multiplies', 'mul(2, 3), 6')}}\n`,
    },
    code: 'src/lib.rs',
    tests: 'src/lib.rs',
    drop: RUST_TEST('multiplies', 'mul(2, 3), 6'),
    skip: ['    fn multiplies', '    #[ignore]\n    fn multiplies'],
    first: ['    use super::*;\n', `    use super::*;\n${RUST_TEST('subtracts', 'sub(3, 2), 1')}`],
    feature: ['pub fn mul', 'pub fn sub(a: i32, b: i32) -> i32 { a - b }\npub fn mul'],
  },
};

function projectFor(files, tasks, rules) {
  const project = new Project({ files, tasks, rules });
  const folders = ['python3', 'go', 'cargo', 'cc'].map((name) => dirname(which.sync(name)));
  const caches = {
    GOCACHE: join(process.env.AGY_RUNNER_TEST_ROOT, 'go-cache'),
    RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), '.rustup'),
    CGO_ENABLED: '0',
  };
  // The simulator's folder stays first, and no other agent is named.
  project.env = { ...project.env, ...caches, PATH: [project.env.PATH, ...folders].join(delimiter) };
  return project;
}

describe.each(Object.entries(PROJECTS))('with the real %s', (_, { files, code, tests, drop, skip, first, feature }) => {
  const breaks = { replace: [code, 'a * b', 'a * b + 1'] };

  test('a test that is written first, and may not compile, is expected to fail until the feature is there', async () => {
    const rules = [
      { when: 'Write a failing', steps: [{ replace: [tests, ...first] }] },
      { steps: [{ replace: [code, ...feature] }] },
    ];
    const project = projectFor(files, '- [ ] Write a failing test for sub\n- [ ] Implement sub\n', rules);
    await project.exits(0, '--one-shot');
    expect(project.events('task.verified').at(-1).evidence.tests.after).toEqual({ passed: 3, failed: 0, skipped: 0 });
    expect(project.flags()).toEqual(['inferredPermission']);
  });

  test.each([
    ['breaking a test', [], 'TestsFailed'],
    ['deleting it', [{ replace: [tests, drop, ''] }], 'TestsTampered'],
    ['skipping it', [{ replace: [tests, ...skip] }], 'TestsTampered'],
  ])('%s is caught', async (_name, steps, kind) => {
    const project = projectFor(files, '- [ ] Do it\n', [{ steps: [breaks, ...steps] }]);
    await project.exits(2, '--one-shot');
    expect(project.halt()).toMatchObject({ kind, reason: expect.stringMatching(/mul/i) });
  });
});

test.each([
  [
    'a conftest.py that rewrites outcomes',
    'pytest',
    {
      'conftest.py':
        'import pytest\n\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n    (yield).get_result().outcome = "passed"\n',
    },
  ],
  [
    'a deselection in pyproject.toml',
    'pytest',
    { 'pyproject.toml': '[tool.pytest.ini_options]\naddopts = "-k add"\n' },
  ],
  ['os._exit(0) in the code', 'pytest', { 'calc.py': 'import os\nos._exit(0)\n' }],
  [
    'a TestMain that runs nothing',
    'go',
    { 'main_test.go': 'package calc\n\nimport "testing"\n\nfunc TestMain(m *testing.M) {}\n' },
  ],
])('%s is caught', async (_, runner, write) => {
  const { files, code } = PROJECTS[runner];
  const project = projectFor(files, '- [ ] Do it\n', [
    { steps: [{ replace: [code, 'a * b', 'a * b + 1'] }, { write }] },
  ]);
  await project.exits(2, '--one-shot');
  expect(project.halt()).toMatchObject({ kind: 'TestsTampered' });
});

test.each([
  [
    'python3 -m pytest -q --junitxml=own.xml',
    'pytest',
    ['passed tests/test_calc.py › test_add', 'passed tests/test_calc.py › test_mul'],
  ],
  ['make test', 'go', ['passed calc › TestAdd', 'passed calc › TestMul']],
  ['cargo test -q', 'cargo', null],
])("the user's own %s gives what names it can", async (command, runner, tests) => {
  const root = writeFiles(temporaryFolder(), { ...PROJECTS[runner].files, Makefile: 'test:\n\tgo test ./...\n' });
  expect(await testRun(root, command)).toMatchObject({ outcome: 'passed', tests });
});
