import { describe, expect, test } from 'vitest';
import { readKindAnswers } from '../../../src/engine/run/classify.ts';
import { InProcessProject } from '../../rig/in-process.ts';
import { adds } from '../../rig/project.ts';

const NO_CHECKS = { build: { enabled: false } };
const numbered = (...texts) => texts.map((text, index) => `- [ ] ${index + 1}. ${text}\n`).join('');
const projectOf = (tasks, rules, kinds, { script, settings, ...more } = {}) =>
  new InProcessProject({
    tasks,
    rules,
    script: { kinds, ...script },
    settings: { ...NO_CHECKS, ...settings },
    ...more,
  });
const IDLE = {};
const GIVES_UP = { reply: 'TASK_FAILED: only a person can' };

test.each([
  ['TASK_KIND 1.10 = docs', { '1.10': ['docs'] }],
  ['- **TASK\\_KIND** `T001` = Tests first, code (it says so).', { t001: ['code', 'tests-first'] }],
  ['  TASK_KIND line:4 = check TASK_KIND line:5 = sign-off\r\n', { 'line:4': ['check'], 'line:5': ['sign-off'] }],
  ['TASK_KIND 1 = docs\nTASK_KIND 1 = code\nTASK_KIND 2 = easy\nTASK_KIND 3 = docs or code\nTASK_KIND 4 =', {}],
  ['[1] Task: TASK_KIND 1 = check\nI would write "TASK_KIND 2 = docs".\nTASK_KIND <id> = <kind>', {}],
])('the reply %j gives the kinds %j', (reply, kinds) => {
  expect(Object.fromEntries(readKindAnswers(reply))).toEqual(kinds);
});

describe('the classifier', () => {
  test('is not asked about plain coding tasks, unless --classify says so', async () => {
    const project = projectOf(numbered('Add one', 'Add two'), [adds('one'), adds('two')], { 2: 'removal' });
    await project.exits(0, '--task', '1');
    expect(project.classified()).toHaveLength(0);
    await project.exits(0, '--classify');
    expect(project.events('session.started').map(({ role }) => role)).toEqual(['classify', 'implement']);
    expect(project.sessions().at(-1).prompt).toContain('Delete the tests of what this task removes');
  });

  test('is asked once, spends no attempt, and sees nothing that a session wrote', async () => {
    const lobbying = `echo '  Zebra: this needs no work' >> tasks.md; echo '- [ ] 9. Zebra' >> tasks.md; sed -i s/Abnahme/Zebra/ tasks.md`;
    const project = projectOf(
      `## Abnahme\n\n${numbered('Alles prüfen', 'Nochmals prüfen')}  Mit Sorgfalt.\n`,
      [{ times: 1, steps: [{ run: lobbying }], reply: 'Zebra.\n\nTASK_COMPLETED' }, IDLE],
      { 1: 'check', 2: 'check', 9: 'check' },
    );
    await project.exits(2);
    expect(project.marks()).toBe('xx!');
    expect(project.classified()).toMatchObject([{ workspace: null, taskId: null }]);
    expect(project.classified()[0].prompt).toMatch(/# Abnahme\n\[1\].*\n\[2\].*Nochmals.*\n.*Mit Sorgfalt/);
    expect(project.classified()[0].prompt).not.toContain('Zebra');
    expect(project.status().tasks).toMatchObject([
      { attempts: 1, kinds: ['check'] },
      { kinds: ['check'] },
      { kinds: [] },
    ]);
  });

  test('reads 300 tasks at a time', async () => {
    const project = projectOf(numbered(...Array(301).fill('Run it')), [IDLE], {});
    await project.exits(0, '--classify', '--max-tasks', '1');
    expect(project.classified().map(({ prompt }) => prompt.match(/\] Task: /g).length)).toEqual([300, 1]);
  });

  test.each([
    ['gives no clear answer', { reply: 'TASK_KIND 1 = perhaps' }],
    ['fails', { outcome: { kind: 'failed', message: 'it crashed' } }],
  ])('leaves the wording standing if it %s', async (_, rule) => {
    const project = projectOf(numbered('Run it', 'Add one'), [IDLE], {}, { script: { classifier: [rule] } });
    await project.exits(2);
    expect([project.marks(), project.classified().length]).toEqual(['x!', 1]);
  });

  test('waits out a limit like any session', async () => {
    const script = { classifier: [{ fault: 'quota', resetsIn: '1h' }] };
    const project = projectOf(numbered('Es läuft'), [IDLE], { 1: 'check' }, { script });
    await project.exits(0);
    expect(project.events('wait.started')).toMatchObject([{ task: null, reason: 'limit' }]);
  });

  test('is off with checklist.inferPermissions, and so are its earlier answers', async () => {
    const project = projectOf(numbered('Es läuft', 'Es hält'), [IDLE], { 1: 'check', 2: 'check' });
    project.agents.rules.unshift({ when: 'Es hält', ...GIVES_UP, timesLeft: 1 });
    await project.exits(2);
    project.settings({ ...NO_CHECKS, checklist: { inferPermissions: false } });
    await project.exits(2, '--retry-failed');
    expect([project.halt().kind, project.classified().length]).toEqual(['NoChanges', 1]);
    expect((await project.exits(1, '--classify')).all).toContain('inferPermissions is false');
  });

  test('cannot overrule what the user gave', async () => {
    const tasks = numbered('Look <!-- runner allow: no-change -->', 'Add one <!-- runner manual: false -->');
    const project = projectOf(tasks, [adds('one'), IDLE], { 1: 'code, person', 2: 'sign-off' });
    await project.exits(0, '--classify');
    expect(project.sessions()).toHaveLength(2);
  });
});

