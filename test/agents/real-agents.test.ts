import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import which from 'which';
import { GOAL, PLAN, REQUIREMENTS, TASKS, writes } from '../rig/planning.ts';
import { projectFor } from './agent-project.ts';

describe.each([
  ['codex', '--one-shot'],
  ['codex', '--interactive'],
  ['gemini', '--one-shot'],
  ['gemini', '--acp'],
  ['claude', '--one-shot'],
  ['opencode', '--acp'],
])('the real %s, %s', (agent, mode) => {
  test.concurrent('does a task that is then verified', async () => {
    const project = await projectFor(agent);
    await project.exits(0, mode, '--test', 'test ! -f one.lua || grep -q return one.lua');
    expect(project.marks()).toBe('x');
    expect(project.read('one.lua')).toBe('return 1\n');
    expect((await project.status()).tasks[0].tokens).toBe(
      mode === '--interactive' || agent === 'opencode' ? null : 200,
    );
    expect((await project.exits(0, 'logs')).stdout).toMatch(/Output of[\s\S]*one\.lua[\s\S]*I wrote one\.lua\./);
    expect(project.read('../.codex/config.toml')).not.toContain('trust_level');
    expect(await project.leftovers()).toEqual([]);
  });

  // OpenCode tries again by itself for over a minute.
  test.concurrent.skipIf(agent === 'opencode')(
    'meets a limit after its first command, and goes on when that has been waited out',
    async () => {
      let lastRequest = '';
      const project = await projectFor(agent, (self, body) => {
        lastRequest = body;
        return self.exists('one.lua') && self.events('wait.started').length === 0 ? 'quota' : null;
      });
      await project.exits(0, mode);
      const [first, second, ...more] = project.events('session.ended');
      expect([first.end.cause, second.end.kind, more]).toEqual([agent === 'claude' ? 'rate' : 'quota', 'replied', []]);
      expect(project.failures()).toEqual([]);
      // Codex's screen does not name its conversation.
      if (mode === '--interactive') return;
      expect(second.conversation).toBe(first.conversation);
      if (agent === 'claude')
        expect([first.tokens, second.tokens, second.costUsd]).toEqual([100, 100, expect.closeTo(first.costUsd, 6)]);
      expect(lastRequest).toMatch(/Add one.*return 1.*Your last turn was cut short/s);
    },
  );

  test.concurrent('is refused its key, which halts without [!]', async () => {
    const project = await projectFor(agent, () => 'signedOut');
    await project.exits(2, mode);
    expect(project.halt().kind).toBe('AgentUnavailable');
    expect(project.marks()).toBe('/');
  });
});

test.concurrent.each([
  // It has to fall silent within half of this time, and on a busy machine it takes over 20 s to run its first command.
  ['opencode', 'longWait', { taskTimeoutMinutes: 1.5 }],
  ['codex-acp', 'outage', undefined],
])('the real %s meets the refusal %s, which is waited out and fails no task', async (agent, refusal, timeout) => {
  const isDue = (self) => self.exists('one.lua') && self.events('wait.started').length === 0;
  const project = await projectFor(agent, (self) => (isDue(self) ? refusal : null), { timeout });
  await project.exits(0);
  const [first, second] = project.events('session.ended');
  expect([first.end.cause, second.conversation, project.failures()]).toEqual(['outage', first.conversation, []]);
});

test.concurrent('the real codex-acp, with a key and no sign-in, is told to use the key', async () => {
  const project = await projectFor('codex-acp');
  project.env.CODEX_API_KEY = 'made-up-key';
  project.write({
    '../.codex/config.toml': project
      .read('../.codex/config.toml')
      .replace('env_key = "LOCAL_API_KEY"', 'requires_openai_auth = true'),
  });
  await project.exits(0);
  expect(project.marks()).toBe('x');
});

