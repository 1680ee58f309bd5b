import { resolve } from 'node:path';
import { parse as parseShell } from 'shell-quote';
import which from 'which';
import type { ChecklistItem } from '../../engine/checklist/model.ts';
import { needsOf } from '../../engine/checklist/needs.ts';
import { parseChecklist } from '../../engine/checklist/parse.ts';
import type { Project } from '../../engine/checklist/project.ts';
import { remainingTasks } from '../../engine/checklist/select.ts';
import { messageOf, UserError } from '../../engine/errors.ts';
import { allTargets } from '../../engine/session/targets.ts';
import { formatClock, listSome, plural } from '../../engine/text/format.ts';
import type { Check } from '../../engine/verify/checks.ts';
import { describeMissingProgram } from '../../engine/verify/not-checked.ts';
import { resolveModel } from '../agents/models.ts';
import { probeAgent, type ReadyAgent } from '../agents/probe.ts';
import type { SandboxChoice } from '../agents/self-test.ts';
import { chooseSandbox } from '../agents/self-test.ts';
import { CheckDetector } from '../checks/detect.ts';
import { lacksProgram } from '../checks/foresee.ts';
import { git } from '../git/git.ts';
import { locateRepository, prefixOfTrees, refusalOfRepository, whyNoRepository } from '../git/locate.ts';
import { assertIdentity } from '../git/questions.ts';
import { findSelf, OwnerFile } from '../process/owner-file.ts';
import { isWindows, platform } from '../process/platform.ts';
import { spawnInPty } from '../process/spawn.ts';
import { Supervisor } from '../process/supervisor.ts';
import type { Platform } from '../process/systems/system.ts';
import { checklistFile } from '../store/checklist-file.ts';

export interface Diagnosis {
  name: string;
  status: 'ok' | 'warning' | 'failed';
  /** For a failure: the cause and the remedy. */
  detail: string;
}

/** What an examination found, unless it threw: a description of something sound, or a warning. */
type Condition = string | { warning: string };

export async function diagnose(name: string, examine: () => Condition | Promise<Condition>): Promise<Diagnosis> {
  try {
    const finding = await examine();
    if (typeof finding === 'string') return { name, status: 'ok', detail: finding };
    return { name, status: 'warning', detail: finding.warning };
  } catch (error) {
    return { name, status: 'failed', detail: messageOf(error) };
  }
}

/** An older git cannot be told to ignore the user's own settings, which snapshots must do. */
const MIN_GIT = { major: 2, minor: 32 };

const NO_PLAN_YET = 'There is no plan yet. Have one written with --goal, or name yours with --tasks.';

/** Looks at all that a run needs. It changes nothing and spends no quota. */
export async function diagnoseProject(project: Project, mayLackPlan: boolean): Promise<Diagnosis[]> {
  let openTasks: ChecklistItem[] = [];
  const checklist = await diagnose('checklist', () => {
    const file = checklistFile(project.tasksFile);
    if (mayLackPlan && !file.exists()) return { warning: NO_PLAN_YET };
    const parsed = parseChecklist(file.read(), file.path, project.dialect);
    file.assertWritable();
    openTasks = remainingTasks(parsed, null);
    const warnings = [...parsed.warnings, ...needsOf(parsed).warnings];
    const counts = `${file.path}: ${plural(parsed.tasks.length, 'task')}, ${openTasks.length} to run.`;
    return warnings.length > 0 ? { warning: [counts, ...warnings].join(' ') } : counts;
  });
  const processes = await diagnoseProcesses();
  return [
    checklist,
    await diagnose('git', () => examineGit(project)),
    await diagnose('pty', () => examinePty(project)),
    await diagnose('sandbox', () => examineSandbox(project)),
    processes,
    // An agent is started only if it can be ended.
    ...(processes.status === 'ok' ? await diagnoseAgents(project, openTasks) : []),
    ...(await diagnoseChecks(project)),
  ];
}

async function examineGit({ workspace, settings }: Project): Promise<Condition> {
  const version = (await git(workspace, ['--version'])).text;
  const [major = 0, minor = 0] = version.match(/\d+/g)?.map(Number) ?? [];
  if (major < MIN_GIT.major || (major === MIN_GIT.major && minor < MIN_GIT.minor))
    throw new UserError(`${version} is too old. Install git ${MIN_GIT.major}.${MIN_GIT.minor} or later.`);
  const location = await locateRepository(workspace);
  if (settings.git.commit && !location) throw await whyNoRepository(workspace, 'git.commit');
  const refusal = location ? null : await refusalOfRepository(workspace);
  if (refusal !== null) return { warning: `${version}. ${refusal}` };
  if (settings.git.commit && location) await assertIdentity(location.top);
  return `${version}; the workspace is ${location ? 'in a repository' : 'in no repository, which is fine'}`;
}

const sandboxChoices = new WeakMap<Project, Promise<SandboxChoice>>();

/** As a run would make it. */
function sandboxOf(project: Project): Promise<SandboxChoice> {
  const choose = async (): Promise<SandboxChoice> => {
    const { workspace } = project;
    const site = { prefix: prefixOfTrees(await locateRepository(workspace)), worktree: null };
    return chooseSandbox(project, site, { workspace, supervisor: await newSupervisor(project) });
  };
  const choice = sandboxChoices.get(project) ?? choose();
  sandboxChoices.set(project, choice);
  return choice;
}

const newSupervisor = async ({ settings }: Project): Promise<Supervisor> =>
  new Supervisor(await OwnerFile.unsaved(), settings.timeout.sessionTeardownSeconds * 1000);

