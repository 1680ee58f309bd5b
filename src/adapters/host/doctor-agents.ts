import type { ChecklistItem } from '../../engine/checklist/model.ts';
import type { Project } from '../../engine/checklist/project.ts';
import { allTargets } from '../../engine/session/targets.ts';
import { formatClock } from '../../engine/text/format.ts';
import { resolveModel } from '../agents/models.ts';
import { probeAgent, type ReadyAgent } from '../agents/probe.ts';
import { OwnerFile } from '../process/owner-file.ts';
import { Supervisor } from '../process/supervisor.ts';
import { openSandbox } from '../sandbox/open-sandbox.ts';
import { type Diagnosis, diagnose, type Examined } from './diagnosis.ts';

const DEFAULT_MODEL = "the agent's own default";

/** Only the agents that the settings or `tasks` name are probed. */
export async function diagnoseAgents(project: Project, tasks: ChecklistItem[]): Promise<Diagnosis[]> {
  const { settings, workspace } = project;
  // A sandbox that does not work has a line of its own.
  const sandbox = await openSandbox(project).catch(() => null);
  const supervisor = new Supervisor(await OwnerFile.unsaved(), settings.timeout.sessionTeardownSeconds * 1000);
  const targets = allTargets(tasks, settings);
  const results: Diagnosis[] = [];
  for (const agent of new Set(targets.map((target) => target.agent))) {
    const probing = probeAgent(agent, { settings, workspace, supervisor, sandbox, environment: process.env });
    const diagnosis = await diagnose(`agent ${agent}`, async () => examineAgent(await probing));
    results.push(diagnosis);
    if (diagnosis.status === 'failed') continue;
    for (const { model } of targets.filter((target) => target.agent === agent)) {
      results.push(await diagnose(`model ${model ?? `of ${agent}`}`, async () => examineModel(await probing, model)));
    }
  }
  return results;
}

async function examineAgent({ path, version, signIn, examine }: ReadyAgent): Promise<string> {
  await examine();
  return `${version ? `${path} ${version}` : path}; sign-in: ${signIn}`;
}

async function examineModel({ models, spentUntil }: ReadyAgent, wanted: string | null): Promise<Examined> {
  if (!models)
    return wanted === null ? DEFAULT_MODEL : 'this agent cannot list its models; the first session will tell';
  const model = wanted === null ? null : resolveModel(wanted, models);
  const name = model?.label ?? DEFAULT_MODEL;
  // The default could be any of them.
  const ids = model ? [model.id] : models.map(({ id }) => id);
  const resets = await spentUntil(ids);
  const spent = ids.filter((_, index) => resets[index]);
  if (spent.length === 0) return `${name}; no quota is known to be spent`;
  const until = formatClock(Math.max(...resets.map((time) => time ?? 0)), Date.now());
  return {
    warning: `${name}; the quota of ${spent.join(', ')} is spent until ${until}. A run waits for it, unless modelConfig.fallbackModels names another.`,
  };
}
