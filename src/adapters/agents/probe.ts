import which from 'which';
import { suggest } from '../../engine/config/problems.ts';
import type { AgentName, Settings } from '../../engine/config/schema.ts';
import { UserError } from '../../engine/errors.ts';
import { capture, type Environment } from '../process/child.ts';
import type { Supervisor } from '../process/supervisor.ts';
import { withoutSecrets } from '../secrets/environment.ts';
import { type Invocation, invocationOf } from './invocation.ts';
import { type Ask, type Model, modelKey, type Probed } from './profile.ts';

/** An agent that is there and able to work. */
export interface ReadyAgent extends Probed {
  invocation: Invocation;
  /** The program's full path. */
  program: string;
  environment: Environment;
  asker(signal?: AbortSignal): Ask;
}

export async function probeAgent(
  agent: AgentName,
  settings: Settings,
  workspace: string,
  supervisor: Supervisor,
  signal?: AbortSignal,
): Promise<ReadyAgent> {
  const invocation = invocationOf(agent, settings, workspace);
  const { profile, interactive } = invocation;
  const environment = {
    ...withoutSecrets(process.env, profile.credentials, settings.terminal),
    // An agent's own `node --test` would run nothing under the first, and its `git status` would rewrite the index without the second.
    ...{ NODE_TEST_CONTEXT: undefined, GIT_OPTIONAL_LOCKS: '0' },
    ...profile.environment,
    ...interactive?.environment,
    ...settings.terminal.environmentVariables,
  };
  const program = await which(invocation.program, { nothrow: true, path: settings.terminal.environmentVariables.PATH });
  if (program === null) {
    throw new UserError(
      `The agent program "${invocation.program}" was not found. ${profile.remedies.install}, or give its path in terminal.agentCommand.`,
    );
  }
  const timeoutMs = Math.max(settings.timeout.readyTimeoutSeconds, 20) * 1000;
  const asker = (until?: AbortSignal): Ask =>
    Object.assign(
      (args: string[]) =>
        capture({ argv: [program, ...args], cwd: workspace, env: environment }, supervisor.newProcessTree(), {
          timeoutMs,
          signal: until,
        }),
      { environment },
    );
  return { ...(await profile.probe(asker(signal))), invocation, program, environment, asker };
}

/** By id or display name, in any letter case; or by a base name that has only one effort. */
export function resolveModel(wanted: string, models: Model[]): Model {
  const key = modelKey(wanted);
  const exact = models.find(({ id, label }) => modelKey(id) === key || modelKey(label) === key);
  const efforts = models.filter(({ label }) => modelKey(label.replace(/\(.*\)$/, '')) === key);
  const found = exact ?? (efforts.length === 1 ? efforts[0] : undefined);
  if (found) return found;
  const ids = (efforts.length > 0 ? efforts : models).map(({ id }) => id);
  const problem =
    efforts.length > 0
      ? `The model "${wanted}" needs an effort.`
      : `The agent offers no model "${wanted}".${suggest(wanted, ids)}`;
  throw new UserError(`${problem} Choose one of: ${ids.join(', ')}`);
}
