import { describe, expect, test } from 'vitest';
import { until } from '../../rig/files.ts';
import { InProcessProject } from '../../rig/in-process.ts';
import { adds } from '../../rig/project.ts';

const HOUR_MS = 3_600_000;
const waits = (project) => project.events('wait.started');
const models = (project) => project.sessions().map(({ model }) => model);

test('a quota is waited out until its reset, no attempt is spent, and the work before it is kept', async () => {
  const project = new InProcessProject({
    rules: [adds('one', { times: 1, fault: 'quota', resetsIn: '2h' }), { when: 'still in place: one.lua' }],
  });
  await project.exits(0);
  const [limited, resumed] = project.sessions();
  const deadline = Date.parse(waits(project)[0].until);
  expect(deadline - limited.at).toBeGreaterThan(2 * HOUR_MS);
  expect(resumed.at).toBeGreaterThanOrEqual(deadline);
  expect(project.status().tasks).toMatchObject([{ status: 'done', attempts: 1 }]);
});

test('an outage and a lost network are waited out, up to maxPausesPerTask, and running again resumes', async () => {
  const rules = [{ times: 1, fault: 'outage' }, { times: 2, fault: 'network' }, adds('one')];
  const project = new InProcessProject({ rules, settings: { limits: { maxPausesPerTask: 2 } } });
  await project.exits(2);
  expect(project.halt().kind).toBe('CapacityLimit');
  expect(project.marks()).toBe('/');
  expect(waits(project)).toHaveLength(2);
  expect(project.events('session.ended').map(({ end }) => end.cause)).toEqual(['outage', 'network', 'network']);
  await project.exits(0);
});

test('a limit that is over before it has been logged still counts as a pause', async () => {
  const rules = [{ times: 1, fault: 'outage' }, adds('one')];
  const project = new InProcessProject({ rules, settings: { limits: { pauseSeconds: 0.001 } } });
  const { clock } = project;
  clock.now = () => Date.now() + ++clock.skippedMs;
  await project.exits(0);
  expect(waits(project)).toHaveLength(1);
});

test.each(['expired', 'credits'])('%s halts at once, without [!]', async (fault) => {
  const project = new InProcessProject({ rules: [{ fault }], settings: { retry: { maxRetries: 3 } } });
  await project.exits(2);
  expect(project.halt().kind).toBe('AgentUnavailable');
  expect(project.marks()).toBe('/');
  expect(project.sessions()).toHaveLength(1);
  expect(project.failures()).toEqual([]);
});

test('a reset beyond maxWaitHours halts with the time to come back', async () => {
  const project = new InProcessProject({ rules: [{ fault: 'quota', resetsIn: '30h' }] });
  await project.exits(2);
  expect(project.halt()).toMatchObject({
    kind: 'CapacityLimit',
    nextAction: expect.stringMatching(/Come back at \d\d:\d\d on \d{4}-/),
  });
});

describe('a run that was stopped during a wait', () => {
  async function stoppedInWait() {
    const project = new InProcessProject({ rules: [{ fault: 'quota', model: 'gemini' }, adds('one')] });
    project.clock.holdWaits();
    await stopWhenWaiting(project);
    return project;
  }

  async function stopWhenWaiting(project) {
    const { done, send } = project.start();
    await until(() => project.clock.timers.size > 0);
    send({ type: 'stop' });
    expect((await done).code).toBe(130);
  }

  test('takes up the same wait, and starts no session before its deadline', async () => {
    const project = await stoppedInWait();
    await stopWhenWaiting(project);
    expect(project.sessions()).toHaveLength(1);
    expect(waits(project)).toHaveLength(1);
    expect(project.notices()).toContain('Still waiting, until');
  });

  test('goes on at once with another model', async () => {
    const project = await stoppedInWait();
    await project.exits(0, '-m', 'claude-opus-5-5-low');
    expect(project.clock.skippedMs).toBe(0);
  });
});

describe('with fallback models', () => {
  const fallbacks = (...fallbackModels) => ({ model: 'gemini-3.8-flash-high', modelConfig: { fallbackModels } });

  test('the same attempt goes on in another quota group, and the first model returns after its reset', async () => {
    const workForTwoHours = () => project.clock.advance(2 * HOUR_MS);
    const project = new InProcessProject({
      tasks: '- [ ] Add one\n- [ ] Add two\n',
      settings: fallbacks('gemini-3.8-flash-low', 'agy:Claude Opus 5.5 (High)'),
      rules: [
        { times: 1, fault: 'quota', resetsIn: '1h' },
        adds('one', { steps: [...adds('one').steps, workForTwoHours] }),
        adds('two'),
      ],
    });
    await project.exits(0);
    expect(models(project)).toEqual(['gemini-3.8-flash-high', 'claude-opus-5-5-high', 'gemini-3.8-flash-high']);
    expect(waits(project)).toEqual([]);
    expect(project.report()).toMatch(/Add one.*agy · claude-opus-5-5-high[\s\S]*Add two.*agy · gemini-3.8-flash-high/);
  });

  test('a model that is reported as spent is not tried, and when all are, the earliest reset counts', async () => {
    const project = new InProcessProject({
      settings: fallbacks('claude-opus-5-5-high'),
      rules: [{ fault: 'quota', resetsIn: '50h' }],
      script: { spent: { gemini: 20 * 3600 } },
    });
    await project.exits(2);
    expect(models(project)).toEqual(['claude-opus-5-5-high']);
    expect(project.halt().reason).toContain('another 20h1');
  });

  test("an outage rules out only its own model, and a task's model comes first", async () => {
    const project = new InProcessProject({
      tasks: '- [ ] Add one <!-- runner model: gemini-3.8-flash-medium -->\n',
      settings: fallbacks('gemini-3.8-flash-low'),
      rules: [{ times: 1, fault: 'outage' }, adds('one')],
    });
    await project.exits(0);
    expect(models(project)).toEqual(['gemini-3.8-flash-medium', 'gemini-3.8-flash-low']);
  });
});

test.each([{ maxTokens: 1000 }, { maxHours: 1 }])(
  'the budget %j is checked before each session, and spends no attempt',
  async (budget) => {
    const workForTwoHours = () => project.clock.advance(2 * HOUR_MS);
    const project = new InProcessProject({
      tasks: '- [ ] Add one\n- [ ] Add two\n',
      rules: [adds('one', { steps: [...adds('one').steps, workForTwoHours] }), adds('two')],
      settings: { budget, terminal: { executionMode: 'oneShot' } },
    });
    await project.exits(2);
    expect(project.marks()).toBe('x ');
    expect(project.halt().kind).toBe('BudgetExceeded');
    expect(project.failures()).toEqual([]);
  },
);

test('a session that gives no tokens is named, since the budget cannot count it', async () => {
  const project = new InProcessProject({
    rules: [adds('one', { givesNoTokens: true })],
    settings: { budget: { maxTokens: 1000 } },
  });
  await project.exits(0);
  expect(project.notices()).toContain('budget.maxTokens does not count that one');
});

test('a wait that would end after budget.maxHours is not begun', async () => {
  const project = new InProcessProject({
    rules: [{ fault: 'quota', resetsIn: '2h' }],
    settings: { budget: { maxHours: 1 } },
  });
  await project.exits(2);
  expect(project.halt().kind).toBe('BudgetExceeded');
  expect(waits(project)).toEqual([]);
});
