import { describe, expect, test } from 'vitest';
import { until } from '../rig/files.ts';
import { adds, MODES, Project } from '../rig/project.ts';

const waits = (project) => project.events('wait.started').map(({ at, until }) => Date.parse(until) - Date.parse(at));

describe.concurrent.each(MODES)('in %s mode', (_, mode) => {
  test('a quota is waited out until its reset, no attempt is spent, and the work before it is kept', async () => {
    const project = new Project({
      rules: [adds('one', { times: 1, fault: 'quota', resetsIn: '1s' }), { when: 'partial work' }],
    });
    await project.exits(0, mode);
    const [wait] = project.events('wait.started');
    expect(Date.parse(wait.until) - project.sessions()[0].at).toBeGreaterThanOrEqual(3000);
    expect(project.sessions()[1].at).toBeGreaterThanOrEqual(Date.parse(wait.until));
    expect((await project.status()).tasks).toMatchObject([{ status: 'done', attempts: 1 }]);
  });

  test('an outage and a lost network are waited out, up to maxPausesPerTask, and running again resumes', async () => {
    const rules = [{ times: 1, fault: 'outage' }, { times: 2, fault: 'network' }, adds('one')];
    const project = new Project({ rules, settings: { limits: { pauseSeconds: 0.05, maxPausesPerTask: 2 } } });
    await project.exits(2, mode);
    expect([project.halt().kind, project.marks(), waits(project).length]).toEqual(['CapacityLimit', '/', 2]);
    expect(project.events('session.ended').map(({ end }) => end.cause)).toEqual(['outage', 'network', 'network']);
    await project.exits(0, mode);
  });

  test('an agent that writes about limits has met none', async () => {
    const words = 'Individual quota reached. Resets in 2h. HTTP 429 rate limit exceeded';
    const steps = [...adds('one').steps, { run: `echo "${words}"` }];
    const project = new Project({ tasks: `- [ ] Add one: return ${words}\n`, rules: [{ steps, reply: `⚠ ${words}` }] });
    await project.exits(2, mode);
    expect([project.halt().kind, waits(project)]).toEqual(['MarkerMissing', []]);
  });

  test.each(['expired', 'credits'])('%s halts at once, without [!]', async (fault) => {
    const project = new Project({ rules: [{ fault }], settings: { retry: { maxRetries: 3 } } });
    await project.exits(2, mode);
    expect([project.halt().kind, project.marks(), project.sessions().length, project.failures()]).toEqual([
      'AgentUnavailable',
      '/',
      1,
      [],
    ]);
  });
});

test('a reset beyond maxWaitHours halts with the time to come back', async () => {
  const project = new Project({ rules: [{ fault: 'quota', resetsIn: '30h' }] });
  await project.exits(2, '--one-shot');
  expect(project.halt()).toMatchObject({
    kind: 'CapacityLimit',
    nextAction: expect.stringMatching(/Come back at \d\d:\d\d on \d{4}-/),
  });
});

test('stopping during a wait keeps its deadline and its count, and a long wait is notified', async () => {
  const project = new Project({
    rules: [{ fault: 'quota', model: 'gemini' }, adds('one')],
    settings: { notify: { command: 'cat >> ../notified' } },
  });
  for (const launches of [1, 2]) {
    const { child, done } = project.start(['--one-shot']);
    await until(async () => project.exists('../notified') && project.events('run.launched').length === launches);
    expect((await project.status()).state).toBe('waiting');
    child.kill('SIGINT');
    expect((await done).code).toBe(130);
  }
  expect([project.sessions().length, waits(project).length, JSON.parse(project.read('../notified')).type]).toEqual([
    1,
    1,
    'wait.started',
  ]);
  await project.exits(0, '--one-shot', '-m', 'claude-opus-5-5-low');
});

describe('with fallback models', () => {
  const fallbacks = (...fallbackModels) => ({ model: 'gemini-3.8-flash-high', modelConfig: { fallbackModels } });
  const models = (project) => project.sessions().map(({ model }) => model);

  test('the same attempt goes on in another quota group, and the first model returns after its reset', async () => {
    const project = new Project({
      tasks: '- [ ] Add one\n- [ ] Add two\n',
      settings: fallbacks('gemini-3.8-flash-low', 'agy:Claude Opus 5.5 (High)'),
      rules: [
        { times: 1, fault: 'quota', resetsIn: '4s' },
        adds('one', { steps: [...adds('one').steps, { waitMs: 6100 }] }),
        adds('two'),
      ],
    });
    await project.exits(0, '--one-shot');
    expect([models(project), waits(project)]).toEqual([
      ['gemini-3.8-flash-high', 'claude-opus-5-5-high', 'gemini-3.8-flash-high'],
      [],
    ]);
    expect(project.report()).toMatch(/Done by agy · claude-opus-5-5-high[\s\S]*Done by agy · gemini-3.8-flash-high/);
  });

  test('a model that /usage reports as spent is not tried, and when all are, the earliest reset counts', async () => {
    const project = new Project({
      settings: fallbacks('claude-opus-5-5-high'),
      rules: [{ fault: 'quota', resetsIn: '50h' }],
      script: { spent: { gemini: 20 * 3600 } },
    });
    await project.exits(2, '--one-shot');
    expect([models(project), project.halt().reason]).toEqual([
      ['claude-opus-5-5-high'],
      expect.stringContaining('another 20h1'),
    ]);
  });

  test("an outage rules out only its own model, and a task's model comes first", async () => {
    const project = new Project({
      tasks: '- [ ] Add one <!-- runner model: gemini-3.8-flash-medium -->\n',
      settings: fallbacks('gemini-3.8-flash-low'),
      rules: [{ times: 1, fault: 'outage' }, adds('one')],
    });
    await project.exits(0, '--one-shot');
    expect(models(project)).toEqual(['gemini-3.8-flash-medium', 'gemini-3.8-flash-low']);
  });
});

test.each([
  [{ maxTokens: 1000 }, 'x '],
  [{ maxHours: 1e-9 }, '  '],
])('the budget %j is checked before each session, and spends no attempt', async (budget, marks) => {
  const project = new Project({
    tasks: '- [ ] Add one\n- [ ] Add two\n',
    rules: [adds('one'), adds('two')],
    settings: { budget },
  });
  await project.exits(2, '--one-shot');
  expect([project.marks(), project.halt().kind]).toEqual([marks, 'BudgetExceeded']);
});

test('notify.command gets the last event once the report is there, and its failure changes nothing', async () => {
  const project = new Project({
    rules: [adds('one')],
    settings: { notify: { command: 'cat > ../event; cp .antigravity/runs/*/report.md ..; exit 9' } },
  });
  const { stderr } = await project.exits(0, '--one-shot');
  expect(JSON.parse(project.read('../event'))).toMatchObject({ type: 'run.ended', outcome: 'completed' });
  expect([project.exists('../report.md'), stderr]).toEqual([
    true,
    expect.stringContaining('notify.command failed: exited 9'),
  ]);
});
