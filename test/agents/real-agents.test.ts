import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { REPOSITORY } from '../rig/files.ts';
import { GOAL, PLAN, REQUIREMENTS, TASKS, writes } from '../rig/planning.ts';
import { Project } from '../rig/project.ts';
import { startModelServer } from './model-server.ts';

if (Object.keys(networkInterfaces()).join() !== 'lo')
  throw new Error('Run these with "npm run test:agents", which takes the network away.');

const codexConfig = (url) => `model_provider = "local"
check_for_update_on_startup = false
web_search = "disabled"
chatgpt_base_url = "${url}"
openai_base_url = "${url}/v1"
analytics.enabled = false
feedback.enabled = false
features = { plugins = false, remote_plugin = false, apps = false, daemon_auto_start = false }

[model_providers.local]
name = "local"
base_url = "${url}/v1"
env_key = "LOCAL_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`;

const GEMINI_SETTINGS = {
  security: { auth: { selectedType: 'gemini-api-key' } },
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: 1 },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
};

async function projectFor(agent, refusal = () => null, { play, ...contents } = {}) {
  const project = new Project({
    ...contents,
    git: true,
    settings: {
      model: agent === 'gemini' ? 'gemini-2.5-pro' : null,
      terminal: { agent, agentCommand: join(REPOSITORY, 'test/agents/node_modules/.bin', agent) },
    },
  });
  const url = await startModelServer(agent, () => refusal(project), play);
  const pointed =
    'HTTP_PROXY HTTPS_PROXY ALL_PROXY http_proxy https_proxy all_proxy GOOGLE_GEMINI_BASE_URL GOOGLE_VERTEX_BASE_URL OPENAI_BASE_URL'.split(
      ' ',
    );
  const direct = { NO_PROXY: '127.0.0.1', no_proxy: '127.0.0.1' };
  Object.assign(project.env, Object.fromEntries(pointed.map((name) => [name, url])), direct, {
    GEMINI_API_KEY: 'made-up-key',
    LOCAL_API_KEY: 'made-up-key',
    TMPDIR: project.path('../tmp'),
  });
  // Gemini CLI reads the first .env on the way up.
  project.write({
    '../.codex/config.toml': codexConfig(url),
    '../.gemini/settings.json': JSON.stringify(GEMINI_SETTINGS),
    '../.env': '',
    '../tmp/.keep': '',
  });
  return project;
}

describe.each([
  ['codex', '--one-shot'],
  ['codex', '--interactive'],
  ['gemini', '--one-shot'],
])('the real %s, %s', (agent, mode) => {
  test('does a task that is then verified', async () => {
    const project = await projectFor(agent);
    await project.exits(0, mode, '--test', 'test ! -f one.lua || grep -q return one.lua');
    expect(project.marks()).toBe('x');
    expect(project.read('one.lua')).toBe('return 1\n');
    expect((await project.status()).tasks[0].tokens).toBe(mode === '--one-shot' ? 200 : null);
    expect((await project.exits(0, 'logs')).stdout).toMatch(/Output of[\s\S]*one\.lua[\s\S]*I wrote one\.lua\./);
    expect(project.read('../.codex/config.toml')).not.toContain('trust_level');
    expect(await project.processes()).toEqual([]);
  });

  test('meets a quota, which is waited out', async () => {
    const project = await projectFor(agent, (self) => (self.events('wait.started').length === 0 ? 'quota' : null));
    await project.exits(0, mode);
    expect(project.events('session.ended').map(({ end }) => end.cause ?? end.kind)).toEqual(['quota', 'replied']);
    expect(project.failures()).toEqual([]);
  });

  test('is refused its key, which halts without [!]', async () => {
    const project = await projectFor(agent, () => 'signedOut');
    await project.exits(2, mode);
    expect(project.halt().kind).toBe('AgentUnavailable');
    expect(project.marks()).toBe('/');
  });
});

test('the real codex takes a goal through planning, its tasks and the audit', async () => {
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
