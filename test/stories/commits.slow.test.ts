import { expect, test } from 'vitest';
import { adds, Project, working } from '../rig/project.ts';
import { committed } from '../rig/shell-project.ts';

const COMMIT = ['--commit', '--one-shot'];

test('a workspace that is a subfolder commits only its own files', async () => {
  const project = new Project({
    git: true,
    tasks: null,
    settings: null,
    files: { '.gitignore': '/app/out/\n', 'app/tasks.md': '- [ ] Add one\n' },
    rules: [{ steps: [{ write: { 'one.lua': 'x', 'out/x.lua': 'x' } }] }],
  });
  project.write({ 'elsewhere.lua': 'mine' });
  await project.exits(0, ...COMMIT, '-w', 'app', '--no-review');
  expect(committed(project)).toEqual(['A\tapp/one.lua', 'M\tapp/tasks.md']);
  expect(project.git('status', '--porcelain')).toBe('?? elsewhere.lua');
});

test('a stop cuts a slow hook short, spends no attempt, and the commit is made on the next run', async () => {
  const project = new Project({ git: true, rules: [adds('one')], settings: { retry: { maxRetries: 1 } } });
  project.write({ '.git/hooks/pre-commit': '#!/bin/sh\ntest -f ../working || { touch ../working; sleep 300; }\n' });
  const { child, done } = project.start(COMMIT);
  await working(project);
  child.kill('SIGINT');
  expect((await done).code).toBe(130);
  expect(await project.leftovers()).toEqual([]);
  await project.exits(0, ...COMMIT);
  expect(project.failures()).toEqual([]);
  expect(project.sessions().length).toBe(1);
  expect(committed(project)).toEqual(['A\tone.lua', 'M\ttasks.md']);
});
