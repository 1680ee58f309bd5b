import { expect, test } from 'vitest';
import { until } from '../rig/files.ts';
import { ASKS, playing, WAITS } from '../rig/playing.ts';
import { go, working } from '../rig/project.ts';

test('a stopped run takes an answer, a hint and a redo, and the next launch acts on them', async () => {
  const project = playing({ plays: { 2.1: ASKS }, settings: { notify: { command: 'cat >> ../told' } } });
  await project.exits(2);
  expect(JSON.parse(project.read('../told')).halt.reason).toBe('Tabs or spaces?\nI would take tabs.');
  await project.exits(0, 'answer', 'Tabs, $(please)');
  await project.exits(0, 'hint', 'Keep', 'it', 'short', '--task', '2');
  await project.exits(0, 'redo', '1', '--note', 'Too slow');
  expect(project.marks()).toBe(' /');

  await project.exits(0);
  expect(project.turns()).toBe('1 2 1 2');
  expect(project.prompt('1.2')).toContain('Too slow');
  expect(project.prompt('2.2')).toMatch(/still in place: draft\.lua[\s\S]*Tabs, \$\(please\)[\s\S]*Keep it short/);
});

test('a live run is paused, resumed and stopped from another terminal', async () => {
  const project = playing({ plays: { 1.1: WAITS, 2.1: 'sleep 300' } });
  const { done } = project.start();
  await working(project);
  await project.exits(0, 'pause');
  go(project);
  await until(() => project.events('run.paused').length > 0);
  await project.exits(0, 'resume');
  await until(() => project.turns() === '1 2');
  expect((await project.exits(0, 'stop')).stdout).toContain('has stopped');
  expect([(await done).code, await project.leftovers()]).toEqual([130, []]);
  expect(project.report()).toMatch(/\| pause \|[\s\S]*\| resume \|[\s\S]*\| stop \|/);
});
