// Like all in this folder, these stories need no POSIX shell. They run on Windows, under Wine and on any other system.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { failsOn } from '../rig/portable.ts';
import { adds, MODES, Project } from '../rig/project.ts';

const TWO_TASKS = '- [ ] Add one\r\n- [ ] Add two\r\n';

test.each(MODES)('%s: two tasks are checked, ticked and committed, and CRLF is kept', async (_, mode) => {
  const project = new Project({
    folder: 'my project',
    git: true,
    tasks: TWO_TASKS,
    rules: [adds('one'), adds('two')],
    // Wine's console drops the marks of a paste, and takes escape codes for text.
    script: { screen: { bracketedPaste: false, plain: true } },
    settings: failsOn('broken'),
  });
  await project.exits(0, mode, '--commit');
  expect(project.read('tasks.md')).toBe(TWO_TASKS.replaceAll('[ ]', '[x]'));
  expect(project.git('rev-list', '--count', 'HEAD')).toBe('3');
  expect(project.git('status', '--porcelain')).toBe('');
});

test('work that breaks a check is not ticked', async () => {
  const rules = [adds('one')];
  const project = new Project({ rules, settings: failsOn('one.lua') });
  await project.exits(2, '--one-shot');
  expect(project.marks()).toBe('!');
  expect(project.failures()).toEqual(['TestsFailed']);
});

test('two lanes work at the same time, and merge brings both tasks to the branch', async () => {
  const project = new Project({
    folder: 'проект',
    git: true,
    tasks: '- [ ] Add one <!-- runner after: [] -->\n- [ ] Add two <!-- runner after: [] -->\n',
    settings: failsOn('broken'),
  });
  const meets = (name, other) => ({
    when: `Add ${name}`,
    steps: [...adds(name).steps, { write: { [join(project.home, name)]: '' } }, { waitFor: join(project.home, other) }],
  });
  project.script([meets('one', 'two'), meets('two', 'one')]);
  await project.exits(0, '--one-shot', '--jobs', '2');
  expect(project.exists('one.lua')).toBe(false);
  await project.exits(0, 'merge');
  expect(project.marks()).toBe('xx');
  expect(project.git('ls-files', '*.lua')).toBe('one.lua\ntwo.lua');
});

test('a worktree of a non-ASCII project gets the ignored folder that the settings name', async () => {
  const project = new Project({
    folder: 'проект',
    git: true,
    files: { '.gitignore': 'données/\n', 'données/ключ.txt': 'kept' },
    rules: [{ steps: [{ read: 'données/ключ.txt' }, ...adds('one').steps] }],
    settings: { git: { copyFiles: ['données'] } },
  });
  await project.exits(0, '--one-shot', '--worktree');
  await project.exits(0, 'merge');
  expect(project.marks()).toBe('x');
});

test('a run that cannot start says why, exits 1 and leaves no run behind', async () => {
  const project = new Project({ script: { signedOut: true } });
  const { stderr } = await project.exits(1, '--one-shot');
  expect(stderr).toMatch(/sign/i);
  expect(project.runs()).toEqual([]);
});
