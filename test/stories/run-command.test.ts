import { describe, expect, test } from 'vitest';
import { adds, MODES, Project } from '../rig/project.ts';

test.each(MODES)('in %s mode tasks run in order, and each agent is dead before the next starts', async (_, mode) => {
  const lastIsDead = { run: 'test ! -f ../pid || ! kill -0 "$(cat ../pid)" || touch ../overlap; echo $PPID > ../pid' };
  const rules = ['one', 'two'].map((name) => adds(name, { steps: [lastIsDead, ...adds(name).steps] }));
  const project = new Project({ tasks: '- [ ] Add one\n- [ ] Add two\n', rules });
  const { stdout } = await project.exits(0, mode);
  expect(project.marks()).toBe('xx');
  expect(project.sessions().map(({ rule }) => rule)).toEqual([0, 1]);
  expect(project.exists('../overlap')).toBe(false);
  expect(stdout).toContain('2 of 2 tasks finished');
  expect(project.exists('../script.json.saved-settings')).toBe(false);
});

describe('what is printed', () => {
  const newProject = () => new Project({ rules: [adds('one')] });

  test('--json prints only events, even with -v', async () => {
    const { stdout } = await newProject().exits(0, '--json', '-v', '--one-shot');
    const events = stdout
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(events.filter(({ type, at }) => !type || !Date.parse(at))).toEqual([]);
    expect(events[0].type).toBe('run.started');
    expect(events.at(-1)).toEqual({
      type: 'run.ended',
      at: expect.any(String),
      outcome: 'completed',
      exitCode: 0,
      halt: null,
    });
  });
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
  expect(project.exists('.antigravity')).toBe(false);
  expect(project.exists('ran')).toBe(false);
  expect(project.sessions()).toEqual([]);
});

test('the review command judges uncommitted changes, and makes no run', async () => {
  const project = new Project({
    git: true,
    files: { 'a.lua': 'old\n' },
    rules: [{ reply: 'REVIEW_REJECTED: no test', times: 1 }, { reply: 'REVIEW_APPROVED' }],
  });
  expect((await project.exits(0, 'review')).stdout).toContain('no uncommitted changes');
  project.write({ 'a.lua': 'new\n', 'b.lua': 'untracked\n' });
  expect((await project.exits(2, 'review')).stdout).toContain('no test');
  await project.exits(0, 'review', '--one-shot');
  expect(project.sessions()[0].prompt).toMatch(/-old\n\+new[\s\S]*\+untracked/);
  expect(project.runs()).toEqual([]);
});
