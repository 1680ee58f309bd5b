import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { CheckDetector } from '../../../src/adapters/checks/detect.ts';
import { parseSettings } from '../../../src/engine/config/settings.ts';
import { temporaryFolder, writeFiles } from '../../rig/files.ts';
import { workflow } from '../../rig/places.ts';

const SCRIPTS = { test: 'jest', lint: 'eslint .', 'check:a': 'a', 'check:b': 'b', 'check:c': 'c' };
const scripts = (more) => ({ 'package.json': JSON.stringify({ scripts: { ...SCRIPTS, ...more } }) });

/** The commands that CI adds to the checks, and those of its steps that are not run. */
function read(files, { settings = {}, workspace = '' } = {}) {
  const top = writeFiles(temporaryFolder(), { '.git/HEAD': '', ...scripts(), ...files });
  const detector = new CheckDetector(join(top, workspace), parseSettings(settings, ''));
  const { notRun, unreadable } = detector.gaps();
  return {
    run: detector
      .detect()
      .filter(({ isFromCi }) => isFromCi)
      .map(({ command, folder }) => (folder ? `${folder}: ${command}` : command)),
    notRun: notRun.flatMap((sentence) => /"(.*)"/.exec(sentence)?.[1].split('", "') ?? sentence),
    unreadable,
  };
}
const gitHub = (text, name = 'ci.yml') => ({ [`.github/workflows/${name}`]: text });

test.each([
  ['npm run check:a', {}, ['npm run check:a']],
  ['pnpm check:a && yarn run check:b', {}, ['pnpm check:a', 'yarn run check:b']],
  ['npm run check:a -- --strict', {}, ['npm run check:a -- --strict']],
  [
    'cd web && npm run test:types',
    { 'web/package.json': '{"scripts":{"test:types":"tsd"}}' },
    ['web: npm run test:types'],
  ],
  ['make fmt-check vet', { Makefile: 'fmt-check:\n\tgofmt -l .\nvet:\n\tgo vet\n' }, ['make fmt-check', 'make vet']],
  ['./scripts/check-docs.sh', { 'scripts/check-docs.sh': '#!/bin/sh\nmdl docs\n' }, ['./scripts/check-docs.sh']],
  ['npm run check', scripts({ check: 'npm run lint && npm test && npm run check:a' }), ['npm run check:a']],
  ['npm ci; npm run test -- --coverage; npm run lint; node --version', {}, []],
  ['uv sync --all-extras && uv run pytest -x', { 'pytest.ini': '', 'test_a.py': '' }, []],
])('"%s" is run, once', (command, files, run) => {
  expect(read({ ...files, ...workflow(command) })).toEqual({ run, notRun: [], unreadable: [] });
});

test.each([
  ['npm run deploy', scripts({ deploy: 'a' })],
  ['npm run format', scripts({ format: 'a' })],
  ['npm run lint:fix', scripts({ 'lint:fix': 'a' })],
  ['npm run test:prod', scripts({ 'test:prod': 'a' })],
  ['npm run check-and-publish', scripts({ 'check-and-publish': 'a' })],
  ['npm run verify', scripts({ verify: 'a && npm publish' })],
  ['npm run verify', scripts({ verify: 'prettier --write .' })],
  ['npm run verify', scripts({ verify: 'a', preverify: 'prisma migrate reset' })],
  ['npm run verify', scripts({ verify: 'npm run inner', inner: 'git push' })],
  ['npm run verify', scripts({ verify: 'run-s step:*', 'step:one': 'kubectl apply' })],
  ['npm run verify', { ...scripts({ verify: 'sh ops/all.sh' }), 'ops/all.sh': 'rsync -a . host:\n' }],
  ['make verify', { Makefile: 'verify: prepare\n\ta\nprepare:\n\talembic upgrade head\n' }],
  ['./check.sh', { 'check.sh': '#!/bin/sh\n./deploy.sh\n' }],
  ['npm run check:absent', {}],
  ['npm run check:a -- --fix', {}],
  ['npm run check:a | tee log', {}],
  ['npm run check:a -- $(id)', {}],
  ['STAGE=live npm run check:a', {}],
  ['npx prettier --check .', {}],
  ['docker compose run e2e-tests', {}],
  ['pytest -v', {}],
  ['mvn deploy', { 'pom.xml': '' }],
  ['test -z $(gofmt -l .)', {}],
])('"%s" is never run, and is named (case %#)', (command, files) => {
  expect(read({ ...files, ...workflow(command) })).toEqual({ run: [], notRun: [command], unreadable: [] });
});

test.each([
  'nvm install --default 20',
  'dirname "$(nvm which 20)" >> "$GITHUB_PATH"',
  'if [[ "$A" = 0 && "$(cut -d. -f2 <<< "0.6")" -lt 10 ]]; then npm ci; fi',
  'npm --silent rm --save-dev eslint',
  '(npm -s ls --depth=0 ||:) | sort',
])('"%s" only prepares the machine, and is not named', (command) => {
  expect(read(workflow(command))).toEqual({ run: [], notRun: [], unreadable: [] });
});

test('the steps of one workflow that are not run share a sentence', () => {
  const top = writeFiles(temporaryFolder(), { '.git/HEAD': '', ...scripts(), ...workflow('docker build .; make all') });
  expect(new CheckDetector(top, parseSettings({}, '')).gaps().notRun).toEqual([
    'CI runs "make all", "docker build ." (.github/workflows/ci.yml), and the runner does not.',
  ]);
});

