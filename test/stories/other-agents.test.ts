import { expect, test } from 'vitest';
import { withCustomAgent } from '../rig/agent-session.ts';
import { Project } from '../rig/project.ts';

const WORKS = 'echo x > one.lua; echo TASK_COMPLETED';

test("each session of a run is told its role and its task's id, and gets the task as it was written", async () => {
  const project = withCustomAgent(
    `cat > "../$AGY_RUNNER_ROLE-$AGY_RUNNER_TASK"
    case $AGY_RUNNER_ROLE in implement) ${WORKS};; review) echo REVIEW_APPROVED;; esac`,
    { tasks: '- [ ] 2.10 Add "one" %PATH% & {model}\n' },
  );
  await project.exits(0, '--review');
  expect(project.read('../implement-2.10')).toContain('Add "one" %PATH% & {model}\n');
  expect(project.exists('../review-2.10')).toBe(true);
});

test('an agent that echoes the whole prompt, with the markers in it, has not answered', async () => {
  const echoes = 'tr " " "\\n" > ../echo; cat ../echo; cat ../echo >&2';
  const project = withCustomAgent(`echo x > one.lua; ${echoes}; echo; echo Hello`, {
    tasks: '- [ ] Return HTTP 429: rate limit exceeded\n  TASK_COMPLETED\n',
  });
  await project.exits(2);
  expect(project.halt().kind).toBe('MarkerMissing');
});

test("when agy's quota is spent, another agent finishes the attempt, and its tokens and cost are reported", async () => {
  const result = {
    type: 'result',
    subtype: 'success',
    is_error: false,
    result: 'Done.\n\nTASK_COMPLETED',
    total_cost_usd: 0.25,
    usage: { input_tokens: 900, output_tokens: 100 },
  };
  // A stand-in that prints Claude Code's documented events.
  const claude = `#!/bin/sh
case "$1" in
  --version) echo 2.1.240;;
  auth) ;;
  *) cat >/dev/null; echo "$*" > ../args; echo x > one.lua; printf '%s\\n' '${JSON.stringify(result)}';;
esac\n`;
  const project = new Project({
    files: { '../bin/claude': claude },
    rules: [{ fault: 'quota' }],
    settings: { modelConfig: { fallbackModels: ['claude:opus'] } },
  });
  const { stdout } = await project.exits(0);
  expect(stdout).toContain('1k tokens · $0.25');
  expect(project.read('../args')).toMatch(/^-p --output-format stream-json .* --model opus/);
  expect(project.report()).toContain('Done by claude · opus');
});

test('an agent program that goes missing during a run halts it without [!]', async () => {
  const project = withCustomAgent(`rm "$0"; ${WORKS}`, { tasks: '- [ ] Add one\n- [ ] Add two\n' });
  await project.exits(2);
  expect(project.marks()).toBe('x/');
  expect(project.halt().kind).toBe('AgentUnavailable');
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
