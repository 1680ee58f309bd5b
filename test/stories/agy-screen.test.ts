import { describe, expect, test } from 'vitest';
import { adds, Project } from '../rig/project.ts';

const QUICK = { timeout: { idleSilenceTimeoutSeconds: 0.5, minPromptProcessingSeconds: 0.1 } };

describe.concurrent('in interactive mode', () => {
  test('the sign-in splash, the trust prompt, a lost paste and the survey are all got past', async () => {
    const project = new Project({
      rules: [adds('one')],
      script: { screen: { splashMs: 700, ignoresSettings: true, losesFirstPaste: true } },
    });
    await project.exits(0);
    expect(project.sessions()).toHaveLength(1);
  });

  test('with no status codes, the ready footer does not end a turn while a background task runs', async () => {
    const steps = [{ background: 'sleep 2' }, ...adds('one').steps];
    const project = new Project({
      rules: [adds('one', { steps })],
      script: { screen: { statusCodes: false, ignoresSettings: true } },
      settings: QUICK,
    });
    await project.exits(0);
    expect(project.marks()).toBe('x');
  });

  test.each([true, false])('a question ends the attempt with what it asked (status codes: %s)', async (statusCodes) => {
    const project = new Project({
      rules: [adds('one', { steps: [{ ask: 'Postgres or SQLite?' }] })],
      script: { screen: { statusCodes } },
      settings: QUICK,
    });
    await project.exits(2);
    expect(project.halt()).toMatchObject({
      kind: 'SessionFailure',
      reason: expect.stringContaining('Postgres or SQLite?'),
    });
  });

  test('with no status codes, a quota row is still a limit', async () => {
    const project = new Project({
      rules: [adds('one', { fault: 'quota', resetsIn: '167h19m48s' })],
      script: { screen: { statusCodes: false } },
      settings: QUICK,
    });
    await project.exits(2);
    expect(project.halt()).toMatchObject({ kind: 'CapacityLimit', reason: expect.stringContaining('169h') });
  });

  test('a marker that wrapping leaves alone on a row is still in the middle of its sentence', async () => {
    const reply = `${'word '.repeat(17)}so I cannot honestly print TASK_COMPLETED`;
    const project = new Project({ rules: [adds('one', { reply })] });
    await project.exits(2);
    expect((await project.run('logs')).stdout).toMatch(/^ {2}TASK_COMPLETED$/m);
    expect(project.halt().kind).toBe('MarkerMissing');
  });

  test('an agent that carries on with another model gets no prompt', async () => {
    const project = new Project({ rules: [adds('one')], script: { screen: { fallsBackTo: 'gemini-3.8-flash-low' } } });
    await project.exits(2, '-m', 'gemini-3.8-flash-high');
    expect(project.halt()).toMatchObject({
      kind: 'AgentUnavailable',
      reason: expect.stringContaining('Gemini 3.8 Flash · low'),
    });
    expect(project.sessions()).toEqual([]);
  });

  test.each([
    ['signIn', 'AgentUnavailable', 'not signed in', '/'],
    ['firstRun', 'AgentUnavailable', 'not set up', '/'],
    ['splash', 'SessionFailure', 'not ready within 6s', '!'],
  ])('an agent stuck at %s halts as %s', async (stuckAt, kind, reason, mark) => {
    const project = new Project({
      script: { screen: { stuckAt } },
      settings: { timeout: { readyTimeoutSeconds: stuckAt === 'splash' ? 6 : 60 } },
    });
    await project.exits(2);
    expect([project.halt(), project.marks()]).toMatchObject([{ kind, reason: expect.stringContaining(reason) }, mark]);
  });

  test('the session timeout covers the start-up too', async () => {
    const project = new Project({
      script: { screen: { stuckAt: 'splash' } },
      settings: { timeout: { sessionTimeoutMinutes: 0.01 } },
    });
    await project.exits(2);
    expect(project.halt()).toMatchObject({ kind: 'Timeout', reason: expect.stringContaining('sessionTimeoutMinutes') });
  });
});
