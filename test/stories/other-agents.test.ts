import { expect, test } from 'vitest';
import { Project } from '../rig/project.ts';

const custom = (script, { terminal = {}, ...setup } = {}, settings = {}) =>
  new Project({
    files: { '../agent': `#!/bin/sh\n${script}\n` },
    settings: { terminal: { agent: 'custom', agentCommand: '../agent', ...terminal }, ...settings },
    ...setup,
  });
const WORKS = 'echo x > one.lua; echo TASK_COMPLETED';

test('a custom agent gets its argument template, with nothing in the task expanded, and a closed stdin', async () => {
  const oneShotArguments = ['--model', '{model}', '--dir={workspace}', '{prompt}'];
  const project = custom(`cat; echo "$# $1" > ../args; printf %s "$2" > ../prompt; ${WORKS}`, {
    tasks: '- [ ] Add "one" %PATH% & {model}\n',
    terminal: { oneShotArguments },
  });
  await project.exits(0);
  expect([project.read('../args'), project.read('../prompt')]).toEqual([
    `2 --dir=${project.root}\n`,
    expect.stringContaining('\nAdd "one" %PATH% & {model}\n'),
  ]);
});

test('a 200 KB prompt arrives whole on stdin, and by file where an argument or agy would cut it', async () => {
  const tasks = `- [ ] Add one\n${'  a line of details that goes on\n'.repeat(6500)}  THE END\n`;
  const byStdin = custom(`cat > ../prompt; ${WORKS}`, { tasks });
  const byArgument = custom(
    `cat "$(echo "$1" | sed 's/.*the file \\(.*\\) and follow.*/\\1/')" > ../prompt; ${WORKS}`,
    { tasks, terminal: { oneShotArguments: ['{prompt}'] } },
  );
  for (const project of [byStdin, byArgument]) {
    await project.exits(0);
    expect(project.read('../prompt')).toContain(tasks.slice(tasks.indexOf('\n')));
  }
  const agy = new Project({ tasks, rules: [{ steps: [{ write: { 'one.lua': 'x' } }] }] });
  await agy.exits(0, '--one-shot');
  expect(agy.sessions()[0].prompt).toMatch(/Read all of the file .*1-implement\.prompt\.md/);
});

test.each([
  [
    'echoes its prompt, re-wrapped, to both streams',
    'echo x > one.lua; tr " " "\\n" > ../echo; cat ../echo; cat ../echo >&2; echo; echo Hello',
    'MarkerMissing',
  ],
  ['echoes a prompt about limits and then fails', 'cat >&2; exit 1', 'SessionFailure'],
  ['prints nothing and exits 0', 'echo x > one.lua', 'SessionFailure'],
  ['prints the marker and exits 1', `${WORKS}; exit 1`, 'SessionFailure'],
  [
    'prints only a limit notice and exits 0',
    'echo "You\'ve hit your weekly limit · resets Jan 2, 2099 2am (Asia/Tokyo)"',
    'CapacityLimit',
  ],
  [
    'prints only a limit notice and exits 1',
    'echo "You\'ve hit your weekly limit · resets Jan 2, 2099 2am (Asia/Tokyo)"; exit 1',
    'CapacityLimit',
  ],
  ['fails with a phrase from limitPatterns', 'echo "Slow down, try again in 20 hours" >&2; exit 1', 'CapacityLimit'],
  ['is not signed in', 'echo "Not logged in" >&2; exit 1', 'AgentUnavailable'],
])('an agent that %s halts as it should', async (_, script, kind) => {
  const project = custom(
    script,
    { tasks: '- [ ] Return HTTP 429: rate limit exceeded\n  TASK_COMPLETED\n' },
    { limits: { limitPatterns: ['slow DOWN'] } },
  );
  await project.exits(2);
  expect(project.halt()).toMatchObject({ kind });
});

test('a character that is split over two reads is kept whole', async () => {
  const project = custom(`printf '\\344\\270'; sleep 0.2; printf '\\255\\n'; ${WORKS}`);
  expect((await project.exits(0, '-v')).stdout).toContain('\n中\n');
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
  const claude = `#!/bin/sh\ncase "$1" in --version) echo 2.1.240;; auth) ;; *) cat >/dev/null; echo "$*" > ../args; echo x > one.lua; printf '%s\\n' '${JSON.stringify(result)}';; esac\n`;
  const project = new Project({
    files: { '../bin/claude': claude },
    rules: [{ fault: 'quota' }],
    settings: { modelConfig: { fallbackModels: ['claude:opus'] } },
  });
  expect((await project.exits(0)).stdout).toContain('1k tokens · $0.25');
  expect([project.read('../args'), project.report()]).toEqual([
    expect.stringMatching(/^-p --output-format stream-json .* --model opus/),
    expect.stringContaining('Done by claude · opus'),
  ]);
});

test('doctor checks all that a run needs, probes only the named agents, and gives remedies', async () => {
  const project = new Project({
    files: { 'package.json': '{"scripts":{"test":"touch ran"}}', '../bin/codex': '#!/bin/sh\ntouch ../probed\n' },
    script: { spent: { '3p': 3600 } },
    settings: { model: 'claude-opus-5-5-high' },
  });
  const { ok, checks } = JSON.parse((await project.exits(0, 'doctor', '--json')).stdout);
  expect([ok, checks.map(({ name, status }) => `${name}: ${status}`)]).toEqual([
    true,
    [
      'config: ok',
      'checklist: ok',
      'git: ok',
      'pty: ok',
      'agent agy: ok',
      'model claude-opus-5-5-high: warning',
      'check test: ok',
    ],
  ]);
  expect([project.sessions(), ...['../probed', 'ran', '.antigravity'].map(project.exists)]).toEqual([
    [],
    false,
    false,
    false,
  ]);

  project.script([], { signedOut: true });
  project.write({ 'yarn.lock': '' });
  expect((await project.exits(1, 'doctor')).stdout).toMatch(
    /✗ agent agy .*Run "agy" once[\s\S]*✗ check test .*needs yarn.*Install it/,
  );
});

test('init writes settings and a checklist that work, and overwrites nothing', async () => {
  const project = new Project({ tasks: null, settings: null, files: { 'api/go.mod': 'module a\n' } });
  await project.exits(0, 'init');
  expect(project.read('agy-runner.yaml')).toMatch(/\$schema=file:.*agy-runner\.schema\.json[\s\S]*cd api && go test/);
  expect(JSON.parse((await project.exits(0, '--dry-run', '--json')).stdout).next.id).toBe('1');
  project.write({ 'tasks.md': 'mine', 'agy-runner.yaml': '# mine' });
  await project.exits(0, 'init');
  expect([project.read('tasks.md'), project.read('agy-runner.yaml')]).toEqual(['mine', '# mine']);
});

test('an agent program that goes missing during a run halts it without [!]', async () => {
  const project = custom(`rm "$0"; ${WORKS}`, { tasks: '- [ ] Add one\n- [ ] Add two\n' });
  await project.exits(2);
  expect([project.marks(), project.halt().kind]).toEqual(['x/', 'AgentUnavailable']);
});
