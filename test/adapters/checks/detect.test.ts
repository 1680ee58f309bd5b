import { expect, test } from 'vitest';
import { CheckDetector } from '../../../src/adapters/checks/detect.ts';
import { parseSettings } from '../../../src/engine/config/settings.ts';
import { temporaryFolder, writeFiles } from '../../rig/files.ts';

const detect = (files, settings = {}) =>
  new CheckDetector(writeFiles(temporaryFolder(), files), parseSettings(settings, '')).detect();
const scripts = (written) => ({ 'package.json': JSON.stringify({ scripts: written }) });
const PACKAGE = '{"scripts":{"build":"tsc","test":"jest"}}';

test.each([
  [{ 'package.json': PACKAGE }, ['build: npm run build', 'test: npm test']],
  [{ 'package.json': '{"scripts":{"test":"echo \\"Error: no test specified\\" && exit 1"}}' }, []],
  [
    { 'package.json': '{"scripts":{"test":"x"},"dependencies":{"absent":"1"}}', 'pnpm-lock.yaml': '' },
    ['install: pnpm install --no-frozen-lockfile', 'test: pnpm test'],
  ],
  [{ 'package.json': '{"scripts":{"test":"x"},"packageManager":"yarn@4.0.0"}' }, ['test: yarn test']],
  [{ 'package.json': '{"scripts":{"test":"x"}}', 'bun.lock': '' }, ['test: bun run test']],
  [
    { 'package.json': '{"workspaces":["p/*"],"scripts":{"test":"x"}}', 'p/a/package.json': PACKAGE },
    ['build (p/a): npm run build', 'test: npm test'],
  ],
  [
    {
      'a/b/c/go.mod': '',
      'a/b/c/d/go.mod': '',
      'node_modules/x/go.mod': '',
      'fixtures/go.mod': '',
      'old/go.mod': '',
      '.gitignore': 'old/\n',
    },
    ['build (a/b/c): go build ./...', 'test (a/b/c): go test ./...', 'lint (a/b/c): go vet ./...'],
  ],
  [
    { 'backend/pyproject.toml': '', 'backend/tests/test_a.py': 'def test_a(): pass' },
    ['test (backend): python -m pytest'],
  ],
  [{ 'tests/test_a.py': 'import unittest' }, ['test: python -m unittest discover -s tests']],
  [
    { 'pyproject.toml': 'pytest', 'uv.lock': '', 'test_a.py': '' },
    ['install: uv sync --inexact', 'test: uv run --no-sync python -m pytest'],
  ],
  [{ 'requirements.txt': '' }, []],
  [
    {
      '.gitignore': 'apps/*\n!apps/web\nold/**\n',
      'apps/web/Makefile': 'test:',
      'apps/tmp/go.mod': '',
      'old/go.mod': '',
    },
    ['test (apps/web): make test'],
  ],
  [
    { 'Cargo.toml': '\ufeffworkspace.members = ["a"]', 'a/Cargo.toml': '' },
    ['build: cargo build --workspace', 'test: cargo test --workspace'],
  ],
  [{ 'Cargo.toml': '[package' }, ['build: cargo build', 'test: cargo test']],
  [
    {
      'pytest.ini': '[pytest]\r\ntestpaths =\r\n  tests\r\n  api',
      'tests/test_a.py': '',
      'api/setup.py': '',
      'api/test_b.py': '',
    },
    ['test: python -m pytest'],
  ],
  [
    { 'package.json': '{"workspaces":["p/*"],"scripts":{"test":"x"}}', 'api/package.json': '{"scripts":{"test":"y"}}' },
    ['test: npm test', 'test (api): npm test'],
  ],
  [
    {
      'pyproject.toml': '[tool.pytest.ini_options]\ntestpaths = ["tests"]',
      'tests/test_a.py': '',
      'api/setup.py': '',
      'api/test_b.py': '',
    },
    ['test: python -m pytest', 'test (api): python -m pytest'],
  ],
  [
    { 'Cargo.toml': '[workspace]', 'a/Cargo.toml': '' },
    ['build: cargo build --workspace', 'test: cargo test --workspace'],
  ],
  [
    { 'My App.sln': '', 'src/A/A.csproj': '' },
    ["build: dotnet build 'My App.sln'", "test: dotnet test 'My App.sln' --no-build"],
  ],
  [{ 'pom.xml': '<modules>', 'a/pom.xml': '' }, ['build: mvn -B compile', 'test: mvn -B --fail-at-end test']],
  [
    { 'settings.gradle.kts': '', 'a/build.gradle': '' },
    ['build: gradle --no-daemon assemble', 'test: gradle --no-daemon test'],
  ],
  [{ Makefile: 'deploy:\n\tx\nall: a\ncheck:\n\ty\n' }, ['build: make all', 'test: make check']],
  [
    { Makefile: 'test:\n\tgo test\n', 'go.mod': '' },
    ['build: go build ./...', 'test: go test ./...', 'lint: go vet ./...'],
  ],
  [{ 'Cargo.toml': '', 'fuzz/Cargo.toml': '[workspace]' }, ['build: cargo build', 'test: cargo test']],
  [{ 'Cargo.toml': '[lints.clippy]' }, ['build: cargo build', 'test: cargo test', 'lint: cargo clippy']],
  [scripts({ 'type-check': 'tsc', lint: 'eslint .' }), ['typecheck: npm run type-check', 'lint: npm run lint']],
  [scripts({ lint: 'npm run eslint', eslint: 'eslint . --fix' }), []],
  [scripts({ lint: 'prettier -w .', typecheck: 'tsc --watch' }), []],
  [scripts({ lint: 'eslint --fix .', 'lint:check': 'eslint --fix-dry-run .' }), ['lint: npm run lint:check']],
  [scripts({ pretest: 'npm run lint', test: 'jest', lint: 'eslint .' }), ['test: npm test']],
  [{ Makefile: 'lint: tidy\n\tflake8\ntidy:\n\tblack .\n' }, []],
  [{ Makefile: 'lint:\n\tblack --check .\n' }, ['lint: make lint']],
  [
    { 'pyproject.toml': '[tool.ruff]\n[tool.mypy]\nfiles = ["a"]', 'uv.lock': '' },
    ['typecheck: uv run --no-sync python -m mypy', 'lint: uv run --no-sync python -m ruff check --no-fix .'],
  ],
  [{ 'a.test.ts': "import { test } from 'bun:test';" }, ['test: bun test']],
  [
    { 'deno.jsonc': '{ /* c */ "tasks": { "test": "deno test" }, "lint": {} }' },
    ['test: deno task test', 'lint: deno lint'],
  ],
  [{ 'deno.json': '{}', ...scripts({ test: 'jest' }) }, ['test: npm test']],
  [{ Gemfile: '', 'spec/spec_helper.rb': '' }, ['test: bundle exec rspec']],
  [{ 'spec/a_spec.rb': '', Makefile: 'test:\n\trspec\n' }, ['test: make test']],
  [
    { 'composer.json': '{"require-dev":{"phpunit/phpunit":"*"}}', 'phpunit.xml.dist': '' },
    ['install: composer install --no-interaction', 'test: php vendor/bin/phpunit'],
  ],
  [{ 'CMakeLists.txt': 'project(addon)', ...scripts({ test: 'jest' }) }, ['test: npm test']],
  [
    { 'global.json': '{"test":{"runner":"Microsoft.Testing.Platform"}}', 'A.slnx': '' },
    [
      'build: dotnet build A.slnx',
      'test: dotnet test --solution A.slnx --no-build --output Detailed --no-ansi --no-progress',
    ],
  ],
])('%j has the checks %j', (files, checks) => {
  expect(detect(files).map(({ name, command }) => `${name}: ${command.replace('python3', 'python')}`)).toEqual(checks);
});

test('solutionFile chooses the solution, and configured commands replace detection', () => {
  expect(
    detect({ 'A.sln': '', 'x/B.sln': '' }, { workspace: { solutionFile: 'x/B.sln' }, build: { runTests: false } }),
  ).toMatchObject([{ argv: ['dotnet', 'build', 'x/B.sln'] }]);
  const commands = [
    { name: 'lint', command: 'a b', arguments: ['c d'] },
    { name: 'test', command: 'npm', arguments: 'test', timeoutMinutes: 2 },
  ];
  expect(
    detect({ 'package.json': '{"scripts":{"pretest":"p","test":"npm run unit","unit":"u"}}' }, { build: { commands } }),
  ).toMatchObject([
    { stage: 'build', argv: ['a b', 'c d'], timeoutMinutes: 15 },
    { stage: 'test', command: 'npm test', timeoutMinutes: 2, script: { text: 'p && u' } },
  ]);
});

test('build.runLint turns off the type checker and the linter', () => {
  const files = scripts({ test: 'jest', typecheck: 'tsc', lint: 'eslint .' });
  expect(detect(files, { build: { runLint: false } })).toMatchObject([{ name: 'test' }]);
});
