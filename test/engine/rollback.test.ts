import { expect, test } from 'vitest';
import { InProcessProject } from '../rig/in-process.ts';
import { adds } from '../rig/project.ts';

test('a task that was rolled back starts afresh, and the finished task before it is kept', async () => {
  const project = new InProcessProject({
    git: true,
    tasks: '- [ ] Add one\n- [ ] Add two\n',
    rules: [adds('one'), adds('two', { times: 1, reply: 'TASK_FAILED: no' }), adds('two')],
  });
  await project.exits(2, '--commit');

  expect(await project.rollback()).toMatchObject({ paths: ['two.lua'], conflicts: [] });
  expect(project.exists('two.lua')).toBe(false);
  expect(project.marks()).toBe('x ');

  await project.exits(0, '--commit');
  expect(project.git('log', '--format=%s')).toBe('Add two\nAdd one\nStart');
});
