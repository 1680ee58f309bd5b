import { commandToShow } from '../adapters/agents/invocation.ts';
import { CheckDetector } from '../adapters/checks/detect.ts';
import { SecretKeeper } from '../adapters/secrets/keeper.ts';
import { checklistFile } from '../adapters/store/checklist-file.ts';
import { listFiles } from '../adapters/workspace/list-files.ts';
import { findNextLaunch } from '../adapters/workspace/next-launch.ts';
import { type Project, readChecklistOf } from '../adapters/workspace/project.ts';
import { withChecklistOf } from '../adapters/workspace/run-paths.ts';
import { type Preview, previewOf } from '../engine/run/preview.ts';
import { wantsPaths } from '../engine/task/prompts/task-prompt.ts';
import { isDue } from '../engine/verify/checks.ts';
import type { Flags } from './project.ts';

/** What a run would do. It only reads. */
export async function loadPreview(project: Project, flags: Flags): Promise<Preview> {
  const { settings } = project;
  const { resumed, workspace, tasksFile } = await findNextLaunch(project);
  return previewOf({
    resumed,
    settings,
    workspace,
    tasksFile,
    checklist: readChecklistOf(withChecklistOf(project, resumed), tasksFile),
    taskId: flags.task ?? null,
    allow: project.allow,
    notices: project.notices,
    checks: new CheckDetector(workspace, settings).detect().filter((check) => isDue(check, null)),
    file: checklistFile(tasksFile),
    paths: wantsPaths(settings.promptTemplate) ? listFiles(workspace) : [],
    agentCommand: (target, timeoutMs) => commandToShow(target, { settings, workspace, tasksFile, timeoutMs }),
    secrets: new SecretKeeper(workspace, settings),
  });
}
