import { resolve } from 'node:path';
import which from 'which';
import type { ChecklistItem } from '../../engine/checklist/model.ts';
import { parseChecklist } from '../../engine/checklist/parse.ts';
import { remainingTasks } from '../../engine/checklist/select.ts';
import { messageOf, UserError } from '../../engine/errors.ts';
import { allTargets } from '../../engine/session/targets.ts';
import { formatClock, plural } from '../../engine/text/format.ts';
import { probeAgent, type ReadyAgent, resolveModel } from '../agents/probe.ts';
import { CheckDetector } from '../checks/detect.ts';
import { locateRepository, notARepository } from '../git/locate.ts';
import { git } from '../git/plumbing.ts';
import { assertIdentity } from '../git/repository.ts';
import { LaunchRecord } from '../process/launch-record.ts';
import { Supervisor } from '../process/supervisor.ts';
import { checklistFile } from '../store/checklist-file.ts';
import type { Project } from '../workspace/project.ts';

export interface Diagnosis {
  name: string;
  status: 'ok' | 'warning' | 'failed';
  /** For a failure: the cause and the remedy. */
  detail: string;
}

type Found = string | { warning: string };

export async function diagnose(name: string, examine: () => Found | Promise<Found>): Promise<Diagnosis> {
  try {
    const found = await examine();
    return typeof found === 'string'
      ? { name, status: 'ok', detail: found }
      : { name, status: 'warning', detail: found.warning };
  } catch (error) {
    return { name, status: 'failed', detail: messageOf(error) };
  }
}

export async function diagnoseProject(project: Project): Promise<Diagnosis[]> {
  let left: ChecklistItem[] = [];
  const checklist = await diagnose('checklist', () => {
    const file = checklistFile(project.tasksFile);
    const parsed = parseChecklist(file.read(), file.path, project.settings.checklist);
    file.assertWritable();
    left = remainingTasks(parsed, null);
    const counts = `${file.path}: ${plural(parsed.tasks.length, 'task')}, ${left.length} to run.`;
    return parsed.warnings.length > 0 ? { warning: [counts, ...parsed.warnings].join(' ') } : counts;
  });
  return [
    checklist,
    await diagnose('git', () => examineGit(project)),
    await diagnose('pty', examinePty),
    ...(await diagnoseAgents(project, left)),
    ...(await diagnoseChecks(project)),
  ];
}

async function examineGit({ workspace, settings }: Project): Promise<string> {
  const version = (await git(['--version'], { cwd: workspace })).toString().trim();
  const location = await locateRepository(workspace);
  if (settings.git.commit && !location) throw notARepository('git.commit');
  if (settings.git.commit && location) await assertIdentity(location.top);
  return `${version}; the workspace is ${location ? 'in a repository' : 'in no repository, which is fine'}`;
}

async function examinePty(): Promise<string> {
  try {
    const child = (await import('node-pty')).spawn(
      process.execPath,
      ['-e', 'process.exit(process.stdout.isTTY ? 0 : 3)'],
      {},
    );
    const { exitCode } = await new Promise<{ exitCode: number }>((exited) => child.onExit(exited));
    if (exitCode !== 0) throw new Error(`a test program exited ${exitCode}`);
    return 'a pseudo-terminal opens';
  } catch (error) {
    throw new UserError(
      `No pseudo-terminal could be opened (${messageOf(error)}). Reinstall agy-runner, or use --one-shot.`,
    );
  }
}

/** Only the agents that the settings or the open tasks name are probed. */
export async function diagnoseAgents({ settings, workspace }: Project, tasks: ChecklistItem[]): Promise<Diagnosis[]> {
  const supervisor = new Supervisor(await LaunchRecord.unsaved(), settings.timeout.sessionTeardownSeconds * 1000);
  const targets = allTargets(tasks, settings);
  const results: Diagnosis[] = [];
  for (const agent of new Set(targets.map((target) => target.agent))) {
    const probing = probeAgent(agent, settings, workspace, supervisor);
    results.push(
      await diagnose(`agent ${agent}`, () =>
        probing.then(
          ({ program, version, signIn }) => `${[program, version].filter(Boolean).join(' ')}; sign-in: ${signIn}`,
        ),
      ),
    );
    const ready = await probing.catch(() => null);
    for (const { model } of targets.filter((target) => target.agent === agent)) {
      if (ready) results.push(await diagnose(`model ${model ?? `of ${agent}`}`, () => examineModel(ready, model)));
    }
  }
  return results;
}

async function examineModel({ models, invocation, asker }: ReadyAgent, wanted: string | null): Promise<Found> {
  if (!models)
    return wanted === null
      ? "the agent's own default"
      : 'this agent cannot list its models; the first session will tell';
  const asked = wanted === null ? models : [resolveModel(wanted, models)];
  const resets =
    (await invocation.profile.quota?.spentUntil(
      asker(),
      asked.map(({ id }) => id),
    )) ?? [];
  const name = wanted === null ? "the agent's own default" : asked[0]?.label;
  const spent = asked.filter((_, index) => resets[index]).map(({ id }) => id);
  if (spent.length === 0) return `${name}; no quota is known to be spent`;
  const until = formatClock(Math.max(...resets.map(Number)), Date.now());
  return {
    warning: `${name}; the quota of ${spent.join(', ')} is spent until ${until}. A run waits for it, unless modelConfig.fallbackModels names another.`,
  };
}

/** The commands are looked up, not run: a test suite can take an hour. */
async function diagnoseChecks({ workspace, settings }: Project): Promise<Diagnosis[]> {
  const checks = new CheckDetector(workspace, settings).detect();
  const none = settings.build.enabled
    ? 'No build or test command was found. Name one in build.commands.'
    : 'build.enabled is off, so nothing is built or tested.';
  if (checks.length === 0) return [{ name: 'checks', status: 'warning', detail: none }];
  return Promise.all(
    checks.map(({ name, command, argv, folder }) =>
      diagnose(`check ${name}`, async () => {
        const program = argv?.[0] ?? /^(?:\w+=\S* +)*([\w./\\-]+)(?: |$)/.exec(command)?.[1];
        if (program === undefined || /^(cd|exit|export|set|source|\.|if|for|exec)$/.test(program)) return command;
        if (await which(/[\\/]/.test(program) ? resolve(workspace, folder, program) : program, { nothrow: true }))
          return command;
        throw new UserError(
          `"${command}" needs ${program}, which was not found. Install it, or name another command in build.commands.`,
        );
      }),
    ),
  );
}
