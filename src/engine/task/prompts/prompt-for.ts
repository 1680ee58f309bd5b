import { areExpectedFailuresDue } from '../../checklist/permissions.ts';
import { planFile } from '../../log/file-names.ts';
import { noteOf, sessionsOf, taskOf } from '../../log/queries.ts';
import type { AttemptRecord, SessionRecord, TaskRecord } from '../../log/state.ts';
import { type Change, evidenceOfChanges } from '../../verify/changes.ts';
import { isPrivate } from '../../verify/protected.ts';
import { isUnclearReview } from '../../verify/review.ts';
import type { Assignment, TaskServices } from '../assignment.ts';
import { loadBaseline } from '../baseline-files.ts';
import { isLastTask } from '../kinds.ts';
import { attemptUnderWay, maxAttempts, type TaskRole } from '../progress.ts';
import { changesOfTask } from '../task-changes.ts';
import { personSection } from './from-person.ts';
import { notesSection } from './notes.ts';
import { planPrompt, planSection, reviewPrompt } from './phase-prompts.ts';
import { planContext } from './plan-context.ts';
import { historyOf } from './retry-context.ts';
import { changesForReview } from './review-changes.ts';
import { type Briefing, taskPrompt, wantsPaths } from './task-prompt.ts';

const MAX_EARLIER_REVIEWS = 3;

/** The prompt of a task's next session, with all that earlier ones have left for it. */
export async function promptFor(
  services: TaskServices,
  assignment: Assignment,
  { role, attempt, tree }: { role: TaskRole; attempt: number; tree: string },
): Promise<string> {
  const { log, files, settings } = services;
  const { item, workspace } = assignment;
  const task = taskOf(log.state, item.key);
  const briefing = await briefingFor(services, assignment, tree);
  if (role === 'plan') return planPrompt(briefing);
  const plan = files.read(planFile(task));
  const hasBegun = sessionsOf(task).some((session) => session.role === 'implement');
  const changes: Change[] = hasBegun ? await changesOfTask(services, workspace.snapshots, task, tree) : [];

  if (role === 'implement') {
    const history = historyOf(task, {
      attempt,
      maxAttempts: maxAttempts(settings),
      changes: evidenceOfChanges(changes),
    });
    return taskPrompt(briefing, [plan ? planSection(plan) : '', ...history]);
  }
  const underWay = attemptUnderWay(task);
  const shown = changes.filter(({ path }) => !isPrivate(path));
  return reviewPrompt({
    workspace: workspace.path,
    briefing,
    plan,
    changes: await changesForReview(workspace.snapshots, { from: task.baseline.tree, to: tree }, shown),
    results: underWay.evidence,
    flags: underWay.evidence?.flags ?? [],
    note: noteOf(task),
    earlierFindings: findingsOf(task).slice(-MAX_EARLIER_REVIEWS),
    unclearEnding: unclearEndingOf(underWay.sessions.at(-1)),
    alreadyDone: alreadyDoneClaim(underWay),
  });
}

async function briefingFor(
  services: TaskServices,
  { item, policy, workspace }: Assignment,
  tree: string,
): Promise<Briefing> {
  const { log, checklist, settings, branch } = services;
  const { baseline } = taskOf(log.state, item.key);
  const { expectedFailures } = baseline;
  const current = checklist.read();
  return {
    task: item,
    permissions: policy.permissions,
    settings,
    workspace: workspace.path,
    tasksFile: workspace.side?.checklistPath ?? checklist.file.path,
    context: planContext(policy.task, current, checklist.file, workspace.path),
    checks: settings.build.enabled ? loadBaseline(services, baseline).checks : [],
    planDocuments: services.planDocuments,
    expectedFailures,
    areExpectedFailuresDue:
      expectedFailures.length > 0 && areExpectedFailuresDue(policy.permissions, isLastTask(services, item.key)),
    notes: notesSection(log.state, current, current.byKey.get(item.key) ?? item),
    fromPerson: personSection(log.state, item),
    paths: wantsPaths(settings.promptTemplate) ? await workspace.snapshots.paths(tree) : [],
    recentSubjects: (await branch?.recentSubjects()) ?? null,
  };
}

const findingsOf = (task: TaskRecord): string[] =>
  sessionsOf(task).flatMap(({ end }) =>
    end?.kind === 'replied' && end.answer.kind === 'rejected' ? end.answer.text : [],
  );

function unclearEndingOf(session: SessionRecord | undefined): string | null {
  if (!session?.end || !isUnclearReview(session)) return null;
  return session.end.kind === 'replied' ? session.end.answer.text : session.end.message;
}

function alreadyDoneClaim({ sessions, inspected }: AttemptRecord): string | null {
  const end = sessions.findLast(({ role }) => role === 'implement')?.end;
  if (!inspected?.unchanged || end?.kind !== 'replied') return null;
  return end.answer.kind === 'alreadyDone' ? end.answer.text : null;
}
