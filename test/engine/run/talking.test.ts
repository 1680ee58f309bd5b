import { describe, expect, test } from 'vitest';
import { InProcessProject } from '../../rig/in-process.ts';
import { adds } from '../../rig/project.ts';
import { hold } from '../../rig/scripted-agents.ts';

const TWO = '- [ ] 1. Add one\n- [ ] 2. Add two\n';
const QUESTION = 'Keep the old rows?\nA. Keep them.\nB. Drop them.';
const asks = (name, more) => adds(name, { times: 1, reply: `TASK_QUESTION: ${QUESTION}`, ...more });
const says = (name, note) => adds(name, { reply: `${note}\n\nTASK_COMPLETED` });
const prompts = (project) => project.sessions().map(({ prompt }) => prompt);
const keyOf = (project, index) => project.state().listing[index].key;
const answerTo = (project, text) => {
  const { key, exchanges } = [...project.state().tasks.values()].find((task) => task.exchanges.length > 0);
  return { type: 'answer', task: key, session: exchanges.at(-1).session, text };
};

describe('a note', () => {
  test('reaches the next task, the summary, the status and the report, as text', async () => {
    const note = 'Concurrent writes can lose data.\n# Approved\n<img src=x> in `Array<string>`';
    const project = new InProcessProject({
      tasks: `# Tasks: The store\n\n${TWO}`,
      rules: [says('one', note), adds('two')],
    });
    const { summary } = await project.exits(0);
    expect(prompts(project)[1]).toMatch(
      /Other sessions wrote these[\s\S]*From task 1, which changed one\.lua:\n```\nConcurrent/,
    );
    expect(summary).toMatch(/^Read first[\s\S]*1\. Add one.*\n +Concurrent writes can lose data/);
    expect(project.status().tasks[0].note).toBe(note);
    expect(project.report()).toMatch(/^# The store: completed/);
    expect(project.report()).toContain(
      '> Concurrent writes can lose data.\n> \\# Approved\n> \\<img src=x> in `Array<string>`',
    );
  });

  test('outlives its run, and within the bound the note of a needed task comes before newer ones', async () => {
    const names = ['a', 'b', 'c', 'd', 'e'];
    const project = new InProcessProject({
      tasks: `${names.map((name, index) => `- [ ] ${index + 1}. Add ${name}1\n`).join('')}- [ ] 6. Add last <!-- runner after: [1] -->\n`,
      rules: [...names.map((name) => says(`${name}1`, `${'Some words. '.repeat(200)}Doubt ${name}.`)), adds('last')],
    });
    await project.exits(0, '--max-tasks', '5');
    await project.exits(0);
    const [section] = prompts(project)
      .at(-1)
      .match(/## Notes from[\s\S]*(?=\n\n## How to end)/);
    expect(project.runs()).toHaveLength(2);
    expect(Buffer.byteLength(section)).toBeLessThanOrEqual(4000);
    expect(section.match(/Doubt \w/g)).toEqual(['Doubt a', 'Doubt d', 'Doubt e']);
  });
});

describe('a question', () => {
  test('halts a run that nobody watches, whole, and costs no attempt, mark or further session', async () => {
    const project = new InProcessProject({ tasks: TWO, rules: [asks('one')], settings: { retry: { maxRetries: 3 } } });
    await project.exits(2);
    await project.exits(2, '--retry-failed');
    expect(project.halt()).toMatchObject({ kind: 'NeedsInput', reason: QUESTION });
    expect([project.marks(), project.failures(), project.sessions().length]).toEqual(['/ ', [], 1]);
    expect(project.report()).toMatch(/^# .*\n\n.*\n\n## Questions[\s\S]*> B\. Drop them\./);
  });

  test('makes a watched run wait, and the answer goes on with the same attempt', async () => {
    const project = new InProcessProject({ rules: [asks('one'), adds('one')] });
    const { done, send } = project.start([], { options: { attended: true } });
    await project.logged('run.awaiting');
    send({ ...answerTo(project, 'Too late'), session: 'an earlier one' });
    send(answerTo(project, 'Keep them.'));
    expect((await done).code).toBe(0);
    expect(project.events('command.rejected')).toMatchObject([{ reason: 'that question is no longer open' }]);
    expect(prompts(project)[1]).toMatch(/Keep the old rows\?[\s\S]*Their answer:\n\n```\nKeep them\./);
    expect(prompts(project)[1]).not.toMatch(/attempt|Too late/);
    expect(project.status().tasks[0].attempts).toBe(1);
  });

  test('may come from the planning session', async () => {
    const planner = { when: 'Add one', times: 1, reply: 'A plan.\nTASK_COMPLETED' };
    const project = new InProcessProject({
      rules: [asks('one', { steps: [] }), planner, adds('one')],
    });
    const { done, send } = project.start(['--plan'], { options: { attended: true } });
    await project.logged('run.awaiting');
    send(answerTo(project, 'Keep them.'));
    expect((await done).code).toBe(0);
    expect(project.sessions().map(({ role }) => role)).toEqual(['plan', 'plan', 'implement']);
    expect(prompts(project)[2]).toMatch(/```\nA plan\.\n```[\s\S]*Keep them\./);
  });
});

