import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { REPOSITORY } from '../../rig/files.ts';
import { InProcessProject } from '../../rig/in-process.ts';
import { adds, Project } from '../../rig/project.ts';
import { APPROVES } from '../../rig/proving.ts';
import { publicFields, readStoredRun, STORED_RUNS, storedRun } from '../../rig/public-output.ts';
import { readFixture } from '../../rig/stored-run.ts';

const released = readFixture(1, 'printed');
const logOf = (project, name = 'events.jsonl') => readFileSync(join(project.runFolder(), name), 'utf8');

test('--json and status --json have every field that the first release printed', async () => {
  const fields = await publicFields();
  expect(released.fields.filter((field) => !fields.includes(field))).toEqual([]);
});

test.each(STORED_RUNS)(
  'status and logs show the run "%s" as the first release did, and change nothing',
  async (name) => {
    const project = storedRun(InProcessProject, name);
    const log = logOf(project);
    expect(await readStoredRun(project)).toMatchObject(released.runs[name]);
    expect(logOf(project)).toBe(log);
  },
);

describe('a run of format 1 resumes to its end, with its old log kept', () => {
  const MENDED = 'return "two, at last"\n';
  const RULES = [APPROVES, { when: 'Add two', steps: [{ write: { 'two.lua': MENDED } }] }, adds('three')];
  const COMMITS = '3. Add three\n2. Add two\n1. Add one\nStart';
  const tasksGiven = (project) =>
    project.sessions().flatMap(({ taskId, role }) => (role === 'implement' ? taskId : []));

  async function resumed(name, ...args) {
    const project = storedRun(InProcessProject, name, RULES);
    const oldLog = logOf(project);
    await project.exits(0, ...args);
    expect(project.runs()).toHaveLength(1);
    expect(logOf(project, 'events.format-1.jsonl')).toBe(oldLog);
    expect(project.events('run.started')).toMatchObject([{ version: 3 }]);
    expect(project.status().tasks.map(({ status }) => status)).toEqual(['done', 'done', 'done']);
    return project;
  }

  test('killed in a session, it goes on with the same attempt', async () => {
    const project = await resumed('killed-in-session');
    expect(project.sessions()[0].prompt).toContain('Work already begun');
    expect(project.read('two.lua')).toBe(MENDED);
    expect(project.marks()).toBe('xxx');
    expect(project.failures()).toEqual([]);
  });

  test('killed in a wait, it ends that wait and spends no attempt', async () => {
    const project = await resumed('killed-in-wait');
    const [wait, ...laterWaits] = project.events('wait.started');
    expect(laterWaits).toEqual([]);
    expect(project.events('wait.ended')).toMatchObject([{ task: wait.task }]);
    expect(project.sessions()[0].at).toBeGreaterThanOrEqual(Date.parse(wait.until));
    expect(project.marks()).toBe('xxx');
    expect(project.failures()).toEqual([]);
  });

  test('verified but not committed, it commits that task once, without the agent', async () => {
    const project = await resumed('verified-not-committed', '--commit');
    expect(tasksGiven(project)).toEqual(['3']);
    expect(project.git('log', '--format=%s')).toBe(COMMITS);
    expect(project.git('show', 'HEAD~1:two.lua')).toBe('return "two"');
    expect(project.git('status', '--porcelain')).toBe('');
  });

  test('halted, it gives the failed task fresh attempts', async () => {
    const project = await resumed('halted', '--commit', '--retry-failed');
    expect(tasksGiven(project)).toEqual(['2', '3']);
    expect(project.git('log', '--format=%s')).toBe(COMMITS);
    expect(project.git('status', '--porcelain')).toBe('');
  });

  test('in a worktree, it finishes there, and can be merged', async () => {
    const project = await resumed('worktree', '--worktree', '--retry-failed');
    expect(project.exists('one.lua')).toBe(false);
    await project.commandExits(0, 'merge');
    expect(project.read('two.lua')).toBe(MENDED);
    expect(project.marks()).toBe('xxx');
  });
});

test('the built command opens a halted run of format 1 that is outside git, and resumes it', async () => {
  const project = new Project({ tasks: null, settings: null, rules: [APPROVES, adds('two')] });
  cpSync(join(REPOSITORY, 'test/fixtures/format-1/project'), project.root, { recursive: true });
  cpSync(join(REPOSITORY, 'test/fixtures/format-1/state'), project.path('.antigravity'), { recursive: true });
  expect(await project.status()).toMatchObject({
    state: 'halted',
    halt: { kind: 'TestsFailed' },
    tasks: [
      { id: '1', status: 'done', attempts: 1, flags: [{ kind: 'exitCodeOnly' }] },
      { id: '2', status: 'failed', attempts: 2 },
    ],
  });
  expect((await project.exits(0, 'diff', '--name-only')).stdout).toBe('one.lua\ntwo.lua\n');
  expect((await project.exits(0, 'logs', '--task', '2')).stdout).toContain('The previous attempt failed');
  await project.exits(0, '--retry-failed', '--one-shot');
  expect(project.marks()).toBe('xx');
  expect(project.runs()).toHaveLength(1);
});
