import { expect, test } from 'vitest';
import { InProcessProject } from '../../rig/in-process.ts';

const lines = (count) => 'x = 1\n'.repeat(count);

test.each([
  { gates: { maxDiffLines: 5 }, write: { 'a.lua': lines(3), 'b.lua': lines(2) }, flags: [] },
  { gates: { maxDiffLines: 5 }, write: { 'a.lua': lines(3), 'b.lua': lines(3) }, flags: ['largeDiff'] },
  { gates: { maxDiffLines: 5 }, write: { 'a.lua': lines(3), 'yarn.lock': lines(9) }, flags: ['lockfile'] },
  { gates: {}, write: { 'billing/tax.lua': lines(1) }, flags: [] },
  { gates: { payment: 'flag' }, write: { 'billing/tax.lua': lines(1) }, flags: ['payment'] },
  { gates: { payment: 'flag' }, write: { 'shipping/tax.lua': lines(1) }, flags: [] },
])('with the gates $gates, a change to $write is flagged $flags', async ({ gates, write, flags }) => {
  const project = new InProcessProject({
    tasks: '- [ ] Do it\n',
    rules: [{ steps: [{ write }] }],
    settings: { gates, build: { commands: [{ name: 'build', command: 'true' }] } },
  });
  await project.exits(0);
  expect(project.status().tasks[0].flags.map(({ kind }) => kind)).toEqual(flags);
});
