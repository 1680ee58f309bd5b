import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { CLI } from '../rig/project.ts';
import { LINES, shellProject, TOKEN, WORK } from '../rig/shell-project.ts';

test('diff gives what the commits hold, less the checklist, as a patch that git applies', async () => {
  const first = `${WORK}; printf 'a\\0b' > logo.bin; printf 'caf\\351\\n' > latin.txt; echo "x = 1" > gone.lua`;
  const project = shellProject([first, 'rm gone.lua; mv big.lua large.lua; chmod +x one.lua'], {
    tasks: '- [ ] Add one\n- [ ] Add two\n',
    files: { 'big.lua': LINES, 'list.txt': '' },
    check: 'echo *.lua > list.txt',
  });
  project.shell('echo *.lua > list.txt; git commit -qam List');
  await project.exits(0, '--commit');
  const patch = spawnSync(process.execPath, [CLI, 'diff'], { cwd: project.root, env: project.env });
  expect(patch.stderr.toString()).toBe('');
  const { stdout } = await project.commandExits(0, 'diff', '--name-only');
  expect(stdout).toBe('large.lua\nlatin.txt\nlist.txt\nlogo.bin\none.lua\n');

  project.write({ '../run.patch': patch.stdout });
  project.shell('git switch -qc replay HEAD~2; git apply --index ../run.patch');
  expect(project.git('diff', '--cached', '--name-only', 'main')).toBe('tasks.md');
});

test('diff says so when it has masked a secret', async () => {
  const project = shellProject(`echo "token = '${TOKEN}'" > one.lua`);
  await project.exits(2);
  const { stdout, stderr } = await project.commandExits(0, 'diff');
  expect(stdout).toContain("+token = '[secret]'");
  expect(stderr).toContain('Secrets are masked');
});

test('the patch of a workspace that is a subfolder applies there', async () => {
  const project = shellProject(WORK, { tasks: null, files: { 'app/tasks.md': '- [ ] Add one\n' } });
  project.root = project.path('app');
  await project.exits(0, '--no-review');
  project.write({ '../../run.patch': (await project.commandExits(0, 'diff')).stdout });
  project.shell('rm one.lua; git apply ../../run.patch');
  expect(project.read('one.lua')).toBe('one = 1\n');
});
