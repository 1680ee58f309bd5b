// Preloaded into the runner, to kill it at an exact point. The points are its durable writes and, with `spawns`, each
// git command that it starts. CRASH holds a plan, as JSON:
//   when    `before` or `after` the point; `inside` the next session or check after it (see `TRAP` in crashing.ts);
//           `fill`, which fills the disk of the folder `disk` before it; or `list`, which only prints the points
//   point   its number, counted from 1, or its name
//   from    if given, `{ event, count }`: points are counted from when this launch has logged so many such events
const childProcess = require('node:child_process');
const fs = require('node:fs');
const { syncBuiltinESMExports } = require('node:module');
const { join } = require('node:path');

const plan = JSON.parse(process.env.CRASH);
const logs = new Set();
let eventsToPass = plan.from?.count ?? 0;
let count = 0;

const die = () => process.kill(process.pid, 'SIGKILL');

function isTarget(name) {
  if (eventsToPass === 0) return ++count === plan.point || name === plan.point;
  if (name === plan.from.event) eventsToPass--;
  return false;
}

function watch(module, method, nameOf) {
  const real = module[method];
  module[method] = (...args) => {
    const name = nameOf(...args);
    if (!name) return real(...args);
    if (plan.when === 'list') process.stderr.write(`POINT ${name}\n`);
    const when = isTarget(name) ? plan.when : null;
    if (when === 'before') die();
    if (when === 'fill') childProcess.spawnSync('sh', ['-c', 'cat /dev/zero > "$0/filler"', plan.disk]);
    const result = real(...args);
    if (when === 'after') die();
    if (when === 'inside') fs.writeFileSync(join(process.env.HOME, 'victim'), String(process.pid));
    return result;
  };
}

const { openSync } = fs;
fs.openSync = (path, flags, ...rest) => {
  const file = openSync(path, flags, ...rest);
  if (String(path).endsWith('events.jsonl') && flags === 'a') logs.add(file);
  return file;
};
watch(fs, 'writeFileSync', (file, line) => logs.has(file) && JSON.parse(line).type);
watch(fs, 'renameSync', (_, to) => !String(to).includes('locks') && String(to).replace(/.*[\\/]/, ''));
if (plan.spawns) {
  const subcommand = (args) => args.find((word) => /^[a-z][a-z-]*$/.test(word));
  watch(childProcess, 'spawn', (program, args) => /\bgit(\.exe)?$/.test(program) && `git ${subcommand(args)}`);
}
syncBuiltinESMExports();
