import type { ChecklistItem } from '../../engine/checklist/model.ts';
import { needsOf } from '../../engine/checklist/needs.ts';
import { parseChecklist } from '../../engine/checklist/parse.ts';
import type { Project } from '../../engine/checklist/project.ts';
import { remainingTasks } from '../../engine/checklist/select.ts';
import { messageOf, notARepository, UserError } from '../../engine/errors.ts';
import { listSome, plural } from '../../engine/text/format.ts';
import { diagnoseChecks } from '../diagnostics/doctor-checks.ts';
import { diagnoseProcesses } from '../diagnostics/doctor-processes.ts';
import { git } from '../git/git.ts';
import { locateRepository } from '../git/locate.ts';
import { assertIdentity } from '../git/questions.ts';
import { spawnInPty } from '../process/spawn.ts';
import { openSandbox, trySandbox } from '../sandbox/open-sandbox.ts';
import { checklistFile } from '../store/checklist-file.ts';
import { type Diagnosis, diagnose, type Examined } from './diagnosis.ts';
import { diagnoseAgents } from './doctor-agents.ts';

/** An older git cannot be told to ignore the user's own settings, which snapshots must do. */
const MIN_GIT = { major: 2, minor: 32 };

/** Looks at all that a run needs. It changes nothing and spends no quota. */
export async function diagnoseProject(project: Project): Promise<Diagnosis[]> {
  let openTasks: ChecklistItem[] = [];
  const checklist = await diagnose('checklist', () => {
    const file = checklistFile(project.tasksFile);
    const parsed = parseChecklist(file.read(), file.path, project.settings.checklist);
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

async function examineGit({ workspace, settings }: Project): Promise<string> {
  const version = (await git(workspace, ['--version'])).text;
  const [major = 0, minor = 0] = version.match(/\d+/g)?.map(Number) ?? [];
  if (major < MIN_GIT.major || (major === MIN_GIT.major && minor < MIN_GIT.minor))
    throw new UserError(`${version} is too old. Install git ${MIN_GIT.major}.${MIN_GIT.minor} or later.`);
  const location = await locateRepository(workspace);
  if (settings.git.commit && !location) throw notARepository('git.commit');
  if (settings.git.commit && location) await assertIdentity(location.top);
  return `${version}; the workspace is ${location ? 'in a repository' : 'in no repository, which is fine'}`;
}

async function examineSandbox(project: Project): Promise<Examined> {
  const sandbox = await openSandbox(project);
  if (sandbox?.missingPaths.length) return { warning: `on, but there is no ${listSome(sandbox.missingPaths)}` };
  if (sandbox) return 'on, and it works here';
  try {
    trySandbox(project.workspace);
    return 'off; --sandbox would work here';
  } catch (error) {
    return `off; --sandbox would not work here. ${messageOf(error)}`;
  }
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
