import { BROKEN, CALC, CALCULATOR, DIRECT, SUB } from './calculator.ts';
import { Project } from './project.ts';
import { unpackProject } from './stored-run.ts';

export const STORED_RUNS = ['killed-in-session', 'killed-in-wait', 'verified-not-committed', 'halted', 'worktree'];

export const storedRun = (Kind, name, rules = []) =>
  unpackProject(new Kind({ tasks: null, settings: null, rules }), 1, name);

/** What `status --json` and `logs` print for a stored run. */
export async function readStoredRun(project) {
  const status = JSON.parse((await project.commandExits(0, 'status', '--json')).stdout);
  const logs = (await project.commandExits(0, 'logs', '--task', '2')).stdout.replaceAll(project.home, '~');
  return { status, logs };
}

/** Runs a night with most kinds of event, and lists the fields that `--json` and `status --json` print for it. */
export function publicFields() {
  const writes = (text) => [{ write: { 'src/calc.js': text } }];
  const project = new Project({
    git: true,
    tasks: '- [ ] 1. Add subtraction\n- [ ] 2. Add nothing\n',
    files: CALCULATOR,
    settings: { ...DIRECT, retry: { maxRetries: 1 }, limits: { pauseSeconds: 0.02 } },
    rules: [
      { times: 1, fault: 'outage' },
      { when: 'Add subtraction', times: 1, steps: writes(BROKEN) },
      { when: 'Add subtraction', steps: [...writes(CALC + SUB), { write: { 'migrations/1.sql': 'SELECT 1;\n' } }] },
      { steps: [{ write: { 'tasks.md': '- [x] 1. Add subtraction\n- [/] 2. Add nothing\n- [ ] 3. New\n' } }] },
    ],
  });
  return fieldsPrinted(project, 2, '--one-shot', '--commit');
}

/** Runs a project to its end. Each field is named by its path and its kind, as in `run.ended/exitCode: number`. */
export async function fieldsPrinted(project, exitCode, ...args) {
  const { stdout } = await project.exits(exitCode, ...args, '--json');
  const events = stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  const fields = [
    ...events.flatMap((event) => fieldsOf(event, event.type)),
    ...fieldsOf(await project.status(), 'status'),
  ];
  return [...new Set(fields)].sort();
}

function fieldsOf(value, path) {
  if (value === null) return [`${path}: null`];
  if (Array.isArray(value)) return [`${path}: array`, ...value.flatMap((item) => fieldsOf(item, `${path}[]`))];
  if (typeof value !== 'object') return [`${path}: ${typeof value}`];
  return [`${path}: object`, ...Object.entries(value).flatMap(([name, field]) => fieldsOf(field, `${path}/${name}`))];
}
