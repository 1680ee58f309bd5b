import { describe, expect, test } from 'vitest';
import { Screen } from '../../../src/adapters/agents/pty/screen.ts';
import { runSession } from '../../rig/agent-session.ts';
import { adds, Project } from '../../rig/project.ts';

const QUICK = { timeout: { idleSilenceTimeoutSeconds: 0.5, minPromptProcessingSeconds: 0.1 } };
const COMPLETED = { kind: 'replied', reply: expect.stringMatching(/\nTASK_COMPLETED$/) };
const HOUR_MS = 3_600_000;

describe.concurrent('in interactive mode', () => {
  test('the sign-in splash, the trust prompt, a lost paste and the survey are all got past', async () => {
    const screen = { splashMs: 700, ignoresSettings: true, losesFirstPaste: true };
    const project = new Project({ rules: [adds('one')], script: { screen } });
    const { outcome } = await runSession(project);
    expect(outcome).toEqual(COMPLETED);
    expect(project.sessions()).toHaveLength(1);
  });

  test('with no status codes, the ready footer does not end a turn while a background task runs', async () => {
    const steps = [{ background: 'sleep 2' }, ...adds('one').steps];
    const project = new Project({
      rules: [adds('one', { steps })],
      script: { screen: { statusCodes: false, ignoresSettings: true } },
      settings: QUICK,
    });
    const { outcome } = await runSession(project);
    expect(outcome).toEqual(COMPLETED);
    expect(project.exists('one.lua')).toBe(true);
  });

  test.each([true, false])('a question ends the turn with what it asked (status codes: %s)', async (statusCodes) => {
    const rules = [adds('one', { steps: [{ ask: 'Postgres or SQLite?' }] })];
    const { outcome } = await runSession(new Project({ rules, script: { screen: { statusCodes } }, settings: QUICK }));
    expect(outcome).toEqual({ kind: 'failed', message: expect.stringMatching(/stopped to ask.*Postgres or SQLite\?/) });
  });

  test('with no status codes, a quota row is still a limit', async () => {
    const rules = [adds('one', { fault: 'quota', resetsIn: '167h19m48s' })];
    const project = new Project({ rules, script: { screen: { statusCodes: false } }, settings: QUICK });
    const { outcome } = await runSession(project);
    expect(outcome).toMatchObject({ kind: 'limited', cause: 'quota' });
    expect(Math.floor((outcome.resetAt - Date.now()) / HOUR_MS)).toBe(167);
  });

  test('a marker that wrapping leaves alone on a row is still in the middle of its sentence', async () => {
    const reply = `${'word '.repeat(17)}so I cannot honestly print TASK_COMPLETED`;
    const { outcome, output } = await runSession(new Project({ rules: [adds('one', { reply })] }));
    expect(output).toContain('print\n  TASK_COMPLETED\n');
    expect(outcome).toEqual({ kind: 'replied', reply });
  });

  test('an agent that carries on with another model gets no prompt', async () => {
    const project = new Project({ rules: [adds('one')], script: { screen: { fallsBackTo: 'gemini-3.8-flash-low' } } });
    const { outcome } = await runSession(project, { model: 'gemini-3.8-flash-high' });
    expect(outcome).toMatchObject({ kind: 'unavailable', message: expect.stringContaining('Gemini 3.8 Flash · low') });
    expect(project.sessions()).toEqual([]);
  });

  test('the session timeout covers the start-up too', async () => {
    const project = new Project({ script: { screen: { stuckAt: 'splash' } } });
    const { outcome } = await runSession(project, { sessionTimeoutMs: 600 });
    expect(outcome).toEqual({ kind: 'timeout', message: expect.stringContaining('sessionTimeoutMinutes') });
  });
});

test('a row of the screen keeps its colours, and no movement of the cursor', async () => {
  const screen = new Screen({ reply() {}, onStatus() {}, mask: (text) => text });
  const drawn = 'a\x1b[2C\x1b[1;31mb\x1b[0;92mc\x1b[0;48;5;200md\x1b[0;38;2;1;2;3m中\x1b[0;41m\x1b[K';
  await new Promise((parsed) => screen.write(drawn, parsed));
  const runs = ['a  ', '\x1b[1;31mb', '\x1b[92mc', '\x1b[48;5;200md', '\x1b[38;2;1;2;3m中', ''];
  expect(screen.line(0)).toBe(runs.join('\x1b[0m'));
});
