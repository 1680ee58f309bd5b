import { BROKEN, CALCULATOR, header, testOf } from './calculator.ts';
import { adds } from './project.ts';
import { WorktreeProject } from './worktree-project.ts';

export const BREAKS = { steps: [{ write: { 'src/calc.js': BROKEN } }] };
export const WORKS = { steps: adds('one').steps };

/** The calculator in a git repository, with real checks. By default its agent adds a file and breaks nothing. */
export const calculatorInGit = ({ files = {}, rules = [WORKS], ...contents } = {}) =>
  new WorktreeProject({ ...contents, rules, files: { ...CALCULATOR, ...files } });

/** A test file with one test, in which `fs` can be used. */
export const testFile = (title, ...checks) => `import fs from 'node:fs';\n${header()}${testOf(title, ...checks)}`;

export const KNOWN_RED = { 'test/red.test.js': testFile('is known to be red', 'assert.ok(false)') };

export const purposesOf = (project) => project.events('trial.started').map(({ purpose }) => purpose);

export const workflow = (...commands) => ({
  '.github/workflows/ci.yml': `on: [push, pull_request]\njobs:\n  ci:\n    steps:\n${commands.map((command) => `      - run: ${command}\n`).join('')}`,
});
