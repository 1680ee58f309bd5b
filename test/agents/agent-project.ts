import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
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

/** These have their commands put in place by install scripts, which are not run. */
const PROGRAMS = {
  claude: `@anthropic-ai/claude-code-linux-${process.arch}/claude`,
  opencode: `opencode-linux-${process.arch}/bin/opencode`,
};
const programOf = (agent) => join(import.meta.dirname, 'node_modules', PROGRAMS[agent] ?? `.bin/${agent}`);

/** The programs that have no profile, and are driven as `--agent acp`. */
const OVER_ACP = {
  opencode: { api: 'claude', extraArguments: ['acp'], passEnvironment: ['ANTHROPIC_API_KEY'] },
  'codex-acp': {
    api: 'codex',
    agentCommand: process.env.NODE_LTS,
    extraArguments: [programOf('codex-acp')],
    passEnvironment: ['LOCAL_API_KEY', 'CODEX_API_KEY'],
  },
};

const openCodeConfig = (url) => ({
  model: 'anthropic/claude-sonnet-4-5',
  autoupdate: false,
  agent: { title: { disable: true } },
  provider: { anthropic: { options: { baseURL: `${url}/v1` } } },
});

/** A project whose agent is the real program, with a scripted model and a made-up key. */
export async function projectFor(agent, refusal = () => null, { play, phases, timeout, ...contents } = {}) {
  const { api = agent, ...overAcp } = OVER_ACP[agent] ?? {};
  const project = new Project({
    ...contents,
    git: true,
    settings: {
      phases,
      timeout,
      limits: { pauseSeconds: 0.1 },
      model: agent === 'gemini' ? 'gemini-2.5-pro' : null,
      terminal: { agent: agent in OVER_ACP ? 'acp' : agent, agentCommand: programOf(agent), ...overAcp },
    },
  });
  const url = await startModelServer(api, (body) => refusal(project, body), play);
  const pointed =
    'HTTP_PROXY HTTPS_PROXY ALL_PROXY http_proxy https_proxy all_proxy GOOGLE_GEMINI_BASE_URL GOOGLE_VERTEX_BASE_URL OPENAI_BASE_URL ANTHROPIC_BASE_URL'.split(
      ' ',
    );
  const direct = { NO_PROXY: '127.0.0.1', no_proxy: '127.0.0.1' };
  Object.assign(project.env, Object.fromEntries(pointed.map((name) => [name, url])), direct, {
    GEMINI_API_KEY: 'made-up-key',
    LOCAL_API_KEY: 'made-up-key',
    ANTHROPIC_API_KEY: 'made-up-key',
    CLAUDE_CODE_MAX_RETRIES: '0',
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    // In the tests' own namespaces they are root, which Claude Code otherwise refuses.
    IS_SANDBOX: '1',
    TMPDIR: project.path('../tmp'),
  });
  // Gemini CLI reads the first .env on the way up.
  project.write({
    '../.codex/config.toml': codexConfig(url),
    '../.gemini/settings.json': JSON.stringify(GEMINI_SETTINGS),
    '../.config/opencode/opencode.json': JSON.stringify(openCodeConfig(url)),
    '../.env': '',
    '../tmp/.keep': '',
  });
  return project;
}
