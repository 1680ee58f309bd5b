import type { ChecklistItem } from '../../engine/checklist/model.ts';
import { needsOf } from '../../engine/checklist/needs.ts';
import { parseChecklist } from '../../engine/checklist/parse.ts';
import { remainingTasks } from '../../engine/checklist/select.ts';
import { messageOf, UserError } from '../../engine/errors.ts';
import { plural } from '../../engine/text/format.ts';
import { locateRepository, notARepository } from '../git/locate.ts';
import { git } from '../git/plumbing.ts';
import { assertIdentity } from '../git/status.ts';
import { spawnInPty } from '../process/spawn.ts';
import { checklistFile } from '../store/checklist-file.ts';
import type { Project } from '../workspace/project.ts';
import { type Diagnosis, diagnose } from './diagnosis.ts';
import { diagnoseAgents } from './doctor-agents.ts';
import { diagnoseChecks } from './doctor-checks.ts';
import { diagnoseProcesses } from './doctor-processes.ts';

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
    processes,
    // An agent is started only if it can be ended.
    ...(processes.status === 'ok' ? await diagnoseAgents(project, openTasks) : []),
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
