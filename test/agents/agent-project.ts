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

/** Claude Code's own command is put in place by an install script, and those are not run. */
const programOf = (agent) =>
  join(
    import.meta.dirname,
    'node_modules',
    agent === 'claude' ? `@anthropic-ai/claude-code-linux-${process.arch}/claude` : `.bin/${agent}`,
  );

/** A project whose agent is the real program, with a scripted model and a made-up key. */
export async function projectFor(agent, refusal = () => null, { play, phases, ...contents } = {}) {
  const project = new Project({
    ...contents,
    git: true,
    settings: {
      phases,
      limits: { pauseSeconds: 0.1 },
      model: agent === 'gemini' ? 'gemini-2.5-pro' : null,
      terminal: { agent, agentCommand: programOf(agent) },
    },
  });
  const url = await startModelServer(agent, (body) => refusal(project, body), play);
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
    // In the tests' own namespaces they are root, which Claude Code otherwise refuses.
    IS_SANDBOX: '1',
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
