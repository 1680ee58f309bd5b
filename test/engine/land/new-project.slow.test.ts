import { expect, test } from 'vitest';
import { CALCULATOR, manifest } from '../../rig/calculator.ts';
import { InProcessProject } from '../../rig/in-process.ts';
import { adds } from '../../rig/project.ts';

const writes = (when, write) => ({ when, steps: [{ write }] });

test('a project gets its checks from the task that creates them, with an install when dependencies are missing', async () => {
  const project = new InProcessProject({
    tasks: '- [ ] Add one\n- [ ] Start the project\n- [ ] Add two\n',
    files: { '../dep/package.json': '{"name":"dep","version":"1.0.0"}' },
    rules: [
      adds('one'),
      adds('two'),
      writes('Start the', {
        ...CALCULATOR,
        'package.json': manifest(undefined, { dependencies: { dep: 'file:../dep' } }),
      }),
    ],
    env: { npm_config_offline: 'true' },
  });
  await project.exits(0);
  // The install writes a lock file, so the second task is judged twice.
  expect(project.events('check.started').map(({ name }) => name)).toEqual(['install', 'test', 'test', 'test']);
  expect(project.flags()).toEqual(['noChecks', 'newDependency', 'lockfile']);
  expect(project.notices()).toContain('No build or test command was found');
});
