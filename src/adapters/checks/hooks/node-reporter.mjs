// A node:test reporter: one JSON line for each test, and "end" if the run came to its end.
import { createRequire } from 'node:module';
import { resolve } from 'node:path';

export default async function* report(events) {
  const trail = [];
  for await (const { type, data } of events) {
    if (type === 'test:start') {
      trail.length = data.nesting;
      if (data.nesting > 0 && trail[data.nesting - 1]) trail[data.nesting - 1].hasChildren = true;
      trail.push({ name: data.name, hasChildren: false });
    }
    if (type !== 'test:pass' && type !== 'test:fail') continue;
    const failed = type === 'test:fail' && data.details?.error?.failureType !== 'subtestsFailed';
    if (!failed && (data.details?.type === 'suite' || trail[data.nesting]?.hasChildren)) continue;
    // A file that fails to load, or declares no tests, is reported as one test with the file's name.
    const isFile = data.nesting === 0 && resolve(data.name) === (data.file ?? data.name);
    // Since Node 22, a folder in the command is taken for a file. That is a broken command, and not a red test.
    if (isFile && failed && !isModule(resolve(data.name))) continue;
    const names = isFile ? [] : [...trail.slice(0, data.nesting).map((outer) => outer?.name), data.name];
    const status = statusOf(data, failed, isFile);
    yield `${JSON.stringify({ file: data.file ?? data.name, names, status })}\n`;
  }
  yield '"end"\n';
}

function isModule(path) {
  try {
    return Boolean(createRequire(path).resolve(path));
  } catch {
    return false;
  }
}

function statusOf({ skip, todo }, failed, isFile) {
  if ((skip ?? todo ?? false) !== false) return 'skipped';
  if (!failed) return 'passed';
  return isFile ? 'broken' : 'failed';
}
