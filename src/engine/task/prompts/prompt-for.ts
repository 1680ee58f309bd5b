import { areExpectedFailuresDue } from '../../checklist/permissions.ts';
import { approachFile } from '../../log/file-names.ts';
import { attemptUnderWay, noteOf, sessionsOf, taskOf } from '../../log/queries.ts';
import { isUnclearReview } from '../../log/stage.ts';
import type { AttemptRecord, SessionRecord, TaskRecord } from '../../log/state.ts';
import { type Change, evidenceOfChanges } from '../../verify/changes.ts';
import { isPrivate } from '../../verify/protected.ts';
import type { Assignment } from '../assignment.ts';
import { loadBaseline } from '../baseline-files.ts';
import { maxAttempts } from '../failures.ts';
import { isLastTask } from '../kinds.ts';
import type { TaskPorts } from '../ports.ts';
import { changesOfTask } from '../task-changes.ts';
import { personSection } from './from-person.ts';
import { notesSection } from './notes.ts';
import { approachPrompt, approachSection, reviewPrompt } from './phase-prompts.ts';
import { planContext } from './plan-context.ts';
import { historyOf } from './retry-context.ts';
import { changesForReview } from './review-changes.ts';
import { type Briefing, taskPrompt, wantsPaths } from './task-prompt.ts';

/** The role `plan` is the session that works out an approach. */
export type TaskRole = 'plan' | 'implement' | 'review';

const MAX_EARLIER_REVIEWS = 3;

/** The prompt of a task's next session, with all that earlier ones have left for it. */
export async function promptFor(
  ports: Pick<TaskPorts, 'log' | 'files' | 'settings' | 'checklist' | 'rules' | 'repository'>,
  assignment: Assignment,
  { role, attempt, tree }: { role: TaskRole; attempt: number; tree: string },
): Promise<string> {
  const { log, files, settings } = ports;
  const { item, workspace } = assignment;
  const task = taskOf(log.state, item.key);
  const briefing = await briefingFor(ports, assignment, tree);
  if (role === 'plan') return approachPrompt(briefing);
  const approach = files.read(approachFile(task));
  const hasBegun = sessionsOf(task).some((session) => session.role === 'implement');
  const changes: Change[] = hasBegun ? await changesOfTask(ports, workspace.snapshots, task, tree) : [];

  if (role === 'implement') {
    const history = historyOf(task, {
      attempt,
      maxAttempts: maxAttempts(settings),
      changes: evidenceOfChanges(changes),
    });
    return taskPrompt(briefing, [approach ? approachSection(approach) : '', ...history]);
  }
  const underWay = attemptUnderWay(task);
  const shown = changes.filter(({ path }) => !isPrivate(path));
  return reviewPrompt({
    workspace: workspace.path,
    briefing,
    approach,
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
  ports: Pick<TaskPorts, 'log' | 'files' | 'settings' | 'checklist' | 'rules' | 'repository'>,
  { item, policy, workspace }: Assignment,
  tree: string,
): Promise<Briefing> {
  const { log, checklist, settings, rules, repository } = ports;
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
    checks: settings.build.enabled ? loadBaseline(ports, baseline).checks : [],
    planDocuments: rules.planDocuments,
    expectedFailures,
    areExpectedFailuresDue:
      expectedFailures.length > 0 && areExpectedFailuresDue(policy.permissions, isLastTask(ports, item.key)),
    notes: notesSection(log.state, current, current.byKey.get(item.key) ?? item),
    fromPerson: personSection(log.state, item),
    paths: wantsPaths(settings.promptTemplate) ? await workspace.snapshots.paths(tree) : [],
    recentSubjects: (await repository?.recentSubjects()) ?? null,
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

function alreadyDoneClaim({ sessions, submission }: AttemptRecord): string | null {
  const end = sessions.findLast(({ role }) => role === 'implement')?.end;
  if (!submission?.unchanged || end?.kind !== 'replied') return null;
  return end.answer.kind === 'alreadyDone' ? end.answer.text : null;
}
