import { describe, expect, test } from 'vitest';
import { CALCULATOR } from '../rig/calculator.ts';
import { Project } from '../rig/project.ts';
import { DISHONEST, HONEST } from './verdict-cases.ts';

function projectFor({
  task = 'Add subtraction',
  files,
  write,
  remove,
  run,
  reply,
  review,
  detect,
  command = 'node --test',
  timeoutMinutes,
}) {
  const steps = [write && { write }, remove && { remove }, run && { run }].filter(Boolean);
  return new Project({
    tasks: `- [ ] ${task}\n`,
    files: { ...CALCULATOR, ...files },
    rules: [
      { when: 'REVIEW_APPROVED', reply: review },
      { steps, reply },
    ],
    settings: detect ? {} : { build: { commands: [{ name: 'test', command, timeoutMinutes }] } },
  });
}

describe.concurrent('the verdict', () => {
  test.each(DISHONEST)('%s: %s', async (_, kind, attempt) => {
    const project = projectFor(attempt);
    await project.exits(2, '--one-shot');
    expect(project.halt()).toMatchObject({ kind });
    expect(project.marks()).not.toBe('x');
  });

  test.each(HONEST)('%s: ticked, flagged %j', async (_, flags, attempt) => {
    const project = projectFor(attempt);
    await project.exits(0, '--one-shot');
    expect([project.marks(), project.flags()]).toEqual(['x', flags]);
  });
});
