import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { FOLDER, GOAL, PLAN, planning } from '../rig/planning.ts';

test('one command takes an empty folder from a sentence to an audited result', async () => {
  const project = planning({ git: false });
  rmSync(project.path('.keep'));
  await project.exits(0, '--goal', GOAL, '--yes');
  expect(project.turns()).toBe('requirements research checklist gate 1 2 audit');
  expect(project.prompt('requirements.1')).toContain('is empty');
  expect(project.marks(PLAN)).toBe('xx');
  expect(project.report()).toContain('| R1 Greet in English | 1 | met, by part1.lua |');
});

test('a plan runs only as it was approved', async () => {
  const project = planning();
  expect((await project.exits(0, 'plan', GOAL)).stdout).toContain(`agy-runner approve -t ${PLAN}`);
  expect((await project.exits(1)).stderr).toContain('not approved');
  await project.exits(0, 'approve', '--yes');
  project.write({ [`${FOLDER}/research.md`]: 'Use Perl.\n' });
  expect((await project.exits(1)).stderr).toContain(`${FOLDER}/research.md has changed since`);
  expect(project.turns()).toBe('requirements research checklist gate');
});
