// For each runner: two files of tests that add their name to the file in RAN, the runner's real flags, and what may end its
// command. One test is called "dev", which is also one of vitest's commands.

import { join } from 'node:path';
import { REPOSITORY } from '../../rig/files.ts';
import { NODE_MODULES } from '../tools.ts';

const OWN_MODULES = join(REPOSITORY, 'node_modules');

/** `testOf` writes a test from its title and the name that it is to note. */
const twoFiles = (pathOf, testOf, inFile) =>
  Object.fromEntries(
    ['one', 'two'].map((file) => {
      const tests = ['alpha', 'beta', 'dev'].map((title) => testOf(title, `${file}-${title}`));
      return [pathOf(file), inFile(tests.join('\n'), file)];
    }),
  );

const javascript = (header, call, extension = 'test.mjs', last = '') =>
  twoFiles(
    (file) => `test/${file}.${extension}`,
    (title, name) =>
      `${call}('${title}', async (${last && 't'}) => { fs.appendFileSync(process.env.RAN, '${name}\\n'); ${last} });`,
    (tests) =>
      `${extension.endsWith('.js') ? "const fs = require('fs');" : "import fs from 'node:fs';"}\n${header}\n${tests}\n`,
  );
const MANIFEST = { 'package.json': '{"name":"calc"}' };
const NODE_TEST = javascript("import { test } from 'node:test';", 'test');

const pythonNote = (name) => `print("${name}", file=open(os.environ["RAN"], "a"), flush=True)`;
const rubyNote = (name) => `File.write(ENV['RAN'], "${name}\\n", mode: 'a')`;
const capital = (word) => word[0].toUpperCase() + word.slice(1);

