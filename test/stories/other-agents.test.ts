import { expect, test } from 'vitest';
import { withCustomAgent } from '../rig/agent-session.ts';
import { Project } from '../rig/project.ts';
import { Terminal } from '../rig/terminal.ts';

const WORKS = 'echo x > one.lua; echo TASK_COMPLETED';

test("each session of a run is told its role and its task's id, and gets the task as it was written", async () => {
  const project = withCustomAgent(
    `cat > "$HOME/$AGY_RUNNER_ROLE-$AGY_RUNNER_TASK"
    case $AGY_RUNNER_ROLE in implement) ${WORKS};; review) echo REVIEW_APPROVED;; esac`,
    { tasks: '- [ ] 2.10 Add "one" %PATH% & {model}\n' },
  );
  await project.exits(0, '--review');
  expect(project.read('../implement-2.10')).toContain('Add "one" %PATH% & {model}\n');
  expect(project.exists('../review-2.10')).toBe(true);
});

test('doctor checks all that a run needs, probes only the named agents, and changes nothing', async () => {
  const project = new Project({
    files: { 'package.json': '{"scripts":{"test":"touch ran"}}', '../bin/codex': '#!/bin/sh\ntouch ../probed\n' },
    script: { spent: { '3p': 3600 } },
    settings: { model: 'claude-opus-5-5-high' },
  });
  const { ok, checks } = JSON.parse((await project.exits(0, 'doctor', '--json')).stdout);
  expect(ok).toBe(true);
  expect(checks.map(({ name, status }) => `${name}: ${status}`)).toEqual([
    'config: ok',
    'checklist: ok',
    'git: ok',
    'pty: ok',
    'sandbox: warning',
    'processes: ok',
    'agent agy: ok',
    'model claude-opus-5-5-high: warning',
    'check test: ok',
  ]);
  expect(project.sessions()).toEqual([]);
  expect(['../probed', 'ran', '.antigravity'].filter(project.exists)).toEqual([]);
});

test('doctor gives a remedy for each failure', async () => {
  const project = new Project({
    files: { 'package.json': '{"scripts":{"test":"true"}}', 'yarn.lock': '' },
    script: { signedOut: true },
  });
  const { stdout } = await project.exits(1, 'doctor');
  expect(stdout).toMatch(/✗ agent agy .*Run "agy" once/);
  expect(stdout).toMatch(/✗ check test .*needs yarn.*Install it/);
});

test("doctor fails on the project's own broken manifest, and warns of one in a subfolder", async () => {
  const project = new Project({ files: { 'package.json': '{"scripts":', 'web/package.json': '{' } });
  const { checks } = JSON.parse((await project.exits(1, 'doctor', '--json')).stdout);
  expect(checks.filter(({ detail }) => detail.includes('not valid JSON'))).toMatchObject([
    { status: 'failed', detail: expect.stringMatching(/^package\.json/) },
    { status: 'warning', detail: expect.stringMatching(/^web\/package\.json/) },
  ]);
});

test('doctor only warns of having no plan where a run would offer to write one', async () => {
  const project = new Project();
  project.shell('rm tasks.md');
  const terminal = new Terminal(project, ['doctor']);
  await terminal.shows(/! checklist +There is no plan yet/);
  expect(await terminal.exit).toBe(0);
  expect((await project.exits(1, 'doctor')).stdout).toContain('✗ checklist');
});

test('doctor warns of a type checker that Python lacks', async () => {
  const files = { 'pyproject.toml': '[tool.mypy]\n', 'a.py': '', '.venv/bin/python': '#!/bin/sh\n' };
  const { stdout } = await new Project({ files }).exits(0, 'doctor');
  expect(stdout).toMatch(/! check typecheck .*mypy.*is not installed/);
});

test('init writes settings and a checklist that work, and overwrites nothing', async () => {
  const project = new Project({ tasks: null, settings: null, files: { 'api/go.mod': 'module a\n' } });
  await project.exits(0, 'init');
  expect(project.read('agy-runner.yaml')).toMatch(/\$schema=file:.*agy-runner\.schema\.json[\s\S]*cd api && go test/);
  const preview = JSON.parse((await project.exits(0, '--dry-run', '--json')).stdout);
  expect(preview.next.id).toBe('1');

  project.write({ 'tasks.md': 'mine', 'agy-runner.yaml': '# mine' });
  await project.exits(0, 'init');
  expect(project.read('tasks.md')).toBe('mine');
  expect(project.read('agy-runner.yaml')).toBe('# mine');
});
