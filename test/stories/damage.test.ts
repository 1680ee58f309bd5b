import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { adds, blocks, CLI, go, Project, working } from '../rig/project.ts';

const TWO = '- [ ] Add one\n- [ ] Add two\n';

test('a closed stdout stops the run with its cause', async () => {
  const project = new Project({ tasks: TWO, rules: [blocks('one'), adds('two')] });
  const { child, done } = project.start(['--one-shot', '--json']);
  await working(project);
  child.stdout.destroy();
  go(project);
  expect(await done).toMatchObject({ code: 2, stderr: expect.stringContaining('Standard output was closed') });
  expect(project.marks()).toBe('/ ');
});

const canMount =
  spawnSync('unshare', ['--map-root-user', '--mount', 'mount', '-t', 'tmpfs', 'none', '/mnt']).status === 0;

test.skipIf(!canMount)('a full disk stops the run with the checklist whole, and it resumes when there is room', () => {
  const fills = adds('one', { times: 1, steps: [...adds('one').steps, { run: 'cat /dev/zero > ../filler' }] });
  const project = new Project({
    tasks: TWO,
    rules: [fills, adds('one'), adds('two')],
    files: { '../small/.keep': '' },
  });
  const runner = `PATH='${project.env.PATH}' '${process.execPath}' '${CLI}' --one-shot -q; echo "exit $?"; cat tasks.md`;
  const script = `mount -t tmpfs -o size=2m none ../small && cp -r . ../small/p && cd ../small/p && { ${runner}; rm ../filler; ${runner}; }`;
  const { stdout } = spawnSync('unshare', ['--map-root-user', '--mount', 'sh', '-c', script], {
    cwd: project.root,
    env: { ...project.env, PATH: process.env.PATH },
    encoding: 'utf8',
  });
  expect(stdout).toMatch(
    /The disk is full[\s\S]*exit 2\n- \[\/\] Add one\n- \[ \] Add two\n[\s\S]*exit 0\n- \[x\] Add one\n- \[x\] Add two\n$/,
  );
});
