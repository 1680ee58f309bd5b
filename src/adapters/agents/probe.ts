import which from 'which';
import type { AgentName, Settings } from '../../engine/config/schema.ts';
import { messageOf, UserError } from '../../engine/errors.ts';
import { adviceOnRefusal } from '../../engine/session/sandbox-advice.ts';
import { capture, type Environment } from '../process/child.ts';
import type { ProcessSpec } from '../process/spawn.ts';
import type { Supervisor } from '../process/supervisor.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { withoutSecrets } from '../secrets/environment.ts';
import { type Invocation, invocationOf } from './invocation.ts';
import type { AgentProgram, Probed } from './profile.ts';

const MIN_TIMEOUT_SECONDS = 20;
/** An agent that started the runner has set these. An inner one would take itself for a part of it, and may hang. */
const OF_OUTER_AGENT =
  /^(ANTIGRAVITY_(?!API_KEY$).*|CLAUDECODE|CLAUDE_CODE_(ENTRYPOINT|SSE_PORT|SESSION_ID)|CODEX_(SANDBOX.*|THREAD_ID|CI)|GEMINI_CLI)$/;

export interface ProbeOptions {
  settings: Settings;
  workspace: string;
  supervisor: Supervisor;
  /** The user's, from which the agent's is made. */
  environment: Environment;
  /** Null unless the sandbox is on. */
  sandbox: Sandbox | null;
}

/** An agent that is there and able to work. */
export interface ReadyAgent extends Probed {
  invocation: Invocation;
  /** The program's full path. */
  path: string;
  environment: Environment;
  /** Throws a `UserError` for a fault that the probe has no time to look for. */
  examine(): Promise<void>;
  /** Over ACP: throws a `UserError` unless the agent starts, and answers the first request. */
  shakeHands(): Promise<void>;
  /** For each model id: when its quota returns, if it is known to be spent. */
  spentUntil(models: (string | null)[], signal?: AbortSignal): Promise<(number | null)[]>;
}

export async function probeAgent(agent: AgentName, options: ProbeOptions, signal?: AbortSignal): Promise<ReadyAgent> {
  const { settings, workspace, supervisor } = options;
  const invocation = invocationOf(agent, settings, workspace);
  const { profile } = invocation;
  const environment = agentEnvironment(invocation, options);
  const path = await which(invocation.program, { nothrow: true, path: environment.PATH });
  if (path === null) {
    throw new UserError(
      `The agent program "${invocation.program}" was not found. ${profile.remedies.install}, or give its path in terminal.agentCommand. --agent chooses another agent.`,
    );
  }
  // Arguments may be made from the agent's own settings, and a fault in those is best found now.
  const restrictions = { environment, isReadOnly: false, hasProject: true, mayUseGit: true, secretFiles: [] };
  const plainArguments = invocation.arguments(
    { workspace, model: null, timeoutMs: 0, conversation: null, restrictions },
    {},
  );
  const timeoutMs = Math.max(settings.timeout.readyTimeoutSeconds, MIN_TIMEOUT_SECONDS) * 1000;
  const specOf = (args: string[]): ProcessSpec => {
    const confinement = options.sandbox?.forAgent({ workspace, own: invocation.ownFiles(environment) });
    return { argv: [path, ...args], cwd: workspace, env: environment, confinement };
  };
  const programUntil = (abort: AbortSignal | undefined): AgentProgram => ({
    environment,
    extraArguments: invocation.extraArguments,
    run(args) {
      return capture(specOf(args), supervisor.newProcessTree(), { timeoutMs, signal: abort });
    },
  });
  return {
    ...(await profile.probe(programUntil(signal)).catch((error: unknown) => {
      const advice = options.sandbox && error instanceof UserError ? adviceOnRefusal(error.message) : '';
      throw advice ? new UserError(`${messageOf(error)} ${advice}`.trim()) : error;
    })),
    async shakeHands() {
      if (!invocation.acp) return;
      const { shakeHands } = await import('./acp/handshake.ts');
      await shakeHands(specOf(plainArguments), supervisor.newProcessTree(), { timeoutMs, signal });
    },
    invocation,
    path,
    environment,
    examine: async () => profile.examine?.(programUntil(signal)),
    spentUntil: async (models, abort) =>
      profile.quota ? profile.quota.spentUntil(programUntil(abort), models) : models.map(() => null),
  };
}

function agentEnvironment({ profile, interactive }: Invocation, { settings, environment }: ProbeOptions): Environment {
  const { terminal } = settings;
  const credentials = profile.credentials({ ...environment, ...terminal.environmentVariables });
  const isHandedOn = ([name]: [string, unknown]): boolean =>
    !OF_OUTER_AGENT.test(name) || terminal.passEnvironment.includes(name);
  return {
    ...Object.fromEntries(Object.entries(withoutSecrets(environment, credentials, terminal)).filter(isHandedOn)),
    // Inherited from an outer `node --test`, this would make the agent's own run nothing.
    NODE_TEST_CONTEXT: undefined,
    // Without this, the agent's `git status` rewrites the user's index.
    GIT_OPTIONAL_LOCKS: '0',
    ...profile.environment,
    ...interactive?.environment,
    ...terminal.environmentVariables,
  };
}
