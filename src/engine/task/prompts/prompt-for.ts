import { areExpectedFailuresDue } from '../../checklist/permissions.ts';
import { describeFiles, type Evidence, type Failure } from '../../log/evidence.ts';
import { approachFile } from '../../log/file-names.ts';
import type { HaltKind } from '../../log/halt.ts';
import {
  attemptUnderWay,
  isWork,
  noteWithDoubts,
  proofOf,
  redFromBefore,
  sessionsOf,
  taskOf,
  unseenMoves,
} from '../../log/queries.ts';
import { isUnclearReview } from '../../log/stage.ts';
import type { AttemptRecord, SessionRecord, TaskRecord } from '../../log/state.ts';
import { NO_TEST } from '../../session/markers.ts';
import { fenced, joined } from '../../text/clean.ts';
import { listSome, sum } from '../../text/format.ts';
import { type Change, evidenceOfChanges } from '../../verify/changes.ts';
import { bindingChecks } from '../../verify/checks.ts';
import type { BaseFiles } from '../../verify/ports.ts';
import { findFacts } from '../../verify/proof/facts.ts';
import { isPrivate } from '../../verify/protected.ts';
import type { Assignment } from '../assignment.ts';
import { loadBaseline } from '../baseline-files.ts';
import { maxAttempts } from '../failures.ts';
import { isLastTask } from '../kinds.ts';
import { readPassedWork } from '../passed-work.ts';
import type { TaskPorts } from '../ports.ts';
import { documentIn } from '../side-lane.ts';
import { changesOfTask, withoutCheckOutput } from '../task-changes.ts';
import { approachPrompt, approachSection } from './approach-prompt.ts';
import { personSection } from './from-person.ts';
import { notesSection, shortened } from './notes.ts';
import { planContext } from './plan-context.ts';
import { changesForReview } from './review-changes.ts';
import { reviewPrompt } from './review-prompt.ts';
import { type Briefing, taskPrompt, wantsPaths } from './task-prompt.ts';

/** The role `plan` is the session that works out an approach. */
export type TaskRole = 'plan' | 'implement' | 'resolve' | 'review';

const MAX_EARLIER_REVIEWS = 3;

/** The prompt of a task's next session, with all that earlier ones have left for it. */
export async function promptFor(
  ports: Pick<TaskPorts, 'log' | 'files' | 'settings' | 'checklist' | 'rules' | 'repository' | 'syntax'>,
  assignment: Assignment,
  { role, attempt, tree }: { role: TaskRole; attempt: number; tree: string },
): Promise<string> {
  const { log, files, settings } = ports;
  const { item, workspace } = assignment;
  const task = taskOf(log.state, item.key);
  const briefing = await briefingFor(
    ports,
    assignment,
    tree,
    isWork({ role }) ? (file) => file : workspace.readingCopy.pathOf,
  );
  if (role === 'plan') return approachPrompt(briefing);
  const approach = files.read(approachFile(task));
  const hasBegun = sessionsOf(task).some(isWork);
  const changes: Change[] = hasBegun ? await changesOfTask(ports, workspace.snapshots, task, tree) : [];

  if (isWork({ role })) {
    const history = historyOf(task, {
      attempt,
      maxAttempts: maxAttempts(settings),
      changes: evidenceOfChanges(changes),
    });
    return taskPrompt(briefing, [approach ? approachSection(approach) : '', ...history]);
  }
  const underWay = attemptUnderWay(task);
  // Only git's own merge shows both sides of a conflict.
  const from = task.update?.start ?? task.baseline.tree;
  const reviewed = task.update ? withoutCheckOutput(await workspace.snapshots.changes(from, tree), log.state) : changes;
  const shown = reviewed.filter(({ path }) => !isPrivate(path));
  const { source, edits, passed } = await readPassedWork(ports, workspace.snapshots, task);
  const search: BaseFiles['search'] = (texts) => workspace.snapshots.search(passed.tree, texts);
  return reviewPrompt({
    workspace: briefing.workspace,
    briefing,
    approach,
    changes: await changesForReview(workspace.snapshots, { from, to: tree }, shown),
    proof: proofOf(task),
    flags: passed.evidence.flags,
    facts: await findFacts(source, edits, { syntax: ports.syntax, search }),
    suspicion: passed.evidence.suspicion?.message ?? null,
    note: noteWithDoubts(task),
    earlierFindings: findingsOf(task).slice(-MAX_EARLIER_REVIEWS),
    unclearEnding: unclearEndingOf(underWay.sessions.at(-1)),
    alreadyDone: alreadyDoneClaim(underWay),
  });
}

