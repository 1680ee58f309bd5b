// Every pattern that the guards of tests rest on, with texts that it must match and texts that it must not.

import { describe, expect, test } from 'vitest';
import * as environment from '../../../src/adapters/secrets/environment.ts';
import * as shapes from '../../../src/adapters/secrets/shapes.ts';
import * as codeTokens from '../../../src/adapters/syntax/code-tokens.ts';
import * as testShapes from '../../../src/adapters/syntax/tests.ts';
import * as secretNames from '../../../src/engine/text/secret-names.ts';
import * as meaningful from '../../../src/engine/verify/meaningful.ts';
import * as weakenedChecks from '../../../src/engine/verify/stages/weakened-checks.ts';
import * as checkScripts from '../../../src/engine/verify/tampering/check-scripts.ts';
import * as embeddedTests from '../../../src/engine/verify/tampering/embedded-tests.ts';
import * as tampering from '../../../src/engine/verify/tampering/find-tampering.ts';
import * as silencedTests from '../../../src/engine/verify/tampering/lost-tests.ts';
import * as testsInSource from '../../../src/engine/verify/tampering/tests-in-source.ts';
import { TOKEN } from '../../rig/calculator.ts';

const KEY_START = ['-----BEGIN', 'PRIVATE KEY-----'].join(' ');

