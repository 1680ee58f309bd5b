import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { adds, MODES, Project } from '../rig/project.ts';

const THREE = '- [ ] Add one\n- [ ] Add two\n- [ ] Add three\n';
const idle = (name, more = {}) => adds(name, { steps: [], ...more });

describe.each(MODES)('in %s mode', (_, mode) => {
  test('tasks run in order, in sessions that never overlap, and a claim that all is done changes nothing', async () => {
    const lastIsDead = {
      run: 'test ! -f ../pid || ! kill -0 "$(cat ../pid)" || touch ../overlap; echo $PPID > ../pid',
    };
    const rules = ['one', 'two', 'three'].map((name) =>
      adds(name, { steps: [lastIsDead, ...adds(name).steps], reply: 'Every task is finished.\n\nTASK_COMPLETED' }),
    );
    const project = new Project({ tasks: THREE, rules });
    const { stdout } = await project.exits(0, mode);
    expect(project.marks()).toBe('xxx');
    expect(project.sessions().map(({ rule }) => rule)).toEqual([0, 1, 2]);
    expect(project.exists('../overlap')).toBe(false);
    expect(stdout).toContain('3 of 3 tasks finished');
    expect(project.exists('../script.json.saved-settings')).toBe(false);

    await project.exits(0, mode);
    expect(project.sessions()).toHaveLength(3);
  });

  test('a task that runs out of attempts halts the run, blocks the next one, and is retried only when asked', async () => {
    const project = new Project({
      tasks: THREE,
      rules: [adds('one'), idle('two')],
      settings: { retry: { maxRetries: 1 } },
    });
    const { stdout } = await project.exits(2, mode);
    expect(project.read('tasks.md')).toBe(
      '- [x] Add one\n- [!] Add two (Reason: NoChanges: no file changed)\n- [ ] Add three\n',
    );
    expect(stdout).toContain('add\n  <!-- runner allow: no-change --> to line 2\nThen run:\n  agy-runner ');
    expect(project.report()).toMatch(
      /## Halted: NoChanges[\s\S]*--retry-failed[\s\S]*\| 1 .*NoChanges[\s\S]*\| 2 .*NoChanges/,
    );

    project.script([adds('two'), adds('three')]);
    await project.exits(2, mode);
    expect(project.halt().kind).toBe('BlockedByFailedTask');
    expect(project.sessions()).toHaveLength(3);

    await project.exits(0, mode, '--retry-failed');
    expect(project.read('tasks.md')).toBe(THREE.replaceAll('[ ]', '[x]'));
    expect(project.events('session.started').map(({ attempt }) => attempt)).toEqual([1, 1, 2, 1, 1]);
  });

  test('a retry is told what failed, with the output, the files and advice', async () => {
    const project = new Project({
      rules: [
        adds('one', { when: 'previous attempt failed' }),
        adds('one', { steps: [{ write: { 'one.lua': 'oops\n' } }] }),
      ],
      settings: {
        retry: { maxRetries: 1 },
        build: {
          commands: [
            {
              name: 'build',
              command: '! grep -s oops one.lua || { echo "one.lua:1: syntax error"; echo TASK_COMPLETED; exit 3; }',
            },
          ],
        },
      },
    });
    await project.exits(0, mode);
    const { prompt } = project.sessions()[1];
    for (const part of [
      'attempt 2 of 2',
      'BuildFailed: build exited 3',
      'Failed checks: build',
      'one.lua (added)',
      'one.lua:1: syntax error',
      'Mend the errors',
    ]) {
      expect(prompt).toContain(part);
    }
  });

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
    expect([project.marks(), project.halt().kind, project.exists('two.lua')]).toEqual(['x!', 'Timeout', true]);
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
    expect([project.exists('pwned'), stdout.includes('\u001b')]).toEqual([false, false]);
  });
});

test('a refused permission is a failure with its own message, although agy exits 0', async () => {
  const project = new Project({ rules: [adds('one', { fault: 'denied' })] });
  await project.exits(2, '--one-shot');
  expect(project.halt().reason).toContain('refused the "command" permission');
});

test('a task that is marked in progress runs, and the prompt explains the mark', async () => {
  const project = new Project({ tasks: '- [x] Add zero\n- [/] Add one\n', rules: [adds('one')] });
  await project.exits(0, '--one-shot');
  expect(project.sessions().map(({ prompt }) => prompt)).toEqual([expect.stringContaining('The [/] on this task')]);
});

test('--task runs a group or an optional task, and --max-tasks stops early', async () => {
  const tasks =
    '- [ ] 1. Add one\n- [ ] 2. Group\n  - [ ] 2.1 Add two\n  - [ ]* 2.2 Add extra\n  - [ ] 2.3 Add three\n- [ ] 3. Add four\n';
  const project = new Project({ tasks, rules: ['one', 'two', 'three', 'extra', 'four'].map((name) => adds(name)) });
  await project.exits(0, '--one-shot', '--task', '2');
  expect(project.marks()).toBe(' xx x ');
  await project.exits(0, '--one-shot', '--task', '2.2');
  await project.exits(0, '--one-shot', '--max-tasks', '1');
  expect(project.marks()).toBe('xxxxx ');
});