async function briefingFor(
  ports: Pick<TaskPorts, 'log' | 'files' | 'settings' | 'checklist' | 'rules' | 'repository'>,
  { item, policy, workspace }: Assignment,
  tree: string,
  /** Where the session has a file of the workspace. */
  pathOf: (file: string) => string,
): Promise<Briefing> {
  const { log, checklist, settings, rules, repository } = ports;
  const { baseline, update } = taskOf(log.state, item.key);
  const { expectedFailures } = baseline;
  const current = checklist.read();
  return {
    task: item,
    isUpdate: update !== null,
    wantsReplies: log.state.additions.some(({ key, from }) => key === item.key && Boolean(from?.comments.length)),
    permissions: policy.permissions,
    settings,
    workspace: pathOf(workspace.path),
    tasksFile: pathOf(workspace.side?.checklistPath ?? checklist.file.path),
    context: planContext(policy.task, current, checklist.file, {
      workspace: workspace.path,
      pathOf: (file) => pathOf(documentIn(workspace, checklist, file)),
      hasLanes: settings.jobs > 1,
    }),
    checks: settings.build.enabled ? bindingChecks(loadBaseline(ports, baseline)) : [],
    hasTestNames: sum(Object.values(baseline.tests)) > 0,
    redTests: redFromBefore(baseline),
    planDocuments: rules.planDocuments,
    expectedFailures,
    areExpectedFailuresDue:
      expectedFailures.length > 0 && areExpectedFailuresDue(policy.permissions, isLastTask(ports, item.key)),
    notes: notesSection(log.state, current, current.byKey.get(item.key) ?? item),
    fromPerson: personSection(log.state, item),
    paths: wantsPaths(settings.promptTemplate) ? await workspace.snapshots.paths(tree) : [],
    recentSubjects: update ? null : ((await repository?.recentSubjects()) ?? null),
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
  const end = sessions.findLast(isWork)?.end;
  if (!submission?.unchanged || end?.kind !== 'replied') return null;
  return end.answer.kind === 'alreadyDone' ? end.answer.text : null;
}

const ADVICE: Partial<Record<HaltKind, string>> = {
  SessionFailure: 'The session broke off. Work in small steps, keep command output short, and open no dialog.',
  Timeout:
    'Time ran out. Make the smallest change that completes the task, and run nothing that does not end by itself.',
  MarkerMissing:
    'If the work is complete, say so with the marker on a line of its own. A question needs its marker too.',
  AgentReportedFailure: 'Look for another way, in smaller steps. If the obstacle is real, report it again.',
  Incomplete: 'Its work is still in place. Do what is left.',
  Unproven:
    'The work has passed the checks, so keep it. Add or sharpen a test that asserts what the change does, and that fails ' +
    `without it. If no test can show this change, write a line "${NO_TEST}: <reason>" and end as for a finished task.`,
  NoChanges: 'Nothing in the project changed. Find the files that the task concerns and edit them there.',
  NoMeaningfulChanges: 'Comments, layout and documents are not enough for this task. Change the code itself.',
  RiskGate: 'Take back what the gate names and do the task without it. Read secrets from the environment.',
  BuildFailed: 'Mend the errors in the output above, then run the build yourself.',
  TestsFailed: 'Mend the code so that these tests pass, then run them yourself.',
  TestsTampered: 'Put the tests and their set-up back as they were, and mend the code so that they pass.',
  ReadOnlyViolation:
    'A session that was only to read changed files, and that was undone. Check that the work is complete.',
  ReviewRejected: "Deal with each of the reviewer's findings.",
  MergeConflict:
    'Make the change again, on top of what is now in those files. If one is a lock file, have the package manager write it.',
  CommitFailed: 'A git hook refused the commit. Mend what it reports; leave the hook as it is.',
};

const FORMATTER =
  /\b(?:prettier|biome|dprint|black|isort|gofmt|rustfmt|clang-format|(?:ruff|dotnet) format|cargo fmt)\b|code style issues|would reformat/i;
const MAX_NOTE_BYTES = 2000;

/** What an implementing session is told of the task's earlier ones. `changes` are those that are in place now. */
function historyOf(
  task: TaskRecord,
  { attempt, maxAttempts, changes }: { attempt: number; maxAttempts: number; changes: Evidence },
): string[] {
  const earlier = sessionsOf(task).filter(isWork);
  const lastFailed = task.attempts.findLast(({ failure }) => failure);
  const lastEnd = earlier.at(-1)?.end;
  const hasAsked = lastEnd?.kind === 'replied' && lastEnd.answer.kind === 'question';
  const failure =
    lastFailed && failureSection(lastFailed, { attempt, maxAttempts, hasAsked, isUpdate: task.update !== null });
  if (earlier.length === 0) return failure ? [failure] : [];

  const note = noteWithDoubts(task);
  const moves = unseenMoves(task);
  const lost = [...new Set(moves.flatMap(({ conflicts }) => conflicts))];
  const work = [
    '## Work already begun',
    !failure && !hasAsked && 'An earlier session on this task was interrupted.',
    changes.fileCount > 0
      ? `Changed so far, and still in place: ${describeFiles(changes, 20)}. Look at what is there and carry on from it.`
      : 'No file has changed so far.',
    moves.some(({ by }) => by === 'rebase') &&
      'Other tasks were finished meanwhile, and the project now holds their work too. Keep it, and fit this task to it.',
    lost.length > 0 &&
      `Other tasks have since changed the same lines of ${listSome(lost, 20)}, so this task's changes there are gone. Make them again.`,
    note &&
      `The last session left this note. Yours replaces it, so repeat what still holds:\n\n${fenced(shortened(note, MAX_NOTE_BYTES))}`,
  ];
  return [failure || '', joined(work)];
}

function failureSection(
  { failure, evidence, wasRebased, sessions }: AttemptRecord,
  {
    attempt,
    maxAttempts,
    hasAsked,
    isUpdate,
  }: { attempt: number; maxAttempts: number; hasAsked: boolean; isUpdate: boolean },
): string {
  if (!failure) return '';
  if (sessions.length === 0)
    return joined([
      `## What stands in the way\n\n${failure.kind}: ${failure.message}`,
      failure.output?.trim() && fenced(failure.output),
    ]);
  if (failure.kind === 'Incomplete' || failure.kind === 'Unproven')
    return `## The task is not finished yet\n\n${failure.kind}: ${failure.message}\n\n${adviceOn(failure)}`;
  const failed = (evidence?.findings ?? []).filter(({ result }) => result === 'failed');
  // After `--retry-failed` or an answer, somebody has looked at the failure and may have removed its cause.
  const wasSeenByPerson = (attempt === 1 && !failure.isFree) || hasAsked;
  const isCauseOutside =
    wasSeenByPerson && (failure.kind === 'AgentReportedFailure' || failure.kind === 'MarkerMissing');
  const outputTitle =
    failure.kind === 'MergeConflict'
      ? "This task's own earlier changes there, which have been taken out"
      : 'The end of the output';
  return joined([
    wasSeenByPerson
      ? '## An earlier attempt failed\n\nA person has looked at it since, so what stood in the way may be gone.'
      : `## The previous attempt failed\n\n${failure.isFree ? 'It did not count. ' : ''}This is attempt ${attempt} of ${maxAttempts}. Do not repeat what went wrong.`,
    `Failure: ${failure.kind}: ${failure.message}`,
    failed.length > 0 && `Failed checks: ${failed.map(({ name }) => name).join(', ')}`,
    wasRebased &&
      'It was checked together with the work of tasks that ran beside it, so the cause may lie between the two.',
    failure.output?.trim() && `${outputTitle}:\n\n${fenced(failure.output)}`,
    !isCauseOutside && !(isUpdate && failure.kind === 'MergeConflict') && adviceOn(failure),
  ]);
}

function adviceOn({ kind, message, output = '' }: Failure): string {
  const namesNoTest = kind === 'TestsFailed' && !/\btests? .*failing\b/.test(message);
  if ((namesNoTest || kind === 'BuildFailed') && FORMATTER.test(output)) {
    return 'The command also runs a formatter. If that is what the output is about, run the formatter on the files that you changed.';
  }
  if (namesNoTest)
    return 'No failing test is named, so another part of the command may have failed. Mend what the output reports, then run the command yourself.';
  return ADVICE[kind] ?? 'Try another way.';
}
