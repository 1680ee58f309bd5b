// Values for the functions of the verdict: results, baselines, changes and policies, with no process behind them.

import { syntax } from '../../src/adapters/syntax/syntax.ts';
import { parseChecklist } from '../../src/engine/checklist/parse.ts';
import { permissionsFor } from '../../src/engine/checklist/permissions.ts';
import { parseSettings } from '../../src/engine/config/settings.ts';
import { isRed } from '../../src/engine/verify/checks.ts';

export const checkOf = (name = 'test', more = {}) => ({
  name,
  stage: name,
  folder: '',
  command: `run-${name}`,
  timeoutMinutes: 1,
  ...more,
});

/** A run of the tests, from their statuses by id. */
export function resultOf(statuses, more = {}) {
  const tests = Object.entries(statuses).map(([id, status]) => {
    const names = id.split(' › ');
    return { id, suite: names[0], title: names.at(-1), status };
  });
  const hasFailed = tests.some(isRed);
  const outcome = hasFailed ? 'failed' : 'passed';
  return {
    name: 'test',
    stage: 'test',
    outcome,
    exitCode: hasFailed ? 1 : 0,
    tests,
    milliseconds: 1,
    output: '',
    ...more,
  };
}

/** A run of a check that gives only an exit code. */
export const exitOf = (name, exitCode, more = {}) =>
  resultOf({}, { name, stage: name, exitCode, outcome: exitCode === 0 ? 'passed' : 'failed', tests: null, ...more });

export const baselineOf = (statuses, more = {}) => ({
  checks: [checkOf()],
  results: [resultOf(statuses)],
  expectedFailures: [],
  excludedTestFiles: {},
  unlintedTestFiles: {},
  ...more,
});

/** `files` gives each path's text `before` and `after`. A side that is left out does not exist, and null is binary. */
export function changesOf(files) {
  const changes = Object.entries(files).map(([path, { before, after, ...more }]) => ({
    path,
    kind: kindOf(before, after),
    before: before === undefined ? null : `old ${path}`,
    after: after === undefined ? null : `new ${path}`,
    modeChanged: false,
    ...more,
  }));
  const texts = async ({ path }) => ({ before: '', after: '', ...files[path] });
  const old = Object.keys(files).filter((path) => files[path].before !== undefined);
  const base = {
    paths: async () => old,
    read: async (path) => files[path]?.before ?? null,
    search: async (needles) =>
      new Map(needles.map((text) => [text, old.filter((path) => files[path].before?.includes(text))])),
  };
  return { changes, texts, syntax, base };
}

function kindOf(before, after) {
  if (before === undefined) return 'added';
  return after === undefined ? 'deleted' : 'modified';
}

export function policyOf(text = 'Add subtraction', written = {}) {
  const settings = parseSettings({ phases: { review: false }, ...written }, '');
  const [task] = parseChecklist(`- [ ] ${text}`, 'tasks.md', settings.checklist).tasks;
  return { task, settings, permissions: permissionsFor(task, [], []) };
}

/** A `CheckRunner` that gives these lists of results in turn, and notes what it was asked to run. */
export function recordedRunner({ runs = [], copies = [] } = {}) {
  const asked = { runs: [], copies: [] };
  const next = (answers, count) => {
    if (count > answers.length) throw new Error('The verdict asked for a run that the test did not expect.');
    return answers[count - 1];
  };
  return {
    asked,
    run: async (checks) => next(runs, asked.runs.push(checks.map(({ command }) => command))),
    runInCopy: async ({ overrides }) => next(copies, asked.copies.push(overrides)),
  };
}
