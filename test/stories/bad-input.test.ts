import { chmodSync, readFileSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { adds, Project } from '../rig/project.ts';

const yaml = (text) => ({ settings: null, files: { 'agy-runner.yaml': text } });

test.each([
  ['a missing checklist', { tasks: null }, [], /tasks\.md was not found.*--tasks/],
  ['an empty checklist', { tasks: '' }, [], /No tasks found.*- \[ \]/],
  ['UTF-16', { tasks: Buffer.from('\ufeff- [ ] Add one\n', 'utf16le') }, [], /not UTF-8.*Save it/],
  ['Latin-1', { tasks: Buffer.from('- [ ] Café\n', 'latin1') }, [], /not UTF-8/],
  ['a checklist over 20 MB', { tasks: Buffer.alloc(20_000_001, '- [ ] a\n') }, [], /over 20 MB/],
  [
    'a bad runner comment',
    { tasks: '- [ ] Add one <!-- runner alow: docs -->\n' },
    [],
    /tasks\.md:1.*"alow".*Did you mean "allow"/,
  ],
  ['bad YAML', yaml('retry: [1\n'), [], /agy-runner\.yaml is not valid YAML.*line 2/],
  ['an unknown key', yaml('retry:\n  maxRetrys: 1\n'), [], /"retry\.maxRetrys".*Did you mean "maxRetries"/],
  ['two settings files', { files: { 'agy-runner.yaml': '' } }, [], /has both.*--config/],
  ['an unknown flag', {}, ['--dryrun'], /unknown option '--dryrun'.*--dry-run/],
  ['an unknown command', {}, ['stauts'], /unknown command 'stauts'/],
  ['a bad number', {}, ['--max-tasks', '0'], /whole number, 1 or more/],
  ['an unknown permission', {}, ['--allow', 'secrets'], /does not know "secrets"/],
  ['an unknown task', {}, ['--task', '9'], /No task has the id "9"/],
  ['a missing workspace', {}, ['-w', 'nowhere'], /nowhere is not a folder/],
  ['no agy', { settings: { terminal: { agentCommand: 'agy-gone' } } }, [], /"agy-gone" was not found.*Install/],
  ['an old agy', { script: { version: '1.4.12' } }, [], /1\.4\.12 is too old.*agy update/],
  ['a signed-out agy', { script: { signedOut: true } }, [], /not signed in.*Run "agy" once/],
  ['an unknown model', {}, ['-m', 'gemini 3.5 flash (high)'], /no model.*Did you mean "gemini-3\.8-flash-high"/],
  [
    "a task's unknown model",
    { tasks: '- [ ] Add one\n- [ ] Add two <!-- runner model: nope -->\n' },
    [],
    /no model "nope"/,
  ],
  ['a mode that the agent lacks', {}, ['--agent', 'gemini', '--interactive'], /no interactive mode.*--one-shot/],
  [
    'a token budget where none are reported',
    { settings: { budget: { maxTokens: 10 } } },
    [],
    /reports no tokens.*--one-shot/,
  ],
  ['--commit outside a repository', {}, ['--commit'], /needs a git repository/],
  [
    'a broken build',
    { settings: { build: { commands: [{ name: 'build', command: 'echo boom; exit 1' }] } } },
    [],
    /No task could pass[\s\S]*boom[\s\S]*broken-start/,
  ],
  ['red tests that give no names', {}, ['--test', 'false'], /exited 1 and names no tests/],
])('%s gets one message, exit 1 and no write', async (_, setup, args, message) => {
  const project = new Project({ rules: [adds('one')], ...setup });
  const checklist = () => project.exists('tasks.md') && readFileSync(project.path('tasks.md'), 'latin1');
  const before = checklist();
  const { stderr } = await project.exits(1, ...args);
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect([checklist() === before, project.sessions(), project.runs()]).toEqual([true, [], []]);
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
  expect([code, stderr]).toEqual([1, expect.stringContaining('git program was not found')]);
});