test("of the steps that are not run, the project's own scripts are named first", () => {
  const { notRun } = read({ ...scripts({ deploy: 'a' }), ...workflow('sed -i s/a/b/ file; npm run deploy') });
  expect(notRun).toEqual(['npm run deploy', 'sed -i s/a/b/ file']);
});

describe('GitHub Actions', () => {
  test('only what runs for a pull request counts, through called workflows and actions too', () => {
    const files = {
      ...gitHub('on: {push: {tags: [v1]}}\njobs: {a: {steps: [{run: "npm run check:c"}]}}\n', 'tag.yml'),
      ...gitHub(
        'on: workflow_call\njobs: {a: {steps: [{uses: ./.github/own}, {uses: ./.github/own}]}, b: {uses: ./.github/workflows/inner.yml}}\n',
        'inner.yml',
      ),
      '.github/own/action.yml': 'runs: {steps: [{run: "npm run check:a"}]}\n',
      'web/package.json': '{"scripts":{"check:web":"w"}}',
      ...gitHub(`on:\n  pull_request:\njobs:\n  inner: {uses: ./.github/workflows/inner.yml}
  web:
    defaults: {run: {working-directory: web}}
    steps:
      - uses: actions/checkout@v4
      - uses: golangci/golangci-lint-action@v6
      - run: npm run check:web # a comment
      - {if: "github.event_name == 'push'", working-directory: ., run: "npm run check:c"}
      - working-directory: .
        run: |
          if [ -n "$X" ]; then
            npm run check:b
          fi
  preview: {environment: preview, steps: [{run: "npm run check:c"}]}\n`),
    };
    expect(read(files)).toEqual({
      run: ['npm run check:a', 'web: npm run check:web'],
      notRun: ['golangci/golangci-lint-action', 'npm run check:b', 'npm run check:c'],
      unreadable: [],
    });
  });

  test('a step is taken once for each value of its matrix', () => {
    const job = `{strategy: {matrix: {task: [lint, 'check:a', size], include: [{task: 'check:b'}]}}, steps: [{run: 'npm run \${{ matrix.task }}'}]}`;
    expect(read(gitHub(`on: pull_request\njobs: {a: ${job}}\n`))).toMatchObject({
      run: ['npm run check:a', 'npm run check:b'],
      notRun: ['npm run size'],
    });
  });

  test('a workspace in a subfolder gets the steps that run there', () => {
    const files = {
      'web/package.json': '{"scripts":{"check:web":"w"}}',
      ...workflow('cd web && npm run check:web', 'cd api && make', 'npm run check:a'),
    };
    expect(read(files, { workspace: 'web' })).toMatchObject({
      run: ['npm run check:web'],
      notRun: ['npm run check:a'],
    });
  });

  test.each([
    ['with a byte order mark and CRLF', (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`],
    ['as UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ])('a workflow that is saved %s is read', (_, save) => {
    expect(read(gitHub(save(Object.values(workflow('npm run check:a'))[0]))).run).toEqual(['npm run check:a']);
  });

  const BOMB = `a: &a [x]\n${[...'bcdefghij'].map((name, index) => `${name}: &${name} [${Array(9).fill(`*${'abcdefghi'[index]}`)}]\n`).join('')}`;
  test.each([
    ['broken', 'on: [pull_request\n'],
    ['a glob without quotes', 'on: {pull_request: {paths: [*.js]}}\n'],
    ['plain text', 'hello\n'],
    ['binary', Buffer.from([0xff, 0, 1])],
    ['too large', `# ${'x'.repeat(300_000)}`],
    ['a flood of aliases', BOMB],
  ])('a workflow that is %s is named, and the others are read', (_, text) => {
    expect(read({ ...gitHub(text, 'bad.yml'), ...workflow('npm run check:a') })).toMatchObject({
      run: ['npm run check:a'],
      unreadable: [expect.stringMatching(/^\.github\/workflows\/bad\.yml cannot be read/)],
    });
  });
});

test('of GitLab, the jobs count that a merge request starts by itself', () => {
  const files = {
    'ci/more.yml': 'included: {script: ["npm run check:b"]}\n',
    '.gitlab-ci.yml': `include: [{local: /ci/more.yml}, {template: Security/SAST.gitlab-ci.yml}]
.base: {script: ["npm ci", "npm run check:a"]}
.requests: {rules: [{if: '$CI_PIPELINE_SOURCE == "merge_request_event"'}]}
plain: {extends: [.base, .requests]}
referring: {script: [!reference [.base, script], "docker build ."]}
by hand: {when: manual, script: "npm run check:c"}
on main: {only: [main], script: "npm run check:c"}
on tags: {rules: [{if: $CI_COMMIT_TAG}], script: "npm run check:c"}
ship: {stage: deploy, script: "npm run check:c"}\n`,
  };
  expect(read(files)).toEqual({
    run: ['npm run check:a', 'npm run check:b'],
    notRun: ['npm run check:c', 'docker build .'],
    unreadable: [],
  });
});

test.each([{ fromCi: false }, { runLint: false }, { commands: [{ name: 'test', command: 'npm test' }] }])(
  'with the settings %j a step is only named',
  (build) => {
    expect(read(workflow('npm test', 'npm run check:a'), { settings: { build } })).toMatchObject({
      run: [],
      notRun: ['npm run check:a'],
    });
  },
);