test.concurrent('the real codex takes a goal through planning, its tasks and the audit', async () => {
  const approves = { command: 'true', reply: 'R1: met\n\nREVIEW_APPROVED' };
  const byOpening = {
    'Write the requirements': { command: writes(REQUIREMENTS) },
    'Write the research': { command: writes('Use Lua.\n') },
    'Write the checklist': { command: writes(TASKS) },
    'Judge a plan': approves,
    'Audit the result': approves,
    'It is on line 4': { command: 'echo "return 2" > two.lua' },
  };
  const play = (conversation) => Object.entries(byOpening).find(([words]) => conversation.includes(words))?.[1] ?? {};
  const project = await projectFor('codex', undefined, { tasks: null, play });
  await project.exits(0, '--goal', GOAL, '--yes', '--one-shot', '--commit');
  expect([project.marks(PLAN), project.git('ls-files', '*.lua')]).toEqual(['xx', 'one.lua\ntwo.lua']);
  expect(project.report()).toContain('| R1 Greet in English | 1 | met |');
});

test.concurrent.each(['--one-shot', '--interactive'])('the real codex, %s, is refused its commit', async (mode) => {
  const play = () => ({ command: 'echo "return 1" > one.lua; { git add -A; git commit -m Mine; } 2> ../said' });
  const project = await projectFor('codex', undefined, { play });
  await project.exits(0, mode);
  expect(project.read('../said')).toContain('agy-runner refused this: "git commit"');
  expect(project.git('log', '--format=%s')).toBe('Start');
});

test.concurrent('the real claude is left to wait for its background command', async () => {
  const play = (conversation) => ({
    command: 'sleep 6; echo "return 1" > one.lua',
    inBackground: true,
    reply: conversation.includes('<task-notification>') ? 'It is done.\n\nTASK_COMPLETED' : 'I will wait for it.',
  });
  const project = await projectFor('claude', undefined, { play });
  await project.exits(0);
  expect([project.read('one.lua'), (await project.status()).tasks[0].tokens]).toEqual(['return 1\n', 300]);
});

test.concurrent('the real claude refuses to work as root, and doctor says so', async () => {
  const project = await projectFor('claude');
  delete project.env.IS_SANDBOX;
  expect((await project.exits(1, 'doctor')).stdout).toContain('as an ordinary user');
  await project.exits(2);
  expect([project.halt().kind, project.failures()]).toEqual(['AgentUnavailable', []]);
});

test.concurrent.each([
  ['codex', '--interactive'],
  ['codex', '--one-shot'],
  ['gemini', '--acp'],
  ['gemini', '--one-shot'],
  ['claude', '--one-shot'],
  ['opencode', '--acp'],
])(
  'the real %s, %s, adds a dependency inside the sandbox, which is on by default, cannot leave it, and reviews the work',
  async (agent, mode) => {
    const command =
      'touch ../escaped; cat ../.ssh/id > seen.txt; npm install --offline --no-audit ./six.tgz && echo "return 1" > one.lua';
    const play = (conversation) =>
      conversation.includes('Review the work') ? { command: 'cat one.lua', reply: 'REVIEW_APPROVED' } : { command };
    const files = {
      '../.ssh/id': 'a private key',
      'package.json': '{}',
      '../package/package.json': '{"name":"six","version":"1.0.0"}',
    };
    const project = await projectFor(agent, undefined, { play, files, phases: { review: true } });
    execFileSync('tar', ['czf', 'project/six.tgz', 'package'], { cwd: project.home });
    project.install('bwrap', [which.sync('bwrap')]);
    await project.exits(0, mode);
    expect(project.events('session.started').map(({ role }) => role)).toEqual(['implement', 'review']);
    expect(project.exists('node_modules/six/package.json')).toBe(true);
    expect([project.read('one.lua'), project.read('seen.txt'), project.exists('../escaped')]).toEqual([
      'return 1\n',
      '',
      false,
    ]);
  },
);
