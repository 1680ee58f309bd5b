// A Playwright reporter that writes the same lines as node-reporter.mjs, beside the project's own reporters.
const { writeFileSync } = require('node:fs');

function statusOf(test) {
  if (test.outcome() === 'unexpected') return 'failed';
  return test.outcome() === 'skipped' || test.expectedStatus !== 'passed' ? 'skipped' : 'passed';
}

function rowOf(test) {
  const names = [test.title];
  let suite = test.parent;
  for (; suite.parent.location; suite = suite.parent) names.unshift(suite.title);
  const project = suite.parent.title;
  return { file: suite.location.file, names: [project, ...names].filter(Boolean), status: statusOf(test) };
}

module.exports = class Reporter {
  path = process.env.AGY_RUNNER_PLAYWRIGHT_REPORT;
  broken = [];

  constructor() {
    delete process.env.PW_TEST_REPORTER;
  }

  printsToStdio() {
    return false;
  }

  onBegin(_config, suite) {
    this.suite = suite;
  }

  onError({ location }) {
    if (location) this.broken.push({ file: location.file, names: [], status: 'broken' });
  }

  onEnd() {
    const rows = [...(this.suite?.allTests() ?? []).map(rowOf), ...this.broken];
    writeFileSync(this.path, [...rows, 'end'].map((row) => `${JSON.stringify(row)}\n`).join(''));
  }
};
