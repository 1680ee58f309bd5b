import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { until, writeFiles } from '../../rig/files.ts';
import { InProcessProject } from '../../rig/in-process.ts';
import { adds } from '../../rig/project.ts';
import { hold } from '../../rig/scripted-agents.ts';

const TWO = '- [ ] 1. Add one\n- [ ] 2. Add two\n';
const keyOf = (project, id) => project.state().listing.find(({ number }) => number === id).key;

/** Starts a run of two tasks, and returns when the agent is in the middle of the one called `name`. */
async function heldAt(name, { steps = [], options } = {}) {
  const { step, reached, release } = hold();
  const held = adds(name, { times: 1, steps: [...adds(name).steps, ...steps, step] });
  const project = new InProcessProject({ tasks: TWO, rules: [held, adds('one'), adds('two')] });
  const { done, send } = project.start([], { options });
  await Promise.race([reached, done]);
  return { project, done, send, release };
}

function post(project, command, name = '1') {
  const inbox = writeFiles(join(project.runFolder(), 'inbox'), { [name]: JSON.stringify(command) });
  renameSync(join(inbox, name), join(inbox, `${name}.json`));
}

describe('skip', () => {
  test('closes the session, marks its task [!], keeps its work and halts', async () => {
    const { project, done, send } = await heldAt('one');
    send({ type: 'skip', task: keyOf(project, '1') });
    expect((await done).code).toBe(2);
    expect(project.halt().kind).toBe('OperatorHalt');
    expect(project.marks()).toBe('! ');
    expect(project.sessions()).toMatchObject([{ isOpen: false }]);
    expect(project.exists('one.lua')).toBe(true);
  });

  test('is rejected if its task has ended meanwhile, and the next task is not harmed', async () => {
    const { project, done, send, release } = await heldAt('two');
    send({ type: 'skip', task: keyOf(project, '1') });
    release();
    expect((await done).code).toBe(0);
    expect(project.events('command.rejected')).toMatchObject([{ reason: expect.stringContaining('has finished') }]);
    expect(project.marks()).toBe('xx');
    expect(project.failures()).toEqual([]);
  });

  test('is rejected for a task that has not begun', async () => {
    const { project, done, send, release } = await heldAt('one');
    send({ type: 'skip', task: keyOf(project, '2') });
    release();
    expect((await done).code).toBe(0);
    expect(project.events('command.rejected')).toMatchObject([{ reason: expect.stringContaining('not being worked') }]);
  });
});

describe('pause', () => {
  async function pausedAfterOne() {
    const held = await heldAt('one');
    held.send({ type: 'pause' });
    held.release();
    await held.project.logged('run.paused');
    return held;
  }

  test('lets the task finish, and starts no session until resume', async () => {
    const { project, done, send } = await pausedAfterOne();
    expect(project.marks()).toBe('x ');
    send({ type: 'resume' });
    expect((await done).code).toBe(0);
    const types = project.events().map(({ type }) => type);
    expect(types.filter((type) => /session\.started|paused/.test(type))).toEqual([
      'session.started',
      'run.paused',
      'run.unpaused',
      'session.started',
    ]);
  });

  test('lets the user reword the next task', async () => {
    const { project, done, send } = await pausedAfterOne();
    project.write({ 'tasks.md': project.read('tasks.md').replace('Add two', 'Add two, briefly') });
    send({ type: 'resume' });
    expect((await done).code).toBe(0);
    expect(project.sessions()[1].prompt).toContain('Add two, briefly');
  });

  test('can be taken back before it has begun', async () => {
    const { project, done, send, release } = await heldAt('one');
    send({ type: 'pause' });
    send({ type: 'resume' });
    release();
    expect((await done).code).toBe(0);
    expect(project.events('run.paused')).toEqual([]);
  });

  test('does not outlast a stop', async () => {
    const { project, done, send } = await pausedAfterOne();
    send({ type: 'stop' });
    expect((await done).code).toBe(130);
    await project.exits(0);
  });
});

