import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { adds, Project } from '../rig/project.ts';
import { committed, LINES } from '../rig/shell-project.ts';

const COMMIT = ['--commit', '--one-shot'];

test('each verified task is one commit, with its files, its tick and a trailer', async () => {
  const project = new Project({
    git: true,
    folder: 'mon café',
    tasks: '- [ ] Add one `$(touch pwned)`\n- [ ] # Add two\n',
    files: { 'old.lua': LINES, '.gitignore': '.env\n' },
    rules: [adds('one'), { steps: [{ run: 'mv old.lua "né w[1].lua"; echo A=1 > .env' }] }],
  });
  await project.exits(0, ...COMMIT);
  expect(project.git('log', '--format=%an: %s').split('\n')).toEqual([
    'Test: # Add two',
    'Test: Add one `$(touch pwned)`',
    'Test: Start',
  ]);
  expect(committed(project, 'HEAD~')).toEqual(['A\tone.lua', 'M\ttasks.md']);
  expect(committed(project)).toEqual(['A\tné w[1].lua', 'D\told.lua', 'M\ttasks.md']);
  expect(project.git('show', 'HEAD~:tasks.md')).toBe('- [x] Add one `$(touch pwned)`\n- [ ] # Add two');
  expect(project.git('log', '-1', '--format=%(trailers:key=Agy-Runner-Task)')).toBe(
    `Agy-Runner-Task: ${project.runs()[0]}/002-line-2`,
  );
  expect(project.git('status', '--porcelain')).toBe('');
});

test("without --commit, the user's repository stays byte for byte as it was", async () => {
  const steps = [...adds('one').steps, { run: 'touch kept.lua; git status; git add -A; git commit -m x; git stash' }];
  const project = new Project({ git: true, files: { 'kept.lua': LINES }, rules: [{ steps }] });
  project.write({ 'staged.lua': 'x', '.git/hooks/post-index-change': '#!/bin/sh\ntouch ../hook-ran\n' });
  project.git('-c', 'core.hooksPath=none', 'add', 'staged.lua');
  const repository = () =>
    readdirSync(project.path('.git'), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => [name, readFileSync(`${parentPath}/${name}`, 'base64')]);
  const before = repository();
  await project.exits(0);
  expect(repository()).toEqual(before);
  expect(project.exists('../hook-ran')).toBe(false);
});
