import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { until } from '../../rig/files.ts';
import { LINES, shellProject, WORK } from '../../rig/shell-project.ts';

test('a file that has become a pipe is passed over with a notice', async () => {
  const project = shellProject(`${WORK}; rm notes.md; mkfifo notes.md`, { files: { 'notes.md': 'x' } });
  await project.exits(0, '--commit');
  expect(project.notices()).toContain('Passed over notes.md, because it is a pipe');
});

// Root can read anything.
test.skipIf(process.getuid?.() === 0)('an unreadable file is passed over with a notice', async () => {
  const project = shellProject(WORK);
  project.shell('echo x > dump.rdb; chmod 000 dump.rdb');
  await project.exits(0);
  expect(project.notices()).toContain('Passed over dump.rdb, because it cannot be read');
});

test('a folder that has become a link, a file that has become a folder, and an odd name are committed', async () => {
  const odd = `echo "x = 1" > "$(printf 'n\\351w.lua')"`;
  const command = `mv public assets; ln -s assets public; rm tool; mkdir tool; echo "y = 1" > tool/a.lua; ${odd}`;
  const project = shellProject(command, { files: { 'public/logo.lua': LINES, tool: 'x' } });
  await project.exits(0, '--commit');
  expect(project.git('ls-tree', '-r', '--name-only', 'HEAD').split('\n')).toEqual([
    'agy-runner.json',
    'assets/logo.lua',
    '"n\\351w.lua"',
    'public',
    'tasks.md',
    'tool/a.lua',
  ]);
  expect(project.git('status', '--porcelain')).toBe('');
});

test('a file that another program keeps rewriting does not stop the task', async () => {
  const project = shellProject(WORK, { check: 'true', files: { 'server.out': '' } });
  const rewrite = 'while :; do head -c 300000 /dev/urandom > server.out; done';
  const writer = spawn('sh', ['-c', rewrite], { cwd: project.root, env: project.env, stdio: 'ignore' });
  try {
    await until(() => project.read('server.out') !== '');
    await project.exits(0);
  } finally {
    writer.kill();
    await once(writer, 'exit');
  }
  expect(project.marks()).toBe('x');
});
