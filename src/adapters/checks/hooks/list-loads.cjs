// Lists the files that a Node process has loaded, as it exits. It is copied into the folder of reports, and writes there.
const { writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { threadId } = require('node:worker_threads');

const FLAG = `--require=${__filename}`;
// The flag is hidden from tests. `node --test` has yet to hand it on to them.
if (process.execArgv.includes(FLAG) && !process.execArgv.includes('--test'))
  process.execArgv.splice(process.execArgv.indexOf(FLAG), 1);

/** ES modules, and what jest loads, are in no cache. Unlike the debugger, this leaves a coverage tool's counts alone. */
function scriptsThatRan() {
  let urls = [];
  const session = new (require('node:inspector').Session)();
  session.connect();
  session.post('Profiler.getBestEffortCoverage', (_, coverage) => {
    urls = coverage?.result.map(({ url }) => url) ?? [];
  });
  return urls;
}

process.on('exit', () => {
  try {
    const files = [...Object.keys(require.cache), ...(process.features.inspector ? scriptsThatRan() : [])];
    writeFileSync(join(__dirname, `${process.pid}-${threadId}.loads`), files.join('\n'));
  } catch {
    // A process that a test has confined must end as it would have.
  }
});
