// Loaded into every Node process of a test command. In a test runner it adds the flags that make the runner write a
// report. Flags cannot be appended to the command itself: they would reach only the last part of `a && b`.
const { spawnSync } = require('node:child_process');
const { realpathSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { pathToFileURL } = require('node:url');
const { isMainThread } = require('node:worker_threads');

const folder = process.env.AGY_RUNNER_REPORTS;
const args = process.argv.slice(2);

/** Says that a report is due, and hides the hooks from whatever the tests start. */
function begin(kind) {
  const report = join(folder, `${Date.now()}-${process.pid}.${kind}`);
  writeFileSync(`${report}.due`, '');
  for (const [name, value] of Object.entries(JSON.parse(process.env.AGY_RUNNER_RESTORE))) {
    if (value === null) delete process.env[name];
    else process.env[name] = value;
  }
  return report;
}

/** The arguments, less those that match `pattern`, and less the value after a flag that matches `takesValue`. */
function without(pattern, takesValue) {
  return args.filter((arg, index) => !pattern.test(arg) && !takesValue?.test(args[index - 1] ?? ''));
}

function replaceArgs(kept, added) {
  const end = kept.includes('--') ? kept.indexOf('--') : kept.length;
  process.argv.splice(2, args.length, ...kept.slice(0, end), ...added, ...kept.slice(end));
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
  const { status } = spawnSync(process.execPath, [...flags, ...added, ...process.argv.slice(1)], { stdio: 'inherit' });
  process.exit(status ?? 1);
}

function hook() {
  if (process.execArgv.includes('--test')) return rerunNodeTest();
  let script = '';
  try {
    script = realpathSync(process.argv[1]).replaceAll('\\', '/');
  } catch {
    return;
  }
  if (/\/vitest\/vitest\.mjs$/.test(script)) {
    const kept = without(/^(--watch|-w|watch|dev)$/);
    const reporters = args.some((arg) => arg.startsWith('--reporter')) ? [] : ['--reporter=default'];
    replaceArgs(kept, ['--run', ...reporters, `--reporter=${join(__dirname, 'vitest-reporter.mjs')}`]);
    process.env.AGY_RUNNER_VITEST_REPORT = begin('lines');
  } else if (/\/(jest|jest-cli)\/bin\/jest\.js$|\/react-scripts\/scripts\/test\.js$/.test(script)) {
    const kept = without(/^--(watch(All)?|outputFile|json|ci|bail)(=|$)/, /^--outputFile$/);
    replaceArgs(kept, ['--ci', '--watchAll=false', '--json', `--outputFile=${begin('jest')}`]);
  } else if (/\/mocha\/bin\/_?mocha(\.js)?$/.test(script)) {
    const kept = without(/^(-R|--reporter|-w|--watch|-b|--bail)(=|$)/, /^(-R|--reporter)$/);
    replaceArgs(kept, [
      '--reporter',
      join(__dirname, 'mocha-reporter.cjs'),
      '--reporter-option',
      `output=${begin('lines')}`,
    ]);
  }
}

if (folder && isMainThread && !process.env.PYTEST_CURRENT_TEST) hook();
