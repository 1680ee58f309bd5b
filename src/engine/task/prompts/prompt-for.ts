import { areRedTestsDue } from '../../checklist/permissions.ts';
import { patchFile, planFile } from '../../log/file-names.ts';
import { currentAttempt, taskOf } from '../../log/queries.ts';
import type { AttemptRecord } from '../../log/state.ts';
import type { Assignment, TaskServices } from '../assignment.ts';
import { loadBaseline } from '../baseline-files.ts';
import { isLastTask } from '../kinds.ts';
import { attemptUnderWay, maxAttempts, type TaskRole } from '../progress.ts';
import { planPrompt, planSection, reviewPrompt } from './phase-prompts.ts';
import { planContext } from './plan-context.ts';
import { PARTIAL_WORK, retryContext } from './retry-context.ts';
import { type Briefing, taskPrompt, wantsPaths } from './task-prompt.ts';

/** The prompt of a task's next session, with all that earlier ones have left for it. */
export async function promptFor(
  services: Pick<TaskServices, 'log' | 'files' | 'checklist' | 'settings'>,
  { item, policy, workspace }: Assignment,
  session: { role: TaskRole; attempt: number; tree: string },
): Promise<string> {
  const { log, files, checklist, settings } = services;
  const task = taskOf(log.state, item.key);
  const briefing: Briefing = {
    task: item,
    permissions: policy.permissions,
    settings,
    workspace: workspace.path,
    tasksFile: checklist.file.path,
    context: planContext(policy.task, checklist.read(), checklist.file, workspace.path),
    checks: settings.build.enabled ? loadBaseline(services, task.baseline).checks : [],
    expectedFailures: task.baseline.expectedFailures,
    areRedTestsDue:
      task.baseline.expectedFailures.length > 0 && areRedTestsDue(policy.permissions, isLastTask(services, item.key)),
    paths: wantsPaths(settings.promptTemplate) ? await workspace.snapshots.paths(session.tree) : [],
  };
  if (session.role === 'plan') return planPrompt(briefing);
  const plan = files.read(planFile(task));

  if (session.role === 'review') {
    const attempt = attemptUnderWay(task);
    return reviewPrompt({
      workspace: workspace.path,
      briefing,
      plan,
      patch: files.read(patchFile(attempt)) ?? '',
      flags: attempt.evidence?.flags ?? [],
      alreadyDone: alreadyDoneClaim(attempt),
    });
  }
  const lastFailed = task.attempts.findLast(({ failure }) => failure);
  return taskPrompt(briefing, [
    plan ? planSection(plan) : '',
    lastFailed ? retryContext(lastFailed, session.attempt, maxAttempts(settings)) : '',
    wasInterrupted(currentAttempt(task)) ? PARTIAL_WORK : '',
  ]);
}

function alreadyDoneClaim({ sessions, inspected }: AttemptRecord): string | null {
  const end = sessions.findLast(({ role }) => role === 'implement')?.end;
  if (!inspected?.unchanged || end?.kind !== 'replied') return null;
  return end.answer.kind === 'alreadyDone' ? end.answer.text : null;
}

const wasInterrupted = (attempt: AttemptRecord | undefined): boolean =>
  attempt !== undefined && !attempt.failure && attempt.sessions.some(({ role }) => role === 'implement');
