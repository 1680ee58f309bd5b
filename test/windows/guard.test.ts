import { copyFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { isWindows } from '../../src/adapters/process/platform.ts';
import { copyTree } from '../../src/adapters/store/folders.ts';
import { REPOSITORY, writeFiles } from '../rig/files.ts';
import { tries } from '../rig/portable.ts';
import { adds, Project } from '../rig/project.ts';

const REFUSED = { status: 1, output: expect.stringContaining('agy-runner refused this: "git commit"') };
const THROUGH_A_SHELL = [
  tries('git commit --allow-empty -m mine', '../commit.json'),
  tries('"git" log "--format=tformat:two words"', '../log.json'),
];

const projectWith = (steps) =>
  new Project({ folder: 'проект 日本', git: true, rules: [{ steps: [...adds('one').steps, ...steps] }] });
const resultOf = (project, name) => JSON.parse(project.read(`../${name}.json`));

/** Runs the task with copies of Node and the runner in a non-ASCII folder. `changes` are files to write over the copy. */
async function runFromCopy(project, changes = {}) {
  const installed = join(project.home, 'Jörg Ω');
  for (const name of ['dist', 'package.json']) copyTree(join(REPOSITORY, name), join(installed, name));
  writeFiles(installed, changes);
  const node = join(installed, basename(process.execPath));
  copyFileSync(process.execPath, node);
  const cli = join(installed, 'dist/cli.js');
  const { code, all } = await project.start(['--one-shot', '--commit'], { node, cli }).done;
  expect(code, all).toBe(0);
  expect(project.git('rev-list', '--count', 'HEAD')).toBe('2');
}

test('the guard refuses a commit and lets git read, with or without a shell, and all in non-ASCII folders', async () => {
  const awkward = 'a "b" ^&|é\nc\\';
  const project = projectWith([
    ...THROUGH_A_SHELL,
    tries(['git', 'commit', '--allow-empty', '-m', 'mine'], '../bare-commit.json'),
    tries(['git', 'log', `--format=tformat:${awkward}`], '../bare-log.json'),
  ]);
  await runFromCopy(project);
  expect(resultOf(project, 'commit')).toEqual(REFUSED);
  expect(resultOf(project, 'log')).toEqual({ status: 0, output: 'two words\n' });
  expect(resultOf(project, 'bare-commit')).toEqual(REFUSED);
  expect(resultOf(project, 'bare-log')).toEqual({ status: 0, output: `${awkward}\n` });
});

test.runIf(isWindows)('a batch file goes on after it has run git without "call"', async () => {
  const project = projectWith([tries('..\\build.cmd', '../batch.json')]);
  project.write({ '../build.cmd': '@git rev-list --count HEAD\r\n@echo went on\r\n' });
  await project.exits(0, '--one-shot');
  expect(resultOf(project, 'batch')).toEqual({ status: 0, output: '1\nwent on\r\n' });
});

test.runIf(isWindows)('where Windows will not run the launcher, the batch shim guards git', async () => {
  const project = projectWith(THROUGH_A_SHELL);
  await runFromCopy(project, { 'dist/launcher.exe': 'not a program' });
  expect(resultOf(project, 'commit')).toEqual(REFUSED);
  expect(resultOf(project, 'log')).toEqual({ status: 0, output: 'two words\n' });
  expect(project.everythingSaved()).toContain('launcher not installed');
});
