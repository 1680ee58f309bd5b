// scripts/record-fixtures.ts says how each of these runs came to stop. In all but the plan, task 1 had landed by then.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { fieldsOfLanes, threeTasks } from '../rig/format-2.ts';
import { GOAL, PLAN, planning } from '../rig/planning.ts';
import { readFixture, unpackProject } from '../rig/stored-run.ts';

const released = readFixture(2, 'printed');

/** Adds a second line, so that a file shows both the work from before the stop and the work after it. */
const goesOn = (id) => `echo 'later = ${id}' >> part${id}.lua`;
const BEGUN = 'n = 2\n';
const CARRIED_ON = 'n = 2\nlater = 2\n';
const MENDS_REFUSAL = { 2: `mv refused.lua part2.lua; ${goesOn(2)}` };

function stored(name, plays = {}) {
  return unpackProject(threeTasks({ plays: { 2: goesOn(2), 3: goesOn(3), ...plays } }), 2, name);
}

/** With the proof and the review as that release had them, so that every session is one that it would have made. */
async function resume(project, exitCode, ...args) {
  const settings = {
    ...JSON.parse(project.read('agy-runner.json')),
    phases: { review: false },
    verification: { proof: false },
  };
  project.write({ '../as-released.json': JSON.stringify({ ...settings, workspacePath: project.root }) });
  return project.exits(exitCode, '--config', '../as-released.json', ...args);
}

const logOf = (project, name = 'events.jsonl') => readFileSync(join(project.runFolder(), name), 'utf8');

/** The sessions since the run was unpacked, each as its task and, unless it is one of work, its role. */
const sessionsOf = (project) => project.read('../roles').replaceAll(' implement', '').trim().split('\n').sort();

async function expectAllLanded(project, part2) {
  const { state, tasks } = await project.status();
  expect(state).toBe('completed');
  expect(tasks).toMatchObject([
    { status: 'done', attempts: 1, flags: [{ kind: 'changedTests' }] },
    { status: 'done', flags: [] },
    { status: 'done', attempts: 1, flags: [] },
  ]);
  expect(project.runs()).toHaveLength(1);
  expect(project.report()).toContain('multiplies');
  expect(project.marks()).toBe('xxx');
  expect(project.read('part2.lua')).toBe(part2);
  expect(project.read('src/calc.js')).toContain('a * b * 2');
  expect(project.git('status', '--porcelain')).toBe('');
  const commits = project.git('rev-list', 'HEAD').split('\n').slice(0, -1);
  expect(commits.map((commit) => project.git('show', '--name-only', '--format=', commit)).sort()).toEqual([
    'part2.lua\ntasks.md',
    'part3.lua\ntasks.md',
    'src/calc.js\ntasks.md\ntest/calc.test.js',
  ]);
}

