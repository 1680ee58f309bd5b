// Loaded into every Node process of a test command. In a test runner it adds the flags that make the runner write a
// report. Flags cannot be appended to the command itself: they would reach only the last part of `a && b`.
// No hook changes which tests are chosen. It only turns off watching, and stopping at the first failure.
const childProcess = require('node:child_process');
const { appendFileSync, copyFileSync, existsSync, realpathSync, writeFileSync } = require('node:fs');
const { syncBuiltinESMExports } = require('node:module');
const { delimiter, join } = require('node:path');
const { pathToFileURL } = require('node:url');
const { isMainThread } = require('node:worker_threads');

// Deno obeys NODE_OPTIONS too, and would fail a test file that reads a variable without permission.
const { AGY_RUNNER_REPORTS: folder, AGY_RUNNER_LOADS: loads } = globalThis.Deno ? {} : process.env;
const cacheMarks = (folder && process.env.AGY_RUNNER_CACHE_MARKS?.split(' ')) || [];
const lister = loads && join(loads, 'list-loads.cjs');
const listerFlags = lister ? [`--require=${lister}`] : [];
const args = process.argv.slice(2);
const BOOLEAN = /^(true|false)$/;
const NUMBER = /^\d+$/;

/** Says that a report is due, and hides the hooks from whatever the tests start. */
function begin(kind) {
  const report = join(folder, `${Date.now()}-${process.pid}.${kind}`);
  writeFileSync(`${report}.due`, '');
  for (const { name, given, hooked } of JSON.parse(process.env.AGY_RUNNER_RESTORE)) {
    const now = process.env[name];
    // A script or a package manager may have added to it since, as yarn does to NODE_OPTIONS.
    const value = now === hooked ? given : hooked && now?.replace(hooked, () => given ?? '');
    if (value !== undefined) process.env[name] = value;
    else if (now === hooked) delete process.env[name];
  }
  delete process.env.AGY_RUNNER_RESTORE;
  if (process.env.PATH) process.env.PATH = process.env.PATH.replace(join(folder, 'bin') + delimiter, '');
  if (!cacheMarks.some((mark) => mark in process.env)) exitWithZero();
  if (lister) listLoadsOfWorkers();
  return report;
}

/** Notes the exit code in place of giving it, so that a red test does not keep the commands after this one from running. */
function exitWithZero() {
  const note = (code) => {
    if (Number(code)) writeFileSync(join(folder, `${process.pid}.exit`), String(code));
    process.exitCode = 0;
  };
  const { emit, reallyExit } = process;
  // Runners set the code in listeners of their own, so this has to come after all of them.
  process.emit = function (event, ...rest) {
    const wasHeard = emit.call(this, event, ...rest);
    if (event === 'exit') note(process.exitCode);
    return wasHeard;
  };
  process.reallyExit = (code) => {
    note(code);
    reallyExit.call(process, 0);
  };
}

function listLoadsOfWorkers() {
  const { fork } = childProcess;
  childProcess.fork = (script, words, options) => {
    if (!Array.isArray(words) || options?.execPath) return fork(script, words, options);
    return fork(script, words, { ...options, execArgv: [...(options?.execArgv ?? process.execArgv), ...listerFlags] });
  };
  syncBuiltinESMExports();
}

const hasFlag = (pattern) => args.some((arg) => pattern.test(arg));

/**
 * Puts `replacement` in the place of each flag that matches, and takes away its value if that matches `value`. Simply
 * dropping a flag would make the next word a value of the one before it.
 */
function replaceFlag(flag, value, replacement) {
  for (let index = 0; index < args.length && args[index] !== '--'; index++) {
    if (!flag.test(args[index].split('=')[0])) continue;
    const hasValue = !args[index].includes('=') && value.test(args[index + 1] ?? '');
    args.splice(index, hasValue ? 2 : 1, replacement);
  }
}

function addFlags(added) {
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  process.argv.splice(2, process.argv.length, ...args.slice(0, end), ...added, ...args.slice(end));
}

/** Node has read its reporter flags by now, so it is started again with ours added. */
function rerunNodeTest() {
  const report = begin('lines');
  const own = [...process.execArgv, ...(process.env.NODE_OPTIONS ?? '').split(' ')];
  const count = (flag) => own.filter((arg) => arg === flag || arg.startsWith(`${flag}=`)).length;
  const added = [
    ...(count('--test-reporter') === 0 ? ['--test-reporter=spec'] : []),
    ...(count('--test-reporter-destination') === 0 ? ['--test-reporter-destination=stdout'] : []),
    `--test-reporter=${pathToFileURL(join(__dirname, 'node-reporter.mjs'))}`,
    `--test-reporter-destination=${report}`,
  ];
  const flags = process.execArgv.filter((arg) => arg !== '--watch' && arg !== '--');
  const words = [...flags, ...listerFlags, ...added, ...process.argv.slice(1)];
  const { status } = childProcess.spawnSync(process.execPath, words, { stdio: 'inherit' });
  process.exit(status ?? 1);
}

function hookVitest() {
  if (/^(list|init|bench)$/.test(args[0])) return;
  if (/^(watch|dev)$/.test(args[0])) args[0] = 'run';
  replaceFlag(/^(--watch|-w)$/, BOOLEAN, '--run');
  replaceFlag(/^--bail$/, NUMBER, '--bail=0');
  const run = args.includes('--run') ? [] : ['--run'];
  const reporters = hasFlag(/^--reporter/) ? [] : ['--reporter=default'];
  addFlags([...run, ...reporters, `--reporter=${join(__dirname, 'vitest-reporter.mjs')}`]);
  process.env.AGY_RUNNER_VITEST_REPORT = begin('lines');
}

