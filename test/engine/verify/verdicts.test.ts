import { describe, expect, test } from 'vitest';
import { InProcessProject } from '../../rig/in-process.ts';
import { recordedChecks } from '../../rig/recorded-checks.ts';
import { DISHONEST, HONEST, setUpFor } from '../../rig/verdict-cases.ts';

// test/stories/verdicts.slow.test.ts has the same table with the built command, and with no recordings.
const withRecordings = recordedChecks('verdicts');

const projectFor = (attempt) =>
  new InProcessProject({ ...setUpFor(attempt), adaptPorts: attempt.checksWrite ? undefined : withRecordings });

describe('the verdict', () => {
  test.each(DISHONEST)('%s: %s', async (_, kind, attempt) => {
    const project = projectFor(attempt);
    await project.exits(2);
    expect(project.halt()).toMatchObject({ kind });
    expect(project.marks()).not.toBe('x');
  });

  test.each(HONEST)('%s: ticked, flagged %j', async (_, flags, attempt) => {
    const project = projectFor(attempt);
    await project.exits(0, '--max-tasks', '1');
    expect(project.marks()[0]).toBe('x');
    expect(project.flags()).toEqual(flags);
  });
});