test('the work of a task run with --task does not count for a failed one', async () => {
  const project = new Project({ tasks: '- [ ] 1. Add one\n- [ ] 2. Add two\n', rules: [idle('one'), adds('two')] });
  await project.exits(2, '--one-shot');
  await project.exits(0, '--one-shot', '--task', '2');
  await project.exits(2, '--one-shot', '--retry-failed');
  expect([project.marks(), project.halt().kind]).toEqual(['!x', 'NoChanges']);
});

test('a manual task halts with its box open, and a skipped section is left alone', async () => {
  const project = new Project({
    tasks:
      '- [ ] Add one\n- [ ] Sign the contract <!-- runner manual: true -->\n\n## Success criteria\n\n- [ ] It is fast\n',
    rules: [adds('one')],
    settings: { checklist: { rules: [{ heading: 'success criteria', skip: true }] } },
  });
  await project.exits(2, '--one-shot');
  expect([project.marks(), project.halt().kind]).toEqual(['x  ', 'ManualTask']);
  project.write({ 'tasks.md': project.read('tasks.md').replace('[ ] Sign', '[x] Sign') });
  await project.exits(0, '--one-shot');
  expect((await project.status()).tasks.map(({ status }) => status)).toEqual(['done', 'done', 'skipped']);
});

test('--json prints only events, -q only the summary, and -v the output too', async () => {
  const project = new Project({ tasks: THREE, rules: ['one', 'two', 'three'].map((name) => adds(name)) });
  const events = (await project.exits(0, '--json', '-v', '--max-tasks', '1')).stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(events.every(({ type, at }) => type && Date.parse(at))).toBe(true);
  expect([events[0].type, events.at(-1)]).toEqual([
    'run.started',
    { type: 'run.ended', at: expect.any(String), outcome: 'completed', exitCode: 0, halt: null },
  ]);
  expect((await project.exits(0, '-q', '--one-shot', '--max-tasks', '1')).stdout).toMatch(/^Task +Result/);
  const { stdout } = await project.exits(0, '-v', '--test', 'echo from-the-check');
  expect(stdout).toMatch(/● Wrote three\.lua[\s\S]*^from-the-check/m);
  const line = readFileSync(join(project.runFolder(), 'tasks/001-line-3/task.log'), 'utf8').split('\n')[0];
  expect(JSON.parse(line)).toMatchObject({ level: 30, msg: 'task.opened' });
});

test('a dry run starts nothing and writes nothing', async () => {
  const project = new Project({
    tasks:
      '- [x] 1. Done\n- [ ] 2. Document the API\n- [ ]* 3. Extra\n- [ ] 4. Remove the v1 API\n\n```\n- [ ] example\n```\n',
    files: { 'package.json': '{"scripts":{"test":"touch ran"}}' },
  });
  const preview = JSON.parse((await project.exits(0, '--dry-run', '--json')).stdout);
  expect(preview).toMatchObject({
    version: 1,
    next: { id: '2', line: 2 },
    tasks: [
      { status: 'done' },
      { status: 'open', inferred: ['docs'] },
      { optional: true },
      { mayNeed: 'test-changes' },
    ],
    warnings: ['1 box is not a task, being in code: line 7.'],
    checks: [{ name: 'test', command: 'npm test' }],
    prompt: expect.stringContaining('Document the API'),
  });
  expect(preview.agentCommand.slice(0, 2)).toEqual(['agy', '--dangerously-skip-permissions']);
  expect((await project.exits(0, '--dry-run')).stdout).toMatch(/2\. Document the API +← next/);
  expect([project.exists('.antigravity'), project.exists('ran'), project.sessions()]).toEqual([false, false, []]);
});

test('the checklist and the settings may lie outside the workspace, and keep their bytes', async () => {
  const source = '\ufeff# List\r\n\r\n* [ ] Add one (Reason: mine)  \r\n';
  const project = new Project({
    tasks: null,
    settings: null,
    rules: [adds('one')],
    files: { '../plans/list.md': source, '../plans/s.yaml': 'workspacePath: ../project\n' },
  });
  const { code } = await project.start(['-c', 'plans/s.yaml', '-t', 'plans/list.md', '--one-shot'], {
    cwd: project.home,
  }).done;
  expect([code, project.read('../plans/list.md'), project.exists('one.lua')]).toEqual([
    0,
    source.replace('[ ]', '[x]'),
    true,
  ]);
});

test('with checkpoint.enabled off, an unfinished run is not resumed', async () => {
  const project = new Project({
    rules: [adds('one', { fault: 'expired' })],
    settings: { checkpoint: { enabled: false } },
  });
  await project.exits(2, '--one-shot');
  await project.exits(2, '--one-shot');
  expect(project.runs()).toHaveLength(2);
});
