import { existsSync } from 'node:fs';
import { invocationOf } from '../adapters/agents/invocation.ts';
import { CheckDetector } from '../adapters/checks/detect.ts';
import { SecretKeeper } from '../adapters/secrets/keeper.ts';
import { checklistFile } from '../adapters/store/checklist-file.ts';
import { listFiles } from '../adapters/workspace/list-files.ts';
import { findResumable } from '../adapters/workspace/open-run.ts';
import { type Project, readChecklistOf } from '../adapters/workspace/project.ts';
import { runPaths } from '../adapters/workspace/run-paths.ts';
import { emptyState } from '../engine/log/state.ts';
import { type Preview, type PreviewInput, previewOf } from '../engine/run/preview.ts';
import { wantsPaths } from '../engine/task/prompts/task-prompt.ts';
import { isDue } from '../engine/verify/checks.ts';
import type { Flags } from './project.ts';

/** What a run would do. It only reads. */
export async function loadPreview(project: Project, flags: Flags): Promise<Preview> {
  const { settings } = project;
  const resumed = (await findResumable(project))?.state ?? emptyState();
  const paths = resumed.started && runPaths(project, resumed.started.runId, resumed.started.worktree);
  const { workspace, tasksFile } = paths && existsSync(paths.tasksFile) ? paths : project;
  const invocationFor: PreviewInput['agentCommand'] = ({ agent, model }, timeoutMs) => {
    const invocation = invocationOf(agent, settings, workspace);
    const call = { workspace, model, timeoutMs, sandbox: settings.terminal.sandbox };
    return [invocation.program, ...invocation.arguments(call, { tasksFile })];
  };
  return previewOf({
    resumed,
    settings,
    workspace,
    tasksFile,
    checklist: readChecklistOf(project, tasksFile),
    taskId: flags.task ?? null,
    allow: project.allow,
    notices: project.notices,
    checks: new CheckDetector(workspace, settings).detect().filter((check) => isDue(check, null)),
    companions: checklistFile(tasksFile).companions(),
    paths: wantsPaths(settings.promptTemplate) ? listFiles(workspace) : [],
    agentCommand: invocationFor,
    secrets: new SecretKeeper(workspace, settings),
  });
}
