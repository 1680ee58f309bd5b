import type { Project } from '../../engine/checklist/project.ts';
import type { AgentName } from '../../engine/config/schema.ts';
import { messageOf, UserError } from '../../engine/errors.ts';
import { allTargets } from '../../engine/session/targets.ts';
import type { SandboxSite } from '../sandbox/sandbox.ts';
import { assertSandboxStarts, openSandbox, type Sandbox } from '../sandbox/sandbox.ts';
import type { ProbeOptions, ReadyAgent } from './probe.ts';
import { probeAgent } from './probe.ts';

// Whether a launch is confined. With `auto`, that depends on whether its agents work in the sandbox.

export interface SandboxChoice {
  sandbox: Sandbox | null;
  /** Set if it was to be on wherever it works, and is not. */
  whyOff?: string;
  /** The probes that have been made as the launch is going to run, so that they need not be made again. */
  probed: Map<AgentName, Promise<ReadyAgent>>;
}

/** `agents` is null if none is going to be started. Throws if the user has asked for a sandbox that does not start. */
export async function chooseSandbox(
  project: Project,
  site: SandboxSite,
  agents: (Pick<ProbeOptions, 'workspace' | 'supervisor'> & { signal?: AbortSignal }) | null,
): Promise<SandboxChoice> {
  const { settings } = project;
  const { enabled } = settings.sandbox;
  const probed: SandboxChoice['probed'] = new Map();
  if (enabled === false) return { sandbox: null, probed };
  const names = [...new Set(allTargets([], settings).map(({ agent }) => agent))];
  const off = (why: string): SandboxChoice => ({ sandbox: null, whyOff: `${UNCONFINED} ${why}`, probed });
  try {
    assertSandboxStarts(project.workspace);
  } catch (error) {
    if (enabled === true || !(error instanceof UserError)) throw error;
    return off(error.message);
  }
  if (enabled === 'auto' && agents && names.includes('custom')) return off(CUSTOM_AGENT);
  if (enabled === 'auto' && agents && settings.terminal.sandbox) return off(OWN_SANDBOX);
  const sandbox = await openSandbox(project, site);
  if (enabled === true || !agents) return { sandbox, probed };

  const { signal, ...where } = agents;
  const probe = (agent: AgentName, inside: Sandbox | null): Promise<ReadyAgent> =>
    probeAgent(agent, { ...where, settings, environment: process.env, sandbox: inside }, signal);
  for (const agent of names) {
    const confined = probe(agent, sandbox);
    const problem = await problemOf(confined);
    if (signal?.aborted) break;
    probed.set(agent, confined);
    // An agent that fails outside too is signed out or broken, and the run will say so.
    if (problem === null || (await problemOf(probe(agent, null))) !== null) continue;
    probed.clear();
    return off(`The agent does not work inside it. ${problem}`);
  }
  return { sandbox, probed };
}

const UNCONFINED = 'The run is not in the sandbox, so the agent can change any file that you can.';
const CUSTOM_AGENT = 'For a custom agent, choose with --sandbox or --no-sandbox.';
const OWN_SANDBOX =
  "terminal.sandbox asks for the agent's own, which cannot start inside another: turn that off, or pass --sandbox.";

async function problemOf(probing: Promise<ReadyAgent>): Promise<string | null> {
  try {
    await (await probing).shakeHands();
    return null;
  } catch (error) {
    return messageOf(error);
  }
}
