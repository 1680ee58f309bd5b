// A vitest reporter that writes the same lines as node-reporter.mjs. Vitest's own JSON reporter would clash with an
// output file that the project has configured.
import { writeFileSync } from 'node:fs';

const STATUS = { pass: 'passed', fail: 'failed' };

function rowsOf(task, file, names) {
  if (!task.tasks) return [{ file, names, status: STATUS[task.result?.state] ?? 'skipped' }];
  const own = task.result?.errors?.length ? [{ file, names, status: names.length === 0 ? 'broken' : 'failed' }] : [];
  return [...own, ...task.tasks.flatMap((inner) => rowsOf(inner, file, [...names, inner.name]))];
}

export default class Reporter {
  path = process.env.AGY_RUNNER_VITEST_REPORT;

  onInit(vitest) {
    this.vitest = vitest;
  }

  // Vitest 3 and later.
  onTestRunEnd(modules) {
    this.onFinished(modules.map(({ task }) => task));
  }

  onFinished(files = []) {
    const rows = files.flatMap((file) => rowsOf(file, file.filepath, []));
    writeFileSync(this.path, [...rows, 'end'].map((row) => `${JSON.stringify(row)}\n`).join(''));
    // Its workers are killed before they can say what they have loaded.
    const servers = (this.vitest?.projects ?? []).map((project) => project.vite ?? project.server);
    const loaded = servers.flatMap((server) => [...(server?.moduleGraph?.fileToModulesMap?.keys() ?? [])]);
    writeFileSync(`${this.path}.loads`, loaded.join('\n'));
  }
}
