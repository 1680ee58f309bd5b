import { chmodSync, readFileSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { adds, Project } from '../rig/project.ts';

test.each([
  ['a missing checklist', { tasks: null }, [], /tasks\.md was not found.*--tasks/],
  ['an unknown flag', {}, ['--dryrun'], /unknown option '--dryrun'.*--dry-run/],
  ['an unknown command', {}, ['stauts'], /unknown command 'stauts'/],
  ['a bad number', {}, ['--max-tasks', '0'], /whole number, 1 or more/],
  ['a missing workspace', {}, ['-w', 'nowhere'], /nowhere is not a folder/],
  ['no agy', { settings: { terminal: { agentCommand: 'agy-gone' } } }, [], /"agy-gone" was not found.*Install/],
  ['an old agy', { script: { version: '1.4.12' } }, [], /1\.4\.12 is too old.*agy update/],
  ['a signed-out agy', { script: { signedOut: true } }, [], /not signed in.*Run "agy" once/],
  ['a mode that the agent lacks', {}, ['--agent', 'gemini', '--interactive'], /no interactive mode.*--one-shot/],
  [
    'a token budget where none are reported',
    { settings: { budget: { maxTokens: 10 } } },
    ['--acp'],
    /reports no tokens.*budget\.maxHours/,
  ],
  ['red tests that give no names', {}, ['--test', 'false'], /exited 1 and names no tests/],
])('%s gets one message, exit 1 and no write', async (_, setup, args, message) => {
  const project = new Project({ rules: [adds('one')], ...setup });
  const checklist = () => project.exists('tasks.md') && readFileSync(project.path('tasks.md'), 'latin1');
  const before = checklist();
  const { stderr } = await project.exits(1, ...args);
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(checklist()).toBe(before);
  expect(project.sessions()).toEqual([]);
  expect(project.runs()).toEqual([]);
});

test('a read-only checklist is refused before any session, with --json too', async () => {
  const project = new Project({ rules: [adds('one')] });
  chmodSync(project.path('tasks.md'), 0o444);
  const { stdout, stderr } = await project.exits(1, '--json');
  expect(stderr).toMatch(/read-only.*Make it writable/);
  expect(JSON.parse(stdout.trimEnd().split('\n').at(-1))).toMatchObject({ type: 'run.ended', exitCode: 1 });
  expect(project.sessions()).toEqual([]);
});

test('a missing git is named', async () => {
  const project = new Project({});
  rmSync(project.path('agy-runner.json'));
  const { code, stderr } = await project.start([], { env: { PATH: project.path('../bin') } }).done;
  expect(code).toBe(1);
  expect(stderr).toContain('git program was not found');
});
