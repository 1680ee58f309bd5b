import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hangUp } from '../rig/background.ts';
import { until } from '../rig/files.ts';
import { failsOn } from '../rig/portable.ts';
import { adds, Project } from '../rig/project.ts';
import { Terminal } from '../rig/terminal.ts';

test('a run outlives its terminal, and two others answer its question, comment on a line and merge', async () => {
  const project = new Project({
    git: true,
    tasks: '- [ ] 1. Add one\n- [ ] 2. Add two\n',
    settings: failsOn('broken'),
  });
  const inHome = (name) => join(project.home, name);
  project.script([
    { when: 'Deal with review', steps: [{ write: { 'one.lua': 'return 1\n' } }] },
    { when: 'Add one', steps: [...adds('one').steps, { say: 'Halfway there.' }, { waitFor: inHome('go') }] },
    { when: 'Add two', times: 1, reply: 'TASK_QUESTION: Tabs or spaces?' },
    adds('two'),
  ]);
  const open = (...args) => new Terminal(project, args, { cols: 100, rows: 30 });
  const logged = (type, count = 1) =>
    until(
      () => project.events(type).length >= count,
      () => type,
      120_000,
    );

  const first = open('--one-shot', '--worktree');
  await first.says('Halfway there');
  await hangUp(first);
  project.write({ '../go': '' });
  await logged('run.awaiting');

  const [second, third] = [open('attach'), open('attach')];
  await second.says('1 task ticked (1)');
  for (const terminal of [second, third]) await terminal.says('Your answer for');
  second.type('Tabs.\r');
  await logged('run.ended');
  await third.says('m merge');
  expect(project.sessions().at(-1).prompt).toContain('Tabs.');

  third.type('3');
  await third.says('c comment');
  third.type('cReturn a number.\r');
  await second.says('1 comment to send');
  third.type('vy');
  await logged('run.ended', 2);
  expect(project.sessions().at(-1).prompt).toContain(
    'one.lua:1 (in the diff of task 1)\n> return "one"\nReturn a number.',
  );
  await third.says(/return 1[\s\S]*m merge/);
  third.type('my');
  expect(await third.exit).toBe(0);
  second.type('q');
  expect(await second.exit).toBe(0);
  expect([project.marks(), project.read('one.lua').trim(), project.git('status', '--porcelain')]).toEqual([
    'xxx',
    'return 1',
    '',
  ]);
});
