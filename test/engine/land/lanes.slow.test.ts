import { writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { linesOf, until } from '../../rig/files.ts';
import { BOTH, branchOf, FIRST_FAILS, independent, runTogether, taskIds, writes } from '../../rig/lanes.ts';
import { adds } from '../../rig/project.ts';
import { hold } from '../../rig/scripted-agents.ts';
import { WorktreeProject } from '../../rig/worktree-project.ts';

describe('when one lane fails', () => {
  const tasks = independent('one', 'two', 'three');

  test('with --keep-going its lane goes to the next task, and its work comes back later', async () => {
    const { project, branch, code } = await runTogether({
      ...FIRST_FAILS,
      tasks,
      args: ['--keep-going'],
      later: [adds('three')],
    });
    expect([code, branch.marks()]).toEqual([2, '!xx']);
    project.script([{ when: '1. Add one', steps: [{ run: 'mv one.lua uno.lua' }] }]);
    await project.exits(0, '--retry-failed');
    expect(project.notices()).toContain('--jobs 2');
    expect(branch.read('uno.lua')).toBe('return "one"');
  });

  test("a fix in the run's own worktree must be committed, and the halt names the lane", async () => {
    const { project, branch } = await runTogether(FIRST_FAILS);
    expect(project.halt().nextAction).toContain(`${branch.path}-lane-1`);
    project.script([{ when: '1. Add one', steps: [{ run: 'mv one.lua uno.lua' }] }]);
    project.inWorktree('echo x=1 > helper.lua');
    expect((await project.exits(1, '--retry-failed')).all).toContain('in no commit: helper.lua');
    project.inWorktree('git add helper.lua; git commit -qm Helper');
    await project.exits(0, '--retry-failed');
    expect(branch.files()).toEqual(expect.arrayContaining(['helper.lua', 'uno.lua']));
  });

  test('the operator may accept it, on top of what was committed meanwhile', async () => {
    const { project, branch } = await runTogether(FIRST_FAILS);
    const accept = project.events('run.ended')[0].task;
    expect((await project.start([], { options: { accept } }).done).code).toBe(0);
    expect(branch.files()).toEqual(expect.arrayContaining(['one.lua', 'two.lua']));
  });
});

test('a task that was begun on one lane is finished before several are used', async () => {
  const project = new WorktreeProject({
    tasks: independent('one', 'two', 'three'),
    rules: [adds('one', { times: 1, reply: 'TASK_QUESTION: Which?' }), adds('one'), adds('two'), adds('three')],
  });
  await project.exits(2, '--worktree');
  await project.commandExits(0, 'answer', 'This');
  await project.exits(0, '--jobs', '3');
  expect(project.status().tasks.map(({ lane }) => lane)).toEqual([0, 1, 2]);
  expect(branchOf(project).commits()).toHaveLength(3);
});

test('a limit holds all lanes until one moment, and "retry now" ends it for all', async () => {
  const names = ['one', 'two', 'three'];
  const holds = names.map(() => hold());
  const limited = names.map((name, index) => adds(name, { times: 1, steps: [holds[index].step], fault: 'quota' }));
  const project = new WorktreeProject({
    tasks: independent(...names),
    rules: [...limited, ...names.map((name) => adds(name))],
  });
  project.clock.holdWaits();
  const { done, send } = project.start(['--jobs', '3']);
  await Promise.all(holds.map(({ reached }) => reached));
  for (const [index, { release }] of holds.entries()) {
    release();
    await project.logged('wait.started', index + 1);
  }
  const waits = project.events('wait.started');
  expect(new Set(waits.map(({ until: end }) => end)).size).toBe(1);
  send({ type: 'retryNow', task: waits[0].task });
  expect((await done).code).toBe(0);
  expect([project.sessions().length, project.failures()]).toEqual([6, []]);
});

test('a task that the user deletes meanwhile is not started, even after a pause to classify', async () => {
  const project = new WorktreeProject({
    tasks: independent('one', 'two', 'three'),
    settings: { retry: { maxRetries: 1 } },
  });
  const deletesThird = async () => {
    await until(() => project.notices().includes('A verdict waits'));
    project.write({ 'tasks.md': independent('one', 'two') });
  };
  project.script([
    { when: '1. Add one', times: 1, steps: [() => project.logged('session.started', 2)] },
    adds('one'),
    adds('two', { steps: [deletesThird, writes('two')] }),
  ]);
  await project.exits(0, '--jobs', '2');
  expect(taskIds(project).sort()).toEqual(['1', '1', '2']);
});

test('a halt does not wait for a lane that is waiting', async () => {
  const project = new WorktreeProject({ tasks: independent('one', 'two') });
  project.script([
    adds('one', { fault: 'quota' }),
    adds('two', { steps: [() => project.logged('wait.started')], fault: 'credits' }),
  ]);
  project.clock.holdWaits();
  const bothStarted = () => until(() => project.sessions().length === 2);
  project.agents.rules[0].steps = [bothStarted];
  await project.exits(2, '--jobs', '2');
  expect(project.halt().kind).toBe('AgentUnavailable');
});

test('the budget counts all lanes', async () => {
  const { project, branch, code } = await runTogether({
    ...BOTH,
    tasks: `${independent('one', 'two')}- [ ] 3. Add three\n`,
    settings: { budget: { maxTokens: 20_000 }, terminal: { executionMode: 'oneShot' } },
  });
  expect([code, project.halt().kind, branch.marks()]).toEqual([2, 'BudgetExceeded', 'xx ']);
});

test('what a hook reformats is judged and committed, and work that it refuses leaves the head', async () => {
  const hook = '#!/bin/sh\n! test -f bad.lua || exit 1\nsed -i s/ugly/neat/ *.lua\n';
  const { project, branch, code } = await runTogether({
    one: { write: { 'one.lua': 'x = "ugly"\n' } },
    two: { write: { 'bad.lua': 'x = 2\n' } },
    later: [{ when: 'CommitFailed', steps: [{ run: 'mv bad.lua two.lua' }] }],
    settings: { retry: { maxRetries: 1 } },
    prepare: (made) => writeFileSync(made.path('.git/hooks/pre-commit'), hook, { mode: 0o755 }),
  });
  expect([code, project.failures()]).toEqual([0, ['CommitFailed']]);
  expect(branch.read('one.lua')).toBe('x = "neat"');
  expect(project.inWorktree('git status --porcelain')).toBe('');
});

test("a task that an agent adds to its lane's checklist is run, and its ticks count for nothing", async () => {
  const { project, branch, code } = await runTogether({
    one: { run: "echo x=1 > one.lua; sed -i 's/\\[.\\]/[x]/' tasks.md; echo '- [ ] 3. Add three' >> tasks.md" },
    two: writes('two'),
    later: [adds('three')],
  });
  expect([code, branch.marks(), taskIds(project).sort()]).toEqual([0, 'xxx', ['1', '2', '3']]);
});

test('dependencies are installed once in each worktree, and again only when they change', async () => {
  const npm =
    '#!/bin/sh\ntest "$1" = install || exit 0\necho $AGY_RUNNER_LANE >> "$HOME/installs"\nmkdir -p node_modules/a; echo {} > node_modules/a/package.json';
  const manifest = (version) => JSON.stringify({ scripts: { test: 'x' }, dependencies: { a: version } });
  const after = (ids) => `<!-- runner after: [${ids}] -->`;
  const { project, code } = await runTogether({
    ...BOTH,
    tasks: `${independent('one', 'two')}- [ ] 3. Add three ${after('1, 2')}\n- [ ] 4. Add four ${after('3')}\n- [ ] 5. Add five ${after('4')}\n`,
    files: { 'package.json': manifest('1'), '.gitignore': 'node_modules\n' },
    later: [
      adds('three'),
      { when: '4. Add four', steps: [writes('four'), { write: { 'package.json': manifest('2') } }] },
      adds('five'),
    ],
    prepare(made) {
      made.write({ '../bin/npm': npm });
    },
  });
  expect(code).toBe(0);
  const lanes = linesOf(project.path('../installs'));
  expect([...lanes.slice(0, 3).sort(), ...lanes.slice(3)]).toEqual(['0', '1', '2', '1', '0']);
});
