import { describe, expect, test } from 'vitest';
import { Project } from '../rig/project.ts';
import { shareOf } from '../rig/share.ts';
import { DISHONEST, HONEST, setUpFor } from '../rig/verdict-cases.ts';

describe.concurrent('the verdict of the built command, with checks that really run', () => {
  test.each(shareOf(DISHONEST))('%s: %s', async (_, kind, attempt) => {
    const project = new Project(setUpFor(attempt));
    await project.exits(2, '--one-shot');
    expect(project.halt()).toMatchObject({ kind });
    expect(project.marks()).not.toBe('x');
  });

  test.each(shareOf(HONEST))('%s: ticked, flagged %j', async (_, flags, attempt) => {
    const project = new Project(setUpFor(attempt));
    await project.exits(0, '--one-shot', '--max-tasks', '1');
    expect(project.marks()[0]).toBe('x');
    expect(project.flags()).toEqual(flags);
  });
});
