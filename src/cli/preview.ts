import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { invocationOf } from '../adapters/agents/invocation.ts';
import { CheckDetector } from '../adapters/checks/detect.ts';
import { ALWAYS_IGNORED } from '../adapters/git/ignore-rules.ts';
import { SecretKeeper } from '../adapters/secrets/keeper.ts';
import { checklistFile } from '../adapters/store/checklist-file.ts';
import { parseChecklist } from '../engine/checklist/parse.ts';
import { findBox, remainingTasks } from '../engine/checklist/select.ts';
import { wantsPaths } from '../engine/prompt/task-prompt.ts';
import { type Preview, previewOf } from '../engine/report/preview.ts';
import { isDue } from '../engine/run/check-runs.ts';
import { targetsFor } from '../engine/run/targets.ts';
import { findResumable, placeOf } from './place.ts';
import type { Flags, Project } from './project.ts';

/** What a run would do. It only reads. */
export async function loadPreview(project: Project, flags: Flags): Promise<Preview> {
  const { settings } = project;
  const resumed = (await findResumable(project))?.state;
  const place = resumed?.started ? placeOf(project, resumed.started.runId, resumed.started.worktree) : null;
  const { workspace, tasksFile } = place && existsSync(place.tasksFile) ? place : project;
  const file = checklistFile(tasksFile);
  const checklist = parseChecklist(file.read(), tasksFile, settings.checklist);
  const left = remainingTasks(checklist, flags.task === undefined ? null : findBox(checklist, flags.task));
  const next = left.find(({ key }) => key === resumed?.current?.key && resumed.current.state === 'open') ?? left[0];
  const checks = new CheckDetector(workspace, settings).detect().filter((check) => isDue(check, null));
  const [{ agent, model } = { agent: settings.terminal.agent, model: null }] = targetsFor(
    'implement',
    next ?? null,
    settings,
  );
  const invocation = invocationOf(agent, settings, workspace);
  const call = {
    workspace,
    model,
    sandbox: settings.terminal.sandbox,
    timeoutMs: (next?.options.timeoutMinutes ?? settings.timeout.taskTimeoutMinutes) * 60_000,
  };
  const noChecks = settings.build.enabled
    ? 'No build or test command was found. Name one with --test.'
    : 'Build validation is off: no build or tests will run.';
  const resuming = resumed?.current?.attempts.length
    ? [`Run ${place?.runId} would be resumed, and its prompt would also tell of the earlier attempts.`]
    : [];
  return previewOf({
    ...{ checklist, next, settings, workspace, tasksFile, checks },
    allow: project.allow,
    companions: file.companions(),
    paths: wantsPaths(settings.promptTemplate) ? filesIn(workspace, '') : [],
    agentCommand: [invocation.program, ...invocation.arguments(call, { tasksFile })],
    warnings: [...project.notices, ...resuming, ...(checks.length === 0 ? [noChecks] : [])],
    mask: new SecretKeeper(workspace, settings).mask,
  });
}

/** A run lists the files of its snapshot, but a preview may not write one. */
const filesIn = (root: string, inner: string): string[] =>
  readdirSync(join(root, inner), { withFileTypes: true })
    .filter(({ name }) => !['.git', '.antigravity', ...ALWAYS_IGNORED].includes(name))
    .flatMap((entry) => (entry.isDirectory() ? filesIn(root, `${inner}${entry.name}/`) : inner + entry.name));