async function examineSandbox(project: Project): Promise<Condition> {
  const { sandbox, whyOff } = await sandboxOf(project);
  if (sandbox?.missingPaths.length) return { warning: `on, but there is no ${listSome(sandbox.missingPaths)}` };
  if (whyOff) return { warning: whyOff };
  return sandbox ? 'on, and it works here' : 'off, as the settings say';
}

async function examinePty({ workspace }: Project): Promise<string> {
  const argv = [process.execPath, '-e', 'process.exit(process.stdout.isTTY ? 0 : 3)'];
  try {
    const child = await spawnInPty({ argv, cwd: workspace, env: process.env }, { cols: 80, rows: 24 });
    const { exitCode } = await new Promise<{ exitCode: number }>((resolve) => child.onExit(resolve));
    if (exitCode !== 0) throw new Error(`a test program exited ${exitCode}`);
    return 'a pseudo-terminal opens';
  } catch (error) {
    throw new UserError(
      `No pseudo-terminal could be opened (${messageOf(error)}). Reinstall agy-runner, or use --one-shot.`,
    );
  }
}

const DEFAULT_MODEL = "the agent's own default";

/** Only the agents that the settings or `tasks` name are probed. */
export async function diagnoseAgents(project: Project, tasks: ChecklistItem[]): Promise<Diagnosis[]> {
  const { settings, workspace } = project;
  // A sandbox that does not work has a line of its own.
  const { sandbox = null, probed } = (await sandboxOf(project).catch(() => null)) ?? {};
  const supervisor = await newSupervisor(project);
  const targets = allTargets(tasks, settings);
  const results: Diagnosis[] = [];
  for (const agent of new Set(targets.map((target) => target.agent))) {
    const probing =
      probed?.get(agent) ?? probeAgent(agent, { settings, workspace, supervisor, sandbox, environment: process.env });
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

async function examineModel({ models, spentUntil }: ReadyAgent, wanted: string | null): Promise<Condition> {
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

const ASSIGNMENT = /^\w+=/;
const PLAIN_PATH = /^[\w ./\\:@+-]+$/;
const SHELL_WORDS = '. : case cd command eval exec exit export for if set source trap ulimit umask unset until while';

/** The commands are looked up, not run: a test suite can take an hour. */
async function diagnoseChecks({ workspace, settings }: Project): Promise<Diagnosis[]> {
  const detector = new CheckDetector(workspace, settings);
  const checks = detector.detect();
  const { unreadable, brokenManifests } = detector.gaps();
  const stopsStart = (detail: string): boolean => brokenManifests.some((problem) => detail.startsWith(problem));
  const unread = unreadable.map(
    (detail): Diagnosis => ({ name: 'checks', status: stopsStart(detail) ? 'failed' : 'warning', detail }),
  );
  if (checks.length > 0)
    return [...unread, ...(await Promise.all(checks.map((check) => diagnoseCheck(check, workspace))))];
  const detail = settings.build.enabled
    ? 'No build or test command was found. Name one with --test or in build.commands.'
    : 'build.enabled is off, so nothing is built or tested.';
  return [...unread, { name: 'checks', status: 'warning', detail }];
}

/** A linter that cannot run blocks nothing. */
async function diagnoseCheck(check: Check, workspace: string): Promise<Diagnosis> {
  const diagnosis = await diagnose(`check ${check.name}`, () => examineCheck(check, workspace));
  if (check.stage !== 'lint') return diagnosis;
  if (diagnosis.status !== 'ok') return { ...diagnosis, status: 'warning' };
  const isMissing = lacksProgram(check, resolve(workspace, check.folder));
  return isMissing ? { ...diagnosis, status: 'warning', detail: describeMissingProgram(check) } : diagnosis;
}

async function examineCheck({ command, argv, folder }: Check, workspace: string): Promise<string> {
  const program = argv?.[0] ?? programOf(command);
  if (program === null) return command;
  const isPath = /[\\/]/.test(program);
  if (await which(isPath ? resolve(workspace, folder, program) : program, { nothrow: true })) return command;
  throw new UserError(
    `"${command}" needs ${program}, which was not found. Install it, or name another command with --test or in build.commands.`,
  );
}

/** The program that a shell command starts with. Null if only the shell could tell. */
export function programOf(command: string): string | null {
  const words = shellWords(command);
  const first = words.findIndex((word) => word === null || !ASSIGNMENT.test(word));
  const program = words[first];
  if (!program || !PLAIN_PATH.test(program) || SHELL_WORDS.split(' ').includes(program)) return null;
  const setsPath = words.slice(0, first).some((word) => word?.startsWith('PATH='));
  return setsPath ? null : program;
}

/** Operators and globs come as null, and variables as they were written. */
function shellWords(command: string): (string | null)[] {
  try {
    // The parser takes a line break for a space, so only the first line is given to it.
    const [firstLine = ''] = command.trim().split('\n');
    const entries = parseShell(firstLine, (name) => `$${name}`, { escape: isWindows ? '^' : '\\' });
    return entries.map((entry) => (typeof entry === 'string' ? entry : null));
  } catch {
    return [];
  }
}

/** The lock and the end of each session both rest on a listing of the processes. */
export function diagnoseProcesses(system: Platform = platform): Promise<Diagnosis> {
  return diagnose('processes', async () => {
    await findSelf(system, 'all');
    return `${system.lister} lists the running processes`;
  });
}
