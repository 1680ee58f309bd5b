import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { InProcessProject } from '../../rig/in-process.ts';
import { adds } from '../../rig/project.ts';

const yaml = (text) => ({ settings: null, files: { 'agy-runner.yaml': text } });

test.each([
  ['an empty checklist', { tasks: '' }, [], /No tasks found.*- \[ \]/],
  ['UTF-16 without a BOM', { tasks: Buffer.from('- [ ] Add one\n', 'utf16le') }, [], /not UTF-8.*Save it/],
  ['Latin-1', { tasks: Buffer.from('- [ ] Café\n', 'latin1') }, [], /not UTF-8/],
  ['a checklist over 20 MB', { tasks: Buffer.alloc(20_000_001, '- [ ] a\n') }, [], /over 20 MB/],
  [
    'a bad runner comment',
    { tasks: '- [ ] Add one <!-- runner alow: docs -->\n' },
    [],
    /tasks\.md:1.*"alow".*Did you mean "allow"/,
  ],
  ['bad YAML', yaml('retry: [1\n'), [], /agy-runner\.yaml is not valid YAML at line 1.*bracket.*\n {2}1 \| retry: \[1/],
  ['an unknown key', yaml('retry:\n  maxRetrys: 1\n'), [], /"retry\.maxRetrys".*Did you mean "maxRetries"/],
  [
    'a glob that YAML takes for an alias',
    { tasks: '- [ ] Add one <!-- runner paths: [*.js] -->\n' },
    [],
    /tasks\.md:1.*Put it in quotes/,
  ],
  ['the same in the settings', yaml('gates:\n  forbiddenPaths: [*.pem]\n'), [], /at line 2.*Put it in quotes/],
  ['YAML that holds itself', yaml('retry: &a [*a]\n'), [], /holds itself/],
  ['YAML that nests without end', yaml(`retry: ${'['.repeat(20_000)}${']'.repeat(20_000)}`), [], /levels deep/],
  [
    'thousands of unknown keys',
    { settings: Object.fromEntries(Array.from({ length: 20_000 }, (_, index) => [`k${index}`, 1])) },
    [],
    /"k19"[^"]*\n {2}- and 19980 more$/,
  ],
  ['two settings files', { files: { 'agy-runner.yaml': '' } }, [], /has both.*--config/],
  ['an unknown permission', {}, ['--allow', 'secrets'], /does not know "secrets"/],
  ['an unknown task', {}, ['--task', '9'], /No task has the id "9"/],
  ['an unknown model', {}, ['-m', 'gemini 3.5 flash (high)'], /no model.*Did you mean "gemini-3\.8-flash-high"/],
  [
    "a task's unknown model",
    { tasks: '- [ ] Add one\n- [ ] Add two <!-- runner model: nope -->\n' },
    [],
    /no model "nope"/,
  ],
  ['--commit outside a repository', {}, ['--commit'], /needs a git repository/],
  [
    'a broken build',
    { settings: { build: { commands: [{ name: 'build', command: 'echo boom; exit 1' }] } } },
    [],
    /No task could pass[\s\S]*boom[\s\S]*broken-start/,
  ],
])('%s is refused with its remedy, and nothing is written', async (_, setup, args, message) => {
  const project = new InProcessProject({ rules: [adds('one')], ...setup });
  const before = readFileSync(project.path('tasks.md'));
  const { all } = await project.exits(1, ...args);
  expect(all).toMatch(message);
  expect(readFileSync(project.path('tasks.md')).equals(before)).toBe(true);
  expect(project.sessions()).toEqual([]);
  expect(project.runs()).toEqual([]);
});

test.each(['', '    PORT: "1"\n'])(
  'a line of .env that is pasted into the settings is not printed (case %#)',
  async (above) => {
    const text = `terminal:\n  environmentVariables:\n${above}    API_TOKEN=aQ7xP2mZ9kL4\n`;
    const { all } = await new InProcessProject({ settings: null, files: { 'agy-runner.yaml': text } }).exits(1);
    expect([all.includes('API_TOKEN=[secret]'), all.includes('aQ7x')]).toEqual([true, false]);
  },
);
