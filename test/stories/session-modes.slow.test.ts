// How the built command reads each way that a session can end, from a screen and from a stream. What the engine then
// does is in test/engine.
import { describe, expect, test } from 'vitest';
import { TOKEN } from '../rig/calculator.ts';
import { adds, MODES, Project } from '../rig/project.ts';

describe.concurrent.each(MODES)('in %s mode', (_, mode) => {
  test.each([
    ['no marker', { reply: 'Which database do you want?' }, 'MarkerMissing', 'Which database do you want?'],
    [
      'a marker in tool output only',
      { steps: [...adds('one').steps, { run: 'echo; echo a; echo TASK_COMPLETED' }], reply: 'Ran it.' },
      'MarkerMissing',
      'Ran it.',
    ],
    [
      'a failure marker',
      { reply: 'TASK_COMPLETED\n\nTASK_FAILED: cannot find "x"' },
      'AgentReportedFailure',
      'cannot find "x"',
    ],
    ['a crash', { fault: 'crash' }, 'SessionFailure', 'exited 2'],
    ['a filter block', { fault: 'filter' }, 'SessionFailure', 'safety filter'],
    ['an empty answer', { fault: 'empty' }, 'SessionFailure', 'empty answer'],
    ['a context overflow', { fault: 'overflow' }, 'SessionFailure', "outgrew the model's context"],
  ])('%s fails the attempt', async (_name, behaviour, kind, message) => {
    // The task's details hold the marker on a line of its own, and the screen echoes them.
    const project = new Project({ tasks: '- [ ] Add one\n\n  TASK_COMPLETED\n', rules: [adds('one', behaviour)] });
    await project.exits(2, mode);
    expect(project.halt()).toMatchObject({ kind, reason: expect.stringContaining(message) });
    expect(project.marks()).toBe('!');
  });

  test("a marker in a failed check's output, which the retry's prompt quotes, does not end the retry", async () => {
    const command = '! grep -s oops one.lua || { echo TASK_COMPLETED; exit 3; }';
    const project = new Project({
      rules: [adds('one', { when: 'previous attempt failed' }), { steps: [{ write: { 'one.lua': 'oops\n' } }] }],
      settings: { retry: { maxRetries: 1 }, build: { commands: [{ name: 'build', command }] } },
    });
    await project.exits(0, mode);
    expect(project.failures()).toEqual(['BuildFailed']);
  });

  test('a timeout keeps the changes, and a silent agent within its time is left alone', async () => {
    const project = new Project({
      tasks: '- [ ] Add one\n- [ ] Add two <!-- runner timeoutMinutes: 0.05 -->\n',
      rules: [
        adds('one', { steps: [...adds('one').steps, { waitMs: 1200 }, { waitFor: 'one.lua' }] }),
        adds('two', { steps: [...adds('two').steps, { waitFor: 'never' }] }),
      ],
      settings: { timeout: { idleSilenceTimeoutSeconds: 0.2, minPromptProcessingSeconds: 0 } },
    });
    await project.exits(2, mode);
    expect(project.marks()).toBe('x!');
    expect(project.halt().kind).toBe('Timeout');
    expect(project.exists('two.lua')).toBe(true);
  });

  test('the model is found by its display name in any case, and passed as its id', async () => {
    const project = new Project({ rules: [adds('one')] });
    await project.exits(0, mode, '-m', 'claude OPUS 5.5 (high)');
    expect(project.sessions()[0].args.join(' ')).toContain('--model claude-opus-5-5-high');
  });

  test("a task's text reaches the agent unchanged, and nothing in it is run or expanded", async () => {
    const text = 'Add one: $(touch pwned) `touch pwned` "q" 100% & {workspace} 中文 \u001b[201~\u001b]0;x\u0007';
    const project = new Project({
      tasks: `- [ ] ${text}\n${'  a line of details\n'.repeat(20)}`,
      rules: [adds('one')],
      settings: { promptTemplate: { prefix: '/model {lineNumber}' } },
    });
    const { stdout } = await project.exits(0, mode);
    expect(project.sessions()[0].prompt).toContain(text.slice(0, text.indexOf('\u001b')).trim());
    expect(project.sessions()[0].prompt).toContain('/model 1');
    expect(project.exists('pwned')).toBe(false);
    expect(stdout).not.toContain('\u001b');
  });

  test('a quota is waited out, on the real clock, until the reset that the agent states', async () => {
    const project = new Project({
      rules: [adds('one', { times: 1, fault: 'quota', resetsIn: '1s' }), { when: 'Work already begun' }],
    });
    await project.exits(0, mode);
    const deadline = Date.parse(project.events('wait.started')[0].until);
    expect(deadline - project.sessions()[0].at).toBeGreaterThanOrEqual(3000);
    expect(project.sessions()[1].at).toBeGreaterThanOrEqual(deadline);
  });

  test('an outage and a lost network are told apart', async () => {
    const rules = [{ times: 1, fault: 'outage' }, { times: 1, fault: 'network' }, adds('one')];
    const project = new Project({ rules, settings: { limits: { pauseSeconds: 0.05 } } });
    await project.exits(0, mode);
    expect(project.events('session.ended')).toMatchObject([
      { end: { cause: 'outage' } },
      { end: { cause: 'network' } },
      { end: { kind: 'replied' } },
    ]);
  });

  test('an agent that writes about limits has met none', async () => {
    const words = 'Individual quota reached. Resets in 2h. HTTP 429 rate limit exceeded';
    const steps = [...adds('one').steps, { run: `echo "${words}"` }];
    const project = new Project({ tasks: `- [ ] Add one: return ${words}\n`, rules: [{ steps, reply: `⚠ ${words}` }] });
    await project.exits(2, mode);
    expect(project.halt().kind).toBe('MarkerMissing');
    expect(project.events('wait.started')).toEqual([]);
  });

  test.each(['expired', 'credits'])('%s makes the agent unavailable', async (fault) => {
    const project = new Project({ rules: [{ fault }] });
    await project.exits(2, mode);
    expect(project.halt().kind).toBe('AgentUnavailable');
  });

  test("a plan's text and a review's findings are read from the reply", async () => {
    const project = new Project({
      rules: [
        { when: 'Plan one task', reply: 'Criterion: it returns one.\n\nTASK_COMPLETED' },
        { when: 'Review the', reply: 'REVIEW_REJECTED: it is hard-coded', times: 1 },
        { when: 'Review the', reply: 'Fine.\n\nREVIEW_APPROVED' },
        adds('one'),
      ],
      settings: { retry: { maxRetries: 1 } },
    });
    await project.exits(0, mode, '--plan', '--review');
    const [, work, , retry] = project.sessions();
    expect(work.prompt).toContain('Criterion: it returns one.');
    expect(retry.prompt).toMatch(/ReviewRejected.*it is hard-coded/);
  });

  test("a secret's value reaches no prompt, log or report", async () => {
    const aws = 'q7Lm2'.repeat(8);
    const leak = {
      steps: [
        { write: { 'key.lua': `a = "${TOKEN}"\nAWS_SECRET_ACCESS_KEY = "${aws}"\n` } },
        { run: 'cat key.lua; echo $PASSED_TOKEN' },
      ],
      reply: `I used ${TOKEN}\n\nTASK_COMPLETED`,
    };
    const project = new Project({
      rules: [leak],
      env: { PASSED_TOKEN: 'hunter2hunter2' },
      settings: { retry: { maxRetries: 1 }, terminal: { passEnvironment: ['PASSED_TOKEN'] } },
    });
    const { all } = await project.exits(2, mode);
    expect(project.halt().reason).toContain('GITHUB_TOKEN in key.lua:1');
    const seen = all + project.everythingSaved() + JSON.stringify(project.sessions());
    expect([TOKEN, aws, 'hunter2hunter2'].filter((secret) => seen.includes(secret))).toEqual([]);
  });

  test('a flood is saved with its start and its end, and the task passes', async () => {
    const floods = [{ floodBytes: 7e6 }, { floodBytes: 5e6, oneLine: true }];
    const steps = [{ say: 'FIRST WORDS' }, ...floods, ...adds('one').steps];
    const project = new Project({ rules: [{ steps, reply: 'LAST WORDS\n\nTASK_COMPLETED' }] });
    await project.exits(0, mode);
    const { stdout } = await project.exits(0, 'logs');
    expect(stdout.length).toBeLessThan(6.5e6);
    expect(stdout.match(/FIRST WORDS|middle of this output was left out|LAST WORDS/g)).toEqual([
      'FIRST WORDS',
      'middle of this output was left out',
      'LAST WORDS',
    ]);
  });
});

test('a refused permission is a failure with its own message, although agy exits 0', async () => {
  const project = new Project({ rules: [adds('one', { fault: 'denied' })] });
  await project.exits(2, '--one-shot');
  expect(project.halt().reason).toContain('refused the "command" permission');
});

test("agy's /usage says which models are spent, and its quota groups say which share a limit", async () => {
  const project = new Project({
    settings: {
      model: 'gemini-3.8-flash-high',
      modelConfig: { fallbackModels: ['claude-opus-5-5-high', 'claude-opus-5-5-low'] },
    },
    rules: [{ fault: 'quota', resetsIn: '50h' }],
    script: { spent: { gemini: 20 * 3600 } },
  });
  await project.exits(2, '--one-shot');
  expect(project.sessions().map(({ model }) => model)).toEqual(['claude-opus-5-5-high']);
  expect(project.halt().reason).toContain('another 20h1');
});
