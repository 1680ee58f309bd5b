// Preloaded into the runner. It counts the runner's durable writes, and kills it just before or after the one that
// CRASH_AT names, such as "before 7".
const fs = require('node:fs');
const { syncBuiltinESMExports } = require('node:module');

const [when, target] = process.env.CRASH_AT.split(' ');
const logs = new Set();
let count = 0;

function around(name, describe) {
  const real = fs[name];
  fs[name] = (...args) => {
    const what = describe(...args);
    if (!what) return real(...args);
    count++;
    if (when === 'list') process.stderr.write(`WRITE ${what}\n`);
    if (when === 'before' && count === Number(target)) process.kill(process.pid, 'SIGKILL');
    const result = real(...args);
    if (when === 'after' && count === Number(target)) process.kill(process.pid, 'SIGKILL');
    return result;
  };
}

const { openSync } = fs;
fs.openSync = (path, flags, ...rest) => {
  const file = openSync(path, flags, ...rest);
  if (String(path).endsWith('events.jsonl') && flags === 'a') logs.add(file);
  return file;
};
around('writeFileSync', (file, line) => logs.has(file) && JSON.parse(line).type);
around('renameSync', (_, to) => !String(to).includes('locks') && String(to).replace(/.*[\\/]/, ''));
syncBuiltinESMExports();
