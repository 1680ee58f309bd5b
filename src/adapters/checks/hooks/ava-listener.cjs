// AVA has no reporter interface, and its TAP names change with the number of files. So this listens to what its
// workers send, and writes the same lines as node-reporter.mjs.
const childProcess = require('node:child_process');
const { writeFileSync } = require('node:fs');
const { syncBuiltinESMExports } = require('node:module');
const threads = require('node:worker_threads');

const BREAKS_FILE = ['uncaught-exception', 'unhandled-rejection', 'hook-failed', 'process-exit', 'internal-error'];

module.exports = function listenToAva(report, workerFlags) {
  const rows = new Map();

  function follow(worker, fileOf) {
    const note = (names, status) => rows.set(JSON.stringify([fileOf(), names]), { file: fileOf(), names, status });
    worker.on('message', (message) => {
      const { type, title, skip, todo, knownFailing } = message?.ava ?? {};
      // A test counts as failed from its selection, in case it never ends.
      if (type === 'selected-test') note([title], skip || todo ? 'skipped' : 'failed');
      if (type === 'test-passed') note([title], knownFailing ? 'skipped' : 'passed');
      if (BREAKS_FILE.includes(type) && fileOf()) note([], 'broken');
    });
  }

  threads.Worker = class extends threads.Worker {
    constructor(script, options) {
      super(script, options?.execArgv ? { ...options, execArgv: [...options.execArgv, ...workerFlags] } : options);
      follow(this, () => options?.workerData?.options?.file);
    }
  };
  const { fork } = childProcess;
  childProcess.fork = (...args) => {
    const child = fork(...args);
    // A process is told its file in a message.
    let file;
    const send = child.send.bind(child);
    child.send = (message, ...rest) => {
      file ??= message?.ava?.options?.file;
      return send(message, ...rest);
    };
    follow(child, () => file);
    return child;
  };
  syncBuiltinESMExports();
  process.on('exit', () => {
    writeFileSync(report, [...rows.values(), 'end'].map((row) => `${JSON.stringify(row)}\n`).join(''));
  });
};
