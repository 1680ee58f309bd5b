// Mocha's spec reporter, which also writes the same lines as node-reporter.mjs. Its own JSON reporter would take the
// place of the console output that the retry prompt needs.
const { realpathSync, writeFileSync } = require('node:fs');
const { createRequire } = require('node:module');

const mocha = createRequire(realpathSync(process.argv[1]))('mocha');
const { Spec } = (mocha.reporters ? mocha : mocha.default).reporters;

const output = process.env.AGY_RUNNER_MOCHA_REPORT;

/** `titlePath` came with version 4. */
const titlesOf = (node) => (node.parent ? [...titlesOf(node.parent), node.title] : []);

module.exports = class Reporter extends Spec {
  constructor(runner, options) {
    super(runner, options);
    const rows = [];
    for (const [event, status] of Object.entries({ pass: 'passed', fail: 'failed', pending: 'skipped' })) {
      runner.on(event, (test) =>
        rows.push({ file: test.file ?? test.parent?.file ?? '', names: test.titlePath?.() ?? titlesOf(test), status }),
      );
    }
    runner.once('end', () => {
      writeFileSync(output, [...rows, 'end'].map((row) => `${JSON.stringify(row)}\n`).join(''));
    });
  }
};
