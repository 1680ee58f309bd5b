// Agents for which the runner must wait some seconds before it can know what they are doing.
import { describe, expect, test } from 'vitest';
import { withCustomAgent } from '../../rig/agent-session.ts';
import { adds, Project } from '../../rig/project.ts';

describe.concurrent('an agent', () => {
  test.each([
    { stuckAt: 'signIn', readyTimeoutSeconds: 60, kind: 'AgentUnavailable', reason: 'not signed in', mark: '/' },
    { stuckAt: 'firstRun', readyTimeoutSeconds: 60, kind: 'AgentUnavailable', reason: 'not set up', mark: '/' },
    { stuckAt: 'splash', readyTimeoutSeconds: 6, kind: 'SessionFailure', reason: 'not ready within 6s', mark: '!' },
  ])('that is stuck at $stuckAt halts as $kind', async ({ stuckAt, readyTimeoutSeconds, kind, reason, mark }) => {
    const project = new Project({ script: { screen: { stuckAt } }, settings: { timeout: { readyTimeoutSeconds } } });
    await project.exits(2);
    expect(project.halt()).toMatchObject({ kind, reason: expect.stringContaining(reason) });
    expect(project.marks()).toBe(mark);
  });

  test.each([
    ['events', () => new Project({ rules: [adds('one', { lingers: true })] })],
    ['plain text', () => withCustomAgent('echo x > one.lua; echo TASK_COMPLETED; exec sleep 300')],
  ])('that answers in %s and never exits is ended, and the work is verified', async (_, newProject) => {
    const project = newProject();
    await project.exits(0, '--one-shot');
    expect(project.marks()).toBe('x');
    expect(await project.leftovers()).toEqual([]);
  });
});