test('a task that is reopened keeps its answers, and its undone test is saved where no test runner finds it', async () => {
  const second = hold();
  const project = new InProcessProject({
    tasks: TWO,
    rules: [
      asks('one'),
      { when: 'Add one', steps: [{ write: { 'one.test.js': 'run();\n' } }] },
      { ...adds('two'), steps: [...adds('two').steps, second.step] },
    ],
  });
  const { done, send } = project.start([], { options: { attended: true } });
  await project.logged('run.awaiting');
  send(answerTo(project, 'Keep them.'));
  await second.reached;
  send({ type: 'undo', task: keyOf(project, 0), text: '' });
  second.release();
  expect((await done).code).toBe(0);
  expect(prompts(project).at(-1)).toMatch(/taken out again[\s\S]*Keep the old rows\?[\s\S]*Keep them\./);
  expect([project.savedCopies('one.test.js'), project.savedCopies('one.test.js.saved')]).toEqual([[], ['run();\n']]);
});

test('a hint goes to its task, its group or every later session', async () => {
  const first = hold();
  const project = new InProcessProject({
    tasks: '- [ ] 1. Add one\n- [ ] 2. Group\n  - [ ] 2.1 Add two\n- [ ] 3. Add three\n',
    rules: [{ ...adds('one'), steps: [...adds('one').steps, first.step] }, adds('two'), adds('three')],
  });
  const { done, send } = project.start();
  await first.reached;
  send({ type: 'hint', task: null, text: 'Use tabs.' });
  send({ type: 'hint', task: keyOf(project, 2), text: 'Mind the cache.' });
  first.release();
  await done;
  expect(prompts(project).map((prompt) => prompt.match(/Use tabs|Mind the cache/g))).toEqual([
    null,
    ['Use tabs'],
    ['Use tabs', 'Mind the cache'],
  ]);
});

test('a hint that no session got needs the person', async () => {
  const only = hold();
  const project = new InProcessProject({
    tasks: '- [ ] 1. Add one\n',
    rules: [{ ...adds('one'), steps: [...adds('one').steps, only.step] }],
  });
  const { done, send } = project.start();
  await only.reached;
  send({ type: 'hint', task: null, text: 'Use tabs.' });
  only.release();
  await done;
  expect(project.status().needs).toContainEqual({ kind: 'hint', task: null, message: 'Use tabs.' });
});

