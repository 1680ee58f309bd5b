import { commandToShow } from '../adapters/agents/invocation.ts';
import { foreseeChecks } from '../adapters/checks/foresee.ts';
import { CommitTarget, recentSubjectsIn } from '../adapters/git/commit/target.ts';
import { locateRepository } from '../adapters/git/locate.ts';
import { SecretKeeper } from '../adapters/secrets/keeper.ts';
import { checklistFile } from '../adapters/store/checklist-file.ts';
import { readChecklistOf } from '../adapters/store/project.ts';
import { listFiles } from '../adapters/workspace/folder-contents.ts';
import type { Project } from '../engine/checklist/project.ts';
import { objectionTo } from '../engine/goal/approval.ts';
import { documentsOfGeneratedPlan } from '../engine/goal/generated-plan.ts';
import { withChecklistOf } from '../engine/land/run-paths.ts';
import { resumeOptions } from '../engine/manage/kept-options.ts';
import { findNextLaunch } from '../engine/manage/open.ts';
import { type Preview, previewOf } from '../engine/run/preview.ts';
import { wantsPaths } from '../engine/task/prompts/task-prompt.ts';
import { adapters } from './adapters.ts';
import type { Flags } from './project.ts';

/** What a run would do. It only reads. */
export async function loadPreview(project: Project, flags: Flags): Promise<Preview> {
  const { settings } = project;
  const { resumed, workspace, tasksFile } = await findNextLaunch(adapters, project);
  resumeOptions(project, flags, resumed);
  const commits = settings.git.commit || Boolean(resumed.started?.worktree);
  const objection = objectionTo(adapters, project);
  return previewOf({
    resumed,
    settings,
    workspace,
    tasksFile,
    checklist: readChecklistOf(withChecklistOf(project, resumed), tasksFile),
    taskId: flags.task ?? null,
    allow: project.allow,
    notices: [...project.notices, ...(objection === null ? [] : [`The run would not start. ${objection}`])],
    planDocuments: documentsOfGeneratedPlan(adapters.plans, project),
    ...foreseeChecks(workspace, settings),
    file: checklistFile(tasksFile),
    paths: wantsPaths(settings.promptTemplate) ? listFiles(workspace) : [],
    recentSubjects: commits ? await recentSubjectsOf(workspace) : null,
    agentCommand: (target, timeoutMs) => commandToShow(target, { settings, workspace, tasksFile, timeoutMs }),
    secrets: new SecretKeeper(workspace, settings),
  });
}

async function recentSubjectsOf(workspace: string): Promise<string[]> {
  const location = await locateRepository(workspace);
  return location ? recentSubjectsIn(new CommitTarget(location)) : [];
}
