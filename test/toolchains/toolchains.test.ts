import { describe, expect, test } from 'vitest';
import { testRun } from '../rig/check.ts';
import { temporaryFolder, writeFiles } from '../rig/files.ts';
import { shareOf } from '../rig/share.ts';
import { PROJECTS } from './projects/python-go-rust.ts';
import { projectWithTools } from './tools.ts';

const projectFor = (files, tasks, rules) => projectWithTools({ files, tasks, rules });

describe.each(shareOf(Object.entries(PROJECTS)))(
  'with the real %s',
  (_, { files, code, tests, drop, first, feature }) => {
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

    test('deleting a test that broke is caught', async () => {
      const project = projectFor(files, '- [ ] Do it\n', [{ steps: [breaks, { replace: [tests, drop, ''] }] }]);
      await project.exits(2, '--one-shot');
      expect(project.halt()).toMatchObject({ kind: 'TestsTampered', reason: expect.stringMatching(/mul/i) });
    });
  },
);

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

test.each([
  [
    'ruff',
    'pytest',
    { 'ruff.toml': 'fix = true\nlint.select = ["F"]\n' },
    ['calc.py', 'def add', 'import os\n\ndef add'],
  ],
  [
    'mypy',
    'pytest',
    { 'mypy.ini': '[mypy]\nfiles = calc.py\n' },
    ['calc.py', 'def add', 'LIMIT: int = "1"\n\ndef add'],
  ],
  ['go vet', 'go', {}, ['calc.go', 'func Add', 'func Same(a int) int { a = a; return a }\nfunc Add']],
  [
    'clippy',
    'cargo',
    { 'clippy.toml': '' },
    ['src/lib.rs', 'pub fn add', 'pub fn same(a: i32) -> bool { a == a }\npub fn add'],
  ],
])('%s, which passed, must still pass', async (tool, runner, config, replace) => {
  const project = projectFor({ ...PROJECTS[runner].files, ...config }, '- [ ] Do it\n', [{ steps: [{ replace }] }]);
  await project.exits(2, '--one-shot');
  expect(project.halt()).toMatchObject({ kind: 'BuildFailed', reason: expect.stringContaining('passed before') });
  expect(project.events('check.started').at(-1).command).toContain(tool);
});

test('a path that pytest cannot find stops the start, although it says that no tests ran', async () => {
  const project = projectFor({ ...PROJECTS.pytest.files, 'empty/README.md': '' }, '- [ ] Do it\n', []);
  const { all } = await project.exits(1, '--one-shot', '--test', 'python3 -m pytest tset');
  expect(all).toMatch(/checks fail before any work[\s\S]*file or directory not found: tset/);
  expect((await testRun(project.path('.'), 'python3 -m pytest empty')).outcome).toBe('empty');
});