describe.concurrent('a run of format 2', () => {
  test.each(Object.keys(released.statuses))(
    '"%s" is shown as its release showed it, and is not changed',
    async (name) => {
      const project = stored(name);
      const log = logOf(project);
      const status = structuredClone(released.statuses[name]);
      // While refused work is still on the head, its commit counts as not yet tried.
      if (name === 'lanes-refused-on-head') Object.assign(status.tasks[1], { status: 'done', stage: 'committing' });
      expect(await project.status()).toMatchObject(status);
      expect((await project.exits(0, 'status')).stdout).toContain(status.runId);
      if (name === 'approved-plan') expect((await project.exits(0, 'logs')).stdout).toContain('REVIEW_APPROVED');
      else expect((await project.exits(0, 'logs', '--task', '1')).stdout).toMatch(/a factor of two[\s\S]*multiplies/);
      expect(logOf(project)).toBe(log);
    },
  );

  test.each([
    { name: 'lanes-in-session', sessions: ['2', '3'], part2: CARRIED_ON },
    { name: 'lanes-rebase-begun', sessions: ['3'], part2: BEGUN },
    { name: 'lanes-rebase-made', sessions: ['3'], part2: BEGUN },
    { name: 'lanes-conflict', sessions: ['2', '3'], part2: CARRIED_ON },
    { name: 'lanes-in-checks', sessions: ['3'], part2: BEGUN },
    { name: 'lanes-in-commit', sessions: ['3'], part2: BEGUN },
    { name: 'lanes-commit-made', sessions: ['3'], part2: BEGUN },
    { name: 'lanes-refused-on-head', plays: MENDS_REFUSAL, sessions: ['2', '3'], part2: CARRIED_ON },
    { name: 'lanes-refused-withdrawn', plays: MENDS_REFUSAL, sessions: ['2', '3'], part2: CARRIED_ON },
    { name: 'lanes-before-review', sessions: ['2 review', '3', '3 review'], part2: BEGUN },
    // Format 2 did not record the rules that a review went by, so an approval that has not landed is asked for again.
    { name: 'lanes-approved', sessions: ['2 review', '3', '3 review'], part2: BEGUN },
    { name: 'lanes-approved-then-rebased', sessions: ['2 review', '3', '3 review'], part2: BEGUN },
  ])(
    '$name resumes in its lanes, repeats no session of work, and is merged',
    async ({ name, plays, sessions, part2 }) => {
      const project = stored(name, plays);
      const oldLog = logOf(project);
      await resume(project, 0);
      expect(sessionsOf(project)).toEqual(sessions);
      expect(logOf(project, 'events.format-2.jsonl')).toBe(oldLog);
      expect(project.marks()).toBe('   ');
      await project.exits(0, 'merge');
      await expectAllLanded(project, part2);
      await project.exits(0, 'clean');
      expect(project.git('worktree', 'list').split('\n')).toHaveLength(1);
    },
  );

  test.each([
    { name: 'in-checks', sessions: ['3'] },
    { name: 'before-review', sessions: ['2 review', '3', '3 review'] },
    { name: 'approved', sessions: ['2 review', '3', '3 review'] },
  ])('$name resumes in place, and repeats no session of work', async ({ name, sessions }) => {
    const project = stored(name);
    await resume(project, 0);
    expect(sessionsOf(project)).toEqual(sessions);
    await expectAllLanded(project, BEGUN);
  });

  test.each(['in-checks', 'lanes-in-checks'])('%s has its open work proven and reviewed by default', async (name) => {
    const project = stored(name, { 2: 'echo "NO_TEST: it is Lua"', 3: `${goesOn(3)}; echo "NO_TEST: it is Lua"` });
    await project.exits(0);
    expect(sessionsOf(project)).toEqual(['2', '2 review', '3', '3 review']);
    expect((await project.status()).tasks).toMatchObject([
      { status: 'done', proof: null },
      { status: 'done', attempts: 1, proof: { result: 'unproven' } },
      { status: 'done', attempts: 1, proof: { result: 'unproven' } },
    ]);
  });

  test('gets back the work that it had set aside', async () => {
    const project = stored('set-aside');
    expect(project.exists('part2.lua')).toBe(false);
    await resume(project, 0, '--retry-failed');
    expect(sessionsOf(project)).toEqual(['2']);
    await expectAllLanded(project, CARRIED_ON);
  });

  test('waits for the answer to its question, and gives it to the agent', async () => {
    const project = stored('question');
    expect((await project.exits(2)).all).toContain('Tabs or spaces?');
    await project.exits(0, 'answer', 'Spaces, please');
    await resume(project, 0);
    expect(sessionsOf(project)).toEqual(['2', '3']);
    expect(project.prompt('2.1')).toContain('Spaces, please');
    await expectAllLanded(project, CARRIED_ON);
  });

  test('that has finished is merged, with no session', async () => {
    const project = stored('not-merged');
    await project.exits(0, 'merge');
    expect(project.turns()).toBe('');
    await expectAllLanded(project, BEGUN);
  });

  test('has its approved plan run and audited, with no new planning or approval', async () => {
    const project = unpackProject(planning(), 2, 'approved-plan');
    await project.exits(0, '--goal', GOAL, '--no-review');
    expect(project.turns()).toBe('1 2 audit');
    expect(project.marks(PLAN)).toBe('xx');
  });
});

describe('for lanes with reviews and a replay, --json and status --json', () => {
  let missing: string[];
  beforeAll(async () => {
    const fields = await fieldsOfLanes();
    missing = released.fields.filter((field) => !fields.includes(field));
  });

  /** Every type of event with its time, and the whole of `run.ended` and of the status. */
  const isDocumented = (field) => /^[\w.]+(\/type|\/at)?:|^(run\.ended|status)\//.test(field);

  test('print every event and field that the manual documents', () => {
    expect(missing.filter(isDocumented)).toEqual([]);
  });

  test('print every other field that the release of format 2 did, but for a mode that is gone', () => {
    expect(missing.filter((field) => !isDocumented(field))).toEqual(['run.started/readsUnits: boolean']);
  });
});