export const RUNNERS = {
  'node:test': {
    files: NODE_TEST,
    command: 'node --test',
    flags: [
      '--test-name-pattern=alpha',
      '--test-reporter=tap',
      '--test-concurrency 1',
      '--no-warnings',
      '--test-shard=1/2',
      '--require fs',
    ],
    endings: ['test/one.test.mjs', '-- test/two.test.mjs'],
  },
  vitest: {
    files: {
      ...MANIFEST,
      ...javascript("import { test } from 'vitest';", 'test'),
      'unit.mjs': "export default { cacheDir: 'cache' };",
    },
    modules: OWN_MODULES,
    command: 'vitest',
    flags: [
      '--config unit.mjs',
      '-t dev',
      '--run',
      '--mode dev',
      '--bail 1',
      '--reporter dot',
      '--watch=false',
      '--exclude "**/two*"',
      '--no-file-parallelism',
      '--dir test',
      '--passWithNoTests',
      '--shard=1/2',
    ],
    endings: ['one', '-- two'],
  },
  jest: {
    files: { ...MANIFEST, ...javascript('', 'test', 'test.js') },
    modules: OWN_MODULES,
    command: 'jest',
    flags: [
      '--bail=1',
      '-t alpha',
      '-i',
      '--roots test',
      '--watchAll false',
      '--ci',
      '--outputFile own.json',
      '--json',
      '--shard=1/2',
      '--testPathIgnorePatterns two',
      '-b',
      '--silent',
    ],
    endings: ['one', '-- two'],
  },
  mocha: {
    files: { ...MANIFEST, ...javascript('', 'it') },
    modules: OWN_MODULES,
    command: 'mocha',
    flags: [
      '-R dot',
      '-g alpha',
      '--bail',
      '--reporter=spec',
      '--ignore test/two.test.mjs',
      '--exit',
      '-O maxDiffSize=1',
      '--no-warnings',
      '--parallel',
    ],
    endings: ['test/one.test.mjs', '-- test/two.test.mjs'],
  },
  ava: {
    files: { ...MANIFEST, ...javascript("import test from 'ava';", 'test', 'test.mjs', 't.pass();') },
    modules: NODE_MODULES,
    command: 'ava',
    flags: ['-m alpha', '--tap', '--serial', '--no-worker-threads', '--fail-fast', '-c 1'],
    endings: ['test/one.test.mjs', '-- extra'],
  },
  tap: {
    files: { ...MANIFEST, ...javascript("import t from 'tap';", 't.test') },
    modules: NODE_MODULES,
    command: 'tap --disable-coverage --allow-empty-coverage',
    flags: ['-g alpha', '-R dot', '--bail', '-j 1', '--timeout 60'],
    endings: ['test/one.test.mjs'],
  },
  Playwright: {
    files: { ...MANIFEST, ...javascript("import { test } from '@playwright/test';", 'test') },
    modules: NODE_MODULES,
    command: 'playwright test',
    flags: ['-g alpha', '--reporter=line', '-x', '--shard=1/2', '--workers 1', '--grep-invert dev'],
    endings: ['one'],
  },
  turbo: {
    files: {
      'package.json': '{"name":"root","workspaces":["packages/*"],"packageManager":"npm@10.8.2"}',
      'package-lock.json': '{"lockfileVersion":3,"packages":{}}',
      'turbo.json': '{"tasks":{"test":{"cache":false,"passThroughEnv":["RAN"]}}}',
      ...Object.fromEntries(
        ['one', 'two'].flatMap((name) => [
          [`packages/${name}/package.json`, JSON.stringify({ name, scripts: { test: 'node --test' } })],
          [`packages/${name}/test.mjs`, NODE_TEST[`test/${name}.test.mjs`]],
        ]),
      ),
    },
    modules: NODE_MODULES,
    command: 'TURBO_TELEMETRY_DISABLED=1 turbo run test',
    flags: ['--filter=one', '--concurrency 1', '--continue', '--output-logs=none'],
    endings: ['-- --test-name-pattern=alpha'],
  },
  bun: {
    files: javascript("import { test } from 'bun:test';", 'test'),
    command: 'bun test',
    flags: ['-t alpha', '--bail', '--timeout 9000', '--coverage', '--only-failures'],
    endings: ['one'],
  },
  deno: {
    files: javascript('', 'Deno.test'),
    command: 'deno test -A',
    flags: [
      '--filter alpha',
      '--parallel',
      '--fail-fast',
      '--shuffle=1',
      '--ignore=test/two.test.mjs',
      '--reporter=dot',
    ],
    endings: ['test/one.test.mjs'],
  },
  pytest: {
    files: twoFiles(
      (file) => `test_${file}.py`,
      (title, name) => `def test_${title}():\n    ${pythonNote(name)}\n`,
      (tests) => `import os\n${tests}`,
    ),
    command: 'python3 -m pytest',
    flags: [
      '-k alpha',
      '-x',
      '-q',
      '--junitxml=own.xml',
      '-p no:cacheprovider',
      '--strict-config',
      '--deselect test_one.py::test_dev',
      '--ignore test_two.py',
      '-p no:junitxml',
    ],
    endings: ['test_one.py', '-- test_two.py'],
  },
  unittest: {
    files: twoFiles(
      (file) => `test_${file}.py`,
      (title, name) => `    def test_${title}(self):\n        ${pythonNote(name)}\n`,
      (tests) => `import os, unittest\nclass T(unittest.TestCase):\n${tests}`,
    ),
    command: 'python3 -m unittest',
    flags: ['-k alpha', '-v', '-f', '-b', '--locals'],
    endings: ['test_one', 'test_two.T.test_dev'],
  },
  go: {
    files: {
      'go.mod': 'module calc\n\ngo 1.19\n',
      ...twoFiles(
        (file) => `${file}/a_test.go`,
        (title, name) => `func Test${capital(title)}(t *testing.T) { note("${name}") }`,
        (tests, file) =>
          `package ${file}\nimport ("os"; "testing")\nfunc note(name string) {\nfile, _ := os.OpenFile(os.Getenv("RAN"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0600)\nfile.WriteString(name + "\\n")\n}\n${tests}\n`,
      ),
    },
    command: 'go test ./... -count=1',
    flags: ['-run Alpha', '-v', '-failfast', '-short', '-json', '-count=2'],
    endings: ['-args -test.run=Dev'],
  },
  cargo: {
    files: {
      'Cargo.toml': '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
      'src/lib.rs': '',
      ...twoFiles(
        (file) => `tests/${file}.rs`,
        (title, name) => `#[test]\nfn ${title}() { note("${name}\\n") }`,
        (tests) =>
          `use std::io::Write;\nfn note(name: &str) {\nlet path = std::env::var("RAN").unwrap();\nstd::fs::OpenOptions::new().create(true).append(true).open(path).unwrap().write_all(name.as_bytes()).unwrap()\n}\n${tests}\n`,
      ),
    },
    command: 'cargo test',
    flags: ['--test one', '--no-fail-fast', '--offline', 'alpha', '--all-features', '-q'],
    endings: ['-- --skip dev', '-- --test-threads 1'],
  },
  minitest: {
    files: twoFiles(
      (file) => `test/${file}_test.rb`,
      (title, name) => `it('${title}') { ${rubyNote(name)} }`,
      (tests, file) => `require 'minitest/autorun'\ndescribe '${file}' do\n${tests}\nend\n`,
    ),
    command: 'ruby -r./test/two_test test/one_test.rb',
    flags: ['-n /alpha/', '-v', '--seed 1', '-e /two/', '--pride'],
    endings: [],
  },
  RSpec: {
    files: twoFiles(
      (file) => `spec/${file}_spec.rb`,
      (title, name) => `it('${title}', :${title}) { ${rubyNote(name)} }`,
      (tests, file) => `RSpec.describe '${file}' do\n${tests}\nend\n`,
    ),
    command: 'rspec',
    flags: ['-e alpha', '--format json', '--fail-fast', '--tag ~dev', '--order rand:1', '-O /dev/null'],
    endings: ['spec/one_spec.rb', 'spec/two_spec.rb:3'],
  },
  PHPUnit: {
    files: twoFiles(
      (file) => `tests/${capital(file)}Test.php`,
      (title, name) =>
        `function test${capital(title)}() { $this->assertNotFalse(file_put_contents(getenv('RAN'), "${name}\\n", FILE_APPEND)); }`,
      (tests, file) => `<?php\nclass ${capital(file)}Test extends PHPUnit\\Framework\\TestCase {\n${tests}\n}\n`,
    ),
    command: 'phpunit',
    flags: ['--filter Alpha tests', '--testdox', '--stop-on-failure', '--log-junit own.xml', '--order-by=reverse'],
    endings: ['tests', 'tests/OneTest.php'],
  },
  ctest: {
    files: {
      'CTestTestfile.cmake': ['alpha', 'beta', 'dev']
        .map((name) => `add_test(${name} sh -c "echo ${name} >> $RAN")\n`)
        .join(''),
    },
    command: 'ctest',
    flags: ['-R alpha', '-j 2', '-V', '-E dev', '--stop-on-failure', '--schedule-random'],
    endings: [],
  },
};