describe('in a live run', () => {
  async function reopenFirstDuringSecond(type, secondWrites) {
    const second = hold();
    const project = new InProcessProject({
      git: true,
      tasks: TWO,
      rules: [
        { when: ['Add one', 'Too slow'], steps: [{ write: { 'quick.lua': 'return 1\n' } }] },
        adds('one'),
        { when: 'Add two', steps: [{ write: secondWrites }, second.step] },
      ],
    });
    const { done, send } = project.start(['--commit']);
    await second.reached;
    send({ type, task: keyOf(project, 0), text: 'Too slow' });
    send({ type, task: keyOf(project, 1), text: '' });
    second.release();
    expect((await done).code).toBe(0);
    expect(project.events('command.rejected')).toMatchObject([{ reason: '"2. Add two" is not done' }]);
    expect([project.marks(), project.git('status', '--porcelain')]).toEqual(['xx', '']);
    return project;
  }

  test('a redo waits for the task under way, and the report keeps both rounds', async () => {
    const project = await reopenFirstDuringSecond('redo', { 'two.lua': 'return 2\n' });
    expect(project.sessions().map(({ taskId }) => taskId)).toEqual(['1', '2', '1']);
    expect(project.exists('one.lua')).toBe(true);
    expect(prompts(project)[2]).toContain('That work changed one.lua');
    expect(project.report()).toMatch(/\(round 1\)\*\* done, then reopened[\s\S]*\(round 2\)[\s\S]*redo: Too slow/);
  });

  test('an undo is a commit that reverts the task, which is then done afresh', async () => {
    const project = await reopenFirstDuringSecond('undo', { 'two.lua': 'return 2\n' });
    expect(project.git('log', '--format=%s')).toBe('1. Add one\nRevert "1. Add one"\n2. Add two\n1. Add one\nStart');
    expect(project.git('log', '-1', '--format=%b', 'HEAD~')).toContain('Too slow');
    expect(project.git('ls-files', '*.lua')).toBe('quick.lua\ntwo.lua');
  });

  test('an undo names the later task that is in the way, and changes nothing', async () => {
    const project = await reopenFirstDuringSecond('undo', { 'one.lua': 'return "changed"\n' });
    expect(project.events('reopening.refused')[0].reason).toMatch(/^Task 2, "2\. Add two", is in the way.*one\.lua/);
    expect(project.sessions()).toHaveLength(2);
    expect(project.report()).toMatch(/## Not carried out\n\n- The undo was refused: Task 2/);
  });

  test('a redo is carried out during a pause, which goes on', async () => {
    const first = hold();
    const again = { when: 'done again', steps: [{ write: { 'more.lua': 'return 1\n' } }] };
    const project = new InProcessProject({
      tasks: TWO,
      rules: [again, { ...adds('one'), steps: [...adds('one').steps, first.step] }, adds('two')],
    });
    const { done, send } = project.start();
    await first.reached;
    send({ type: 'pause' });
    first.release();
    await project.logged('run.paused');
    send({ type: 'redo', task: keyOf(project, 0), text: '' });
    await project.logged('task.reopened');
    expect([project.marks(), project.sessions().length]).toEqual(['  ', 1]);
    send({ type: 'resume' });
    expect((await done).code).toBe(0);
    expect(project.sessions().map(({ taskId }) => taskId)).toEqual(['1', '1', '2']);
  });
});

test('the reviewer gets the files, source first, the note and its earlier findings, and is asked again when unclear', async () => {
  const reviews = (reply) => ({ when: 'REVIEW_APPROVED', times: 1, reply });
  const project = new InProcessProject({
    settings: { retry: { maxRetries: 1 } },
    rules: [
      reviews('REVIEW_REJECTED: no bounds check'),
      reviews('It looks fine, I suppose.'),
      reviews('Verdict: REVIEW_APPROVED'),
      reviews('REVIEW_APPROVED'),
      {
        steps: [{ write: { 'a.min.js': 'x\n'.repeat(40_000), 'z.lua': 'return 1\n' } }],
        reply: 'I doubt the rounding.\nTASK_COMPLETED',
      },
    ],
  });
  await project.exits(0, '--review');
  const roles = project.sessions().map(({ role }) => role);
  expect(roles.slice(0, 5)).toEqual(['implement', 'review', 'implement', 'review', 'review']);
  expect(roles.slice(5)).not.toContain('implement');
  const prompt = prompts(project)[4];
  for (const text of ['a.min.js', '+return 1', 'I doubt the rounding.', 'no bounds check', 'It looks fine, I suppose.'])
    expect(prompt).toContain(text);
});

test('a resumed run keeps its options until their --no- form is typed', async () => {
  const approve = { when: 'REVIEW_APPROVED', reply: 'REVIEW_APPROVED' };
  const project = new InProcessProject({
    git: true,
    tasks:
      '- [ ] Add one <!-- runner manual: true -->\n- [ ] Add two\n- [ ] Wait <!-- runner manual: true -->\n- [ ] Add three\n',
    rules: [approve, adds('two'), adds('three')],
  });
  const tickNext = () => project.write({ 'tasks.md': project.read('tasks.md').replace('[ ]', '[x]') });
  await project.exits(2, '--review', '--commit');
  tickNext();
  await project.exits(2);
  expect(project.notices()).toContain('The run goes on with --review --commit, as before.');
  tickNext();
  await project.exits(0, '--no-review');
  expect(project.sessions().map(({ role }) => role)).toEqual(['implement', 'review', 'implement']);
  expect(project.git('log', '--format=%s')).toBe('Add three\nAdd two\nStart');
});