describe('retry now', () => {
  test.each([
    ['a limit', { fault: 'quota', resetsIn: '2h' }],
    ['a backoff', { reply: 'TASK_FAILED: not yet' }],
  ])('ends the wait of %s at once', async (_, firstSession) => {
    const project = new InProcessProject({
      tasks: '- [ ] 1. Add one\n',
      rules: [{ times: 1, ...firstSession }, adds('one')],
      settings: { retry: { maxRetries: 1, backoffBaseSeconds: 200 } },
    });
    project.clock.holdWaits();
    const { done, send } = project.start();
    await until(() => project.clock.timers.size > 0);
    send({ type: 'retryNow', task: keyOf(project, '1') });
    expect((await done).code).toBe(0);
    expect(project.events('wait.ended')).toMatchObject([{ early: true }]);
    expect(project.clock.timers.size).toBe(0);
  });

  test('is rejected while the task is not waiting', async () => {
    const { project, done, send, release } = await heldAt('one');
    send({ type: 'retryNow', task: keyOf(project, '1') });
    release();
    expect((await done).code).toBe(0);
    expect(project.events('command.rejected')).toMatchObject([{ reason: 'that task is not waiting' }]);
  });
});

describe('the inbox', () => {
  test('stops the run, and the report lists the command', async () => {
    const { project, done } = await heldAt('one');
    post(project, { type: 'stop' });
    expect((await done).code).toBe(130);
    expect(project.events('command.accepted')).toMatchObject([{ command: { type: 'stop' }, source: 'inbox' }]);
    expect(project.report()).toMatch(/## Commands from other processes[\s\S]*\| stop \|.*accepted/);
  });

  test('cannot accept a task', async () => {
    const { project, done, send } = await heldAt('one');
    post(project, { type: 'accept', task: keyOf(project, '1') });
    expect((await project.logged('command.rejected')).reason).toContain('did not come over the socket');
    send({ type: 'stop' });
    await done;
    expect(project.marks()).toBe('/ ');
  });

  test('cannot accept an edit of the checklist, which the terminal can', async () => {
    const dropsTaskTwo = { write: { 'tasks.md': '- [/] 1. Add one\n' } };
    const { project, done, send, release } = await heldAt('one', {
      steps: [dropsTaskTwo],
      options: { attended: true },
    });
    release();
    const { questions } = await project.logged('checklist.questioned');
    post(project, { type: 'acceptEdits', questions });
    expect((await project.logged('command.rejected')).reason).toContain('did not come over the socket');
    expect(project.events('checklist.decided')).toEqual([]);

    send({ type: 'acceptEdits', questions });
    expect((await done).code).toBe(0);
    expect(project.read('tasks.md')).toBe('- [x] 1. Add one\n');
  });

  test('rejects a file that holds no command, and the run goes on', async () => {
    const { project, done, release } = await heldAt('one');
    post(project, { type: 'tick' });
    expect(await project.logged('command.rejected')).toMatchObject({ command: null, source: 'inbox' });
    release();
    expect((await done).code).toBe(0);
  });

  test('rejects a command that was left while no runner was working', async () => {
    const { project, done, send } = await heldAt('one');
    send({ type: 'stop' });
    await done;
    post(project, { type: 'skip', task: keyOf(project, '1') });
    await project.exits(0);
    expect(project.events('command.rejected')).toMatchObject([{ reason: 'no runner was working at the time' }]);
  });
});

describe('when an edit of the checklist is in question', () => {
  async function questioned() {
    const dropsTaskTwo = { write: { 'tasks.md': '- [/] 1. Add one\n' } };
    const held = await heldAt('one', { steps: [dropsTaskTwo], options: { attended: true } });
    held.release();
    return { ...held, questions: (await held.project.logged('checklist.questioned')).questions };
  }

  test('restoring it brings the lost task back, and that task is done', async () => {
    const { project, done, send, questions } = await questioned();
    send({ type: 'restoreChecklist', questions });
    expect((await done).code).toBe(0);
    expect(project.marks()).toBe('xx');
  });

  test('an answer to other questions than those is rejected', async () => {
    const { project, done, send } = await questioned();
    send({ type: 'acceptEdits', questions: ['an earlier edit'] });
    send({ type: 'stop' });
    await done;
    expect(project.events('command.rejected')).toMatchObject([{ reason: expect.stringContaining('edited again') }]);
    expect(project.events('checklist.decided')).toEqual([]);
  });
});