function hookJest() {
  if (hasFlag(/^--(listTests|showConfig|clearCache)/)) return;
  const report = begin('jest');
  const usersReport = /\0--output-?[fF]ile[=\0]([^\0]+)/.exec(`\0${args.join('\0')}`)?.[1];
  if (usersReport) process.on('exit', () => existsSync(report) && copyFileSync(report, usersReport));
  replaceFlag(/^--output-?[fF]ile$/, /./, '--json');
  replaceFlag(/^--watch(-?[aA]ll)?$/, BOOLEAN, '--json');
  replaceFlag(/^(--bail|-b)$/, BOOLEAN, '--json');
  addFlags(['--ci', '--watchAll=false', '--bail=0', '--json', `--outputFile=${report}`]);
}

const majorVersion = () =>
  Number.parseInt(require(join(realpathSync(process.argv[1]), '../../package.json')).version, 10);

/** Before version 6, mocha has no flags that turn others off. 6.0 hands `--no-watch` to Node, and 6.1 refuses a second reporter. */
function hookMocha() {
  const version = majorVersion();
  if (version < 6) replaceFlag(/^(--watch|-w|--bail|-b)$/, BOOLEAN, '--reporter=spec');
  if (version === 6) {
    replaceFlag(/^(--watch|-w)$/, BOOLEAN, '--no-bail');
    replaceFlag(/^(--reporter|-R)$/, /./, '--no-bail');
  }
  // Each is one word, since a project's settings may take any other word of the command for a test file.
  addFlags([
    ...(version >= 6 ? ['--no-bail'] : []),
    ...(version > 6 ? ['--no-watch'] : []),
    ...listerFlags,
    `--reporter=${join(__dirname, 'mocha-reporter.cjs')}`,
  ]);
  process.env.AGY_RUNNER_MOCHA_REPORT = begin('lines');
}

function hookAva() {
  if (!/^(debug|reset-cache)$/.test(args[0])) require('./ava-listener.cjs')(begin('lines'), listerFlags);
}

function hookTap() {
  const runsNoTests = /^(build|config|debug|dump-config|help|list|plugin|repl|replay|report|versions?)$/.test(args[0]);
  if (runsNoTests) return;
  const report = begin('tap');
  // With this, it prints raw TAP whatever its reporter. Its --output-file would print each line twice.
  process.env.TAP = '1';
  const write = process.stdout.write.bind(process.stdout);
  process.stdout.write = (text, ...rest) => {
    appendFileSync(report, text);
    return write(text, ...rest);
  };
}

function hookPlaywright() {
  if (args[0] !== 'test' || args.includes('--list')) return;
  process.env.AGY_RUNNER_PLAYWRIGHT_REPORT = begin('lines');
  process.env.PW_TEST_REPORTER = join(__dirname, 'playwright-reporter.cjs');
}

/** It only starts other runners, and would start no more after one has failed. */
function hookTurbo() {
  if (!args.some((arg) => arg.startsWith('test'))) return;
  // The flag that keeps it from storing results is to go in version 3.
  const canStoreNothing = majorVersion() < 3 && !hasFlag(/^--cache($|=)/) && !process.env.TURBO_HASH;
  addFlags([
    ...(hasFlag(/^--continue/) ? [] : ['--continue']),
    ...(canStoreNothing && !hasFlag(/^--no-cache/) ? ['--no-cache'] : []),
  ]);
  if (canStoreNothing)
    process.env.AGY_RUNNER_CACHE_MARKS = cacheMarks.filter((mark) => mark !== 'TURBO_HASH').join(' ');
}

/** It goes on after a failure. The variable is also one of the cache marks, so runners under wireit keep their exit code. */
function hookWireit() {
  process.env.WIREIT_FAILURES = 'continue';
}

const RUNNERS = [
  [/\/vitest\/vitest\.mjs$/, hookVitest],
  [/\/(jest|jest-cli)\/bin\/jest\.js$|\/react-scripts\/scripts\/test\.js$/, hookJest],
  [/\/mocha\/bin\/_?mocha(\.js)?$/, hookMocha],
  [/\/ava\/entrypoints\/cli\.m?js$/, hookAva],
  [/\/tap\/(dist\/esm\/run\.mjs|bin\/run\.js)$/, hookTap],
  [/\/(@playwright\/test|playwright)\/cli\.js$/, hookPlaywright],
  [/\/turbo\/bin\/turbo$/, hookTurbo],
  [/\/wireit\/bin\/wireit\.js$/, hookWireit],
];

const LINTER =
  /\/node_modules\/(eslint|prettier|xo|(semi|ts-)?standard|@biomejs\/biome|oxlint|oxfmt|stylelint|jshint|tsd|knip)\//;
const TYPE_CHECKER = /\/node_modules\/typescript\/bin\/tsc$/;

function hook() {
  if (process.execArgv.includes('--test')) return rerunNodeTest();
  if (!existsSync(process.argv[1] ?? '') || hasFlag(/^--(help|version)$/)) return;
  const script = realpathSync(process.argv[1]).replaceAll('\\', '/');
  if (process.env.AGY_RUNNER_SKIP_LINTERS && LINTER.test(script)) process.exit(0);
  if (process.env.AGY_RUNNER_SKIP_LINTERS && TYPE_CHECKER.test(script)) exitWithZero();
  RUNNERS.find(([path]) => path.test(script))?.[1]();
}

if (lister && existsSync(lister)) require(lister);
if (folder && isMainThread && !process.env.PYTEST_CURRENT_TEST) hook();