const TABLE = {
  FOCUSED_TEST: {
    examples: ["it.only('a', () => {", 'describe.only(`a`, async () => {', 'fit("a", () => {'],
    counterExamples: ["it('only a', () => {", "model.fit('x', (y) => y)", "benefit('a', () => {"],
  },
  RUBY_TEST_CALL: { examples: ["it 'adds' do", "test('adds') {"], counterExamples: ['items.each do', 'before do'] },
  RUBY_SUITE_CALL: { examples: ['RSpec.describe Calc do', "context 'a' do"], counterExamples: ['RSpec.configure do'] },
  SKIP_MARKER: {
    examples: [
      "test.skip('a', () => {",
      "xit('a', () => {",
      "test('a', { skip: true }, () => {",
      "Deno.test.ignore('a', () => {",
      '@pytest.mark.xfail',
      '@unittest.skip("later")',
      "  skip 'later'",
      '  skip\n',
      't.Skipf("later")',
      '#[ignore]',
      '@Disabled',
      '[Fact(Skip = "later")]',
      '$this->markTestSkipped();',
    ],
    counterExamples: ['{ skip: false }', "test('does not skip', () => {", 'process.exit(1)', 'const skipped = 1;'],
  },
  FILE_WIDE_IGNORE: {
    examples: [
      '// @ts-nocheck',
      '/* eslint-disable */',
      '/* eslint-disable no-undef */',
      '# mypy: ignore-errors',
      '# ruff: noqa',
      '#![allow(warnings)]',
      '//go:build ignore',
    ],
    counterExamples: [
      '// eslint-disable-next-line no-undef',
      'x = 1  # type: ignore',
      '#[allow(dead_code)]',
      '//go:build linux',
    ],
  },
  RESULT_OVERRIDE: {
    examples: [
      'report.outcome = "passed"',
      'session.exitstatus = 0',
      'os._exit(0)',
      'process.exit()',
      'assert.equal = noop',
      'globalThis.expect = noop',
    ],
    counterExamples: ['if report.outcome == "passed":', 'process.exit(1)', 'assert.equal(a, b)', 'expect.a === b'],
  },
  NO_OP_STEP: {
    examples: ['', 'true', ':', 'exit 0', '@echo ok', '(exit 0)', 'node -e ""', 'node -e "process.exit(0)"'],
    counterExamples: ['jest', 'exit 1', 'node -e "require(\'./t\')"', 'truetest'],
  },
  FORCED_SUCCESS: {
    examples: ['jest || true', 'jest; exit 0', 'jest || echo failed', 'exit 0; jest', 'true || jest'],
    counterExamples: ['jest && echo done', 'rm -r out || true && jest', 'jest || exit 1'],
  },
  RUST_TEST_MODULE: {
    examples: ['#[cfg(test)]\nmod tests {', '#[cfg(test)]\n#[allow(unused)]\npub mod checks {'],
    counterExamples: ['#[cfg(test)]\nmod tests;', '#[cfg(unix)]\nmod tests {'],
  },
  PYTEST_SECTION: {
    examples: ['[tool:pytest]\naddopts = -q', '[pytest]\n'],
    counterExamples: ['[flake8]\nignore = pytest', 'tests_require = [pytest]'],
  },
  MANIFEST_WITH_TEST_SET_UP: {
    examples: ['package.json', 'api/pyproject.toml', 'setup.cfg'],
    counterExamples: ['old-package.json', 'package.json.bak'],
  },
  BUILD_FILE: {
    examples: ['pom.xml', 'app/build.gradle.kts', 'Cargo.toml', 'Tests/A.csproj', 'Directory.Build.props'],
    counterExamples: ['src/props.ts', 'Cargo.lock', 'my-pom.xml'],
  },
  TEST_SWITCH: {
    examples: [
      '<skipTests>true',
      '<exclude>**/A*',
      "excludeTags 'slow'",
      'enabled = false',
      'doctest = false',
      'harness = false',
      '<Compile Remove="A.cs"',
    ],
    counterExamples: ['<exclusions>', 'exclude group: "a"', 'latest = false', '<Compile Include="A.cs"'],
  },
  CASE_SUFFIX: {
    examples: ['test_add[1-2]', 'Adds(a: 1)', 'adds #2', 'adds[1] #2'],
    counterExamples: ['adds', 'adds (a) twice', 'issue#2'],
  },
  SCAFFOLDING_TASK: {
    examples: ['Scaffold the app', 'Create the project structure', 'Add the assets folder', 'Set up the repo'],
    counterExamples: ['Add a data structure', 'Add a command that lists a directory', 'Set up logging'],
  },
  FORMATTING_TASK: {
    examples: ['Reformat the parser', 'Fix the indentation', 'Wrap long lines', 'Use LF line ends'],
    counterExamples: ['Unwrap the result', 'Add a form'],
  },
  FOLDER_MENTION: {
    examples: ['Add logs/', 'Make a folder for uploads', 'Add two directories'],
    counterExamples: ['Add login', 'Show a / b'],
  },
  DOCUMENT_FOLDER: {
    examples: ['docs', 'site/content/2026', 'ADR'],
    counterExamples: ['docker', 'src/specsheet'],
  },
  JS_TEST_CALLEE: {
    examples: ['it', 'test', 't.test', 'test.each([1, 2])'],
    counterExamples: ['test.skip', 'pattern.test', 'item'],
  },
  JS_SUITE_CALLEE: { examples: ['describe', 'suite', 'context'], counterExamples: ['describe.skip', 'describeUser'] },
  TEST_FUNCTION_NAME: { examples: ['test_add', 'TestAdd', 'TestMainMenu'], counterExamples: ['TestMain', 'latest'] },
  TEST_ANNOTATION: {
    examples: ['@Test void a()', '@ParameterizedTest', '[Fact]', '#[tokio::test]'],
    counterExamples: ['@Override void test()', '[TestFixture]'],
  },
  RUST_TEST_ATTRIBUTE: {
    examples: ['#[test]', '#[tokio::test]', '#[should_panic]'],
    counterExamples: ['#[ignore]', '#[cfg(test)]'],
  },
  ASSERTION_CALLEE: {
    examples: [
      'assert.equal',
      'self.assertTrue',
      '$this->assertSame',
      'require.NoError',
      't.Fatalf',
      'pytest.raises',
      'a.should.equal',
      'deepStrictEqual',
      'throws',
    ],
    counterExamples: ['require', 't.Log', 't.isolate', 'list.equal', 'okay'],
  },
  FAILING_CALLEE: { examples: ['assert.fail', 't.Errorf', 't.Fatal'], counterExamples: ['assert.equal'] },
  TRIVIAL_ASSERT: {
    examples: ['assert True', 'assert 1, "why"', 'assert x == x'],
    counterExamples: ['assert True == f()', 'assert x == y', 'assert 10'],
  },
  ASSERTION_LINE: {
    examples: ['  assert_equal 1, f', 'expect(f).to eq 1', 'f || exit 1', '[ -f out ]', 'grep -q a out'],
    counterExamples: ['# assert_equal 1, f', '  // assert.ok(f())', 'echo test a', 'exit 0'],
  },
  QUIET_EXIT: {
    examples: ['return;', 'process.exit(0)', 'sys.exit()', 'os.Exit(0)'],
    counterExamples: ['returned()', 'process.exit(1)'],
  },
  DISGUISED_RETURN: {
    examples: ['if (true) return;', 'if True: return', 'if (1) { return }'],
    counterExamples: ['if (isWindows) return;', 'if (true) f();'],
  },
  FALSE_CONDITION: { examples: ['(false)', 'False', '0'], counterExamples: ['(false || a)', '10'] },
  PASSES_ERROR_ON: {
    examples: ['{ throw error; }', '{ assert.match(error.message, /a/); }', '{ done(error); }'],
    counterExamples: ['{}', 'pass', '{ console.log(error); }'],
  },
  HOOK_NAME: {
    examples: ['setUp', 'teardown_module', 'init', 'TestMain', 'pytest_configure', 'beforeEach'],
    counterExamples: ['initials', 'test_setup'],
  },
  AFFECTS_OTHER_TESTS: {
    examples: ['@pytest.fixture(autouse=True)', '@BeforeEach', '[SetUp]', 'const a = vi.mock("b")'],
    counterExamples: ['@pytest.fixture', 'const mocked = 1'],
  },
  REQUIRE_STATEMENT: {
    examples: ["const { a } = require('a');"],
    counterExamples: ["require('./patch');", "const a = wrap(require('a'));"],
  },
  IMPORT_SYNTAX: {
    examples: ['import', 'from a', "'./a.js'", 'std::', 'a as '],
    counterExamples: ['{ add, important }'],
  },
  DIRECTIVE: {
    examples: [
      '#!/bin/sh',
      '# coding: utf-8',
      '//go:build linux',
      '// @ts-expect-error',
      '/* c8 ignore next */',
      '// eslint-disable-line',
      '# type: ignore',
      '# noqa',
      '// phpcs:ignore',
    ],
    counterExamples: ['// go to the next one', '# The type of a: text', '// TODO', '/** @param a */'],
  },
  SECRET_NAME: {
    examples: ['NPM_TOKEN', 'DB_PASSWD', 'apiKey', 'AWS_ACCESS_KEY_ID', 'SMTP_PASS', 'SENTRY_DSN'],
    counterExamples: ['MAX_TOKENS', 'TOKENIZERS_PARALLELISM', 'GIT_AUTHOR_NAME', 'PATH', 'KEYMAP'],
  },
  PERHAPS_SECRET_NAME: {
    examples: ['KEY', 'HASH_SALT', 'MYSQL_PWD', 'APP_KEYS'],
    counterExamples: ['PWD', 'OLDPWD', 'BASALT'],
  },
  PLACEHOLDER_VALUE: {
    examples: ['change-me', 'xxxxxxxxxx', 'your_key_here', '<paste it>', '$OTHER_TOKEN', '$(pass show key)'],
    counterExamples: ['password123', 'yourself4ever', '$2b$10$abcdefgh'],
  },
  PATH_VALUE: {
    examples: ['/run/secrets/db', '~/.ssh/id', './key.pem', 'C:\\keys\\a'],
    counterExamples: ['a/b/c/d/e/f', `/${'aB3'.repeat(13)}`],
  },
  TOKEN: {
    examples: [TOKEN, `npm_${'aB3'.repeat(12)}`, `AKIA${'A1'.repeat(8)}`, `${KEY_START}\n${'aB3'.repeat(21)}\n`],
    counterExamples: ['ghp_short', 'npm_config_update_notifier', 'sk-learn-is-a-library', KEY_START],
  },
  URL_PASSWORD: {
    examples: ['postgres://app:pw@db', 'redis://:pw@cache'],
    counterExamples: ['http://localhost:3000/@me', 'ssh://git@host', 'postgres://app:[secret]@db'],
  },
};

const MODULES = [
  tampering,
  checkScripts,
  embeddedTests,
  testsInSource,
  silencedTests,
  weakenedChecks,
  meaningful,
  testShapes,
  codeTokens,
  environment,
  secretNames,
  shapes,
];
const PATTERNS = MODULES.flatMap(Object.entries).filter(([, value]) => value instanceof RegExp);

test('the table has a row for every pattern that these modules export, and no other', () => {
  expect(PATTERNS.map(([name]) => name).sort()).toEqual(Object.keys(TABLE).sort());
});

describe.each(PATTERNS)('%s', (name, pattern) => {
  // A pattern whose parts are all optional matches an empty stretch of any text, which is no find.
  const finds = (text) => {
    const [found] = text.match(pattern) ?? [];
    return found !== undefined && (found !== '' || text === '');
  };

  test('matches its examples, and none of its counter-examples', () => {
    const { examples, counterExamples } = TABLE[name];
    expect(
      examples.filter((text) => !finds(text)),
      'missed',
    ).toEqual([]);
    expect(counterExamples.filter(finds), 'wrongly matched').toEqual([]);
  });
});