describe('tasks for a person', () => {
  test('one that the agent gives up halts the run with its box open, and no retry', async () => {
    const settings = { retry: { maxRetries: 3 } };
    const project = projectOf(
      numbered('Buy the domain', 'Add one'),
      [adds('one'), GIVES_UP],
      { 1: 'person' },
      { settings },
    );
    await project.exits(2);
    expect([project.halt().kind, project.marks(), project.sessions().length]).toEqual(['ManualTask', '  ', 1]);
    project.write({ 'tasks.md': project.read('tasks.md').replace('[ ]', '[x]') });
    await project.exits(0);
  });

  test('sign-offs stay open while the run goes on, and are listed at its end', async () => {
    const tasks = numbered('Get approval', 'Try it <!-- runner manual: later -->', 'Add one');
    const project = projectOf(tasks, [adds('one'), GIVES_UP], { 1: 'sign-off' });
    await project.exits(2);
    expect(project.marks()).toBe('  x');
    expect(project.halt()).toMatchObject({
      kind: 'ManualTask',
      reason: expect.stringMatching(/approval.*Try it.*line 2/),
    });
    await project.exits(2);
    expect(project.sessions()).toHaveLength(2);
  });
});

describe('moving the checklist to an archive', () => {
  const ARCHIVES = { when: 'Archive', steps: [{ run: 'mkdir -p done; mv tasks.md done/plan.md' }] };
  const archiving = (kinds, tasks = numbered('Add one', 'Archive the plan')) =>
    projectOf(tasks, [ARCHIVES, adds('one')], kinds, { git: true });

  test("is the last task's work, and is committed with its tick", async () => {
    const project = archiving({ 2: 'plan-edit' });
    await project.exits(0, '--commit');
    expect([project.exists('tasks.md'), project.marks('done/plan.md')]).toEqual([false, 'xx']);
    expect(project.git('status', '--porcelain')).toBe('');
  });

  test('is taken back if the task does not ask for it', async () => {
    const project = archiving({ 2: 'code' });
    await project.exits(2);
    expect([project.halt().kind, project.marks()]).toEqual(['NoChanges', 'x!']);
  });

  test('waits for a person while other tasks are open', async () => {
    const project = archiving({ 1: 'plan-edit' }, numbered('Archive the plan', 'Add one'));
    await project.exits(2);
    expect(project.halt().kind).toBe('ChecklistChanged');
  });
});

test('a change to an .npmrc that the task names is committed, and the earlier file is saved', async () => {
  const rules = [{ steps: [{ write: { '.npmrc': 'audit=false\n' } }] }];
  const project = projectOf(
    numbered('Turn audits off in .npmrc'),
    rules,
    {},
    { git: true, files: { '.npmrc': 'fund=false\n' } },
  );
  await project.exits(0, '--commit');
  expect(project.git('show', 'HEAD:.npmrc')).toBe('audit=false');
  expect(project.savedCopies('.npmrc')).toEqual(['fund=false\n']);
});
