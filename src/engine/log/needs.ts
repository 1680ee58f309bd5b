// What a run needs from the person, the most pressing first. The report and the summary both open with it.

import { listSome } from '../text/format.ts';
import { describeRejection } from './commands.ts';
import type { ListedTask } from './events.ts';
import type { Flag } from './evidence.ts';
import { answerCommand } from './halt.ts';
import { type Asked, allRecords, doubtsOf, idOf, isFinished, openQuestions, unfinishedTasks } from './queries.ts';
import { isApproved } from './stage.ts';
import type { RunState, TaskRecord } from './state.ts';

const MAX_RED_TESTS_NAMED = 10;

/** The more that a flag takes from a tick, the higher. */
const WEIGHT_OF_FLAG: Record<string, number> = {
  operatorAccepted: 10,
  secrets: 10,
  userFiles: 10,
  stub: 9,
  unproven: 6,
  forbiddenPath: 9,
  removedTests: 9,
  droppedSide: 9,
  weakenedChecks: 9,
  skippedTests: 8,
  stillRed: 8,
  noChecks: 7,
  namedFileMissing: 7,
  movedRefs: 9,
  ignoredFiles: 7,
  outsideLink: 7,
  alreadyDone: 6,
  newDependency: 4,
  flakyTest: 4,
  exitCodeOnly: 3,
  changedTests: 3,
  largeDiff: 2,
  lockfile: 2,
  outsideChanges: 2,
  inferredPermission: 1,
  stampedFiles: 1,
};
const WEIGHT_OF_OTHER_FLAGS = 5;
/** A review is asked about just these. */
const SETTLED_BY_REVIEW = ['changedTests', 'removedTests', 'inferredPermission', 'stub'];

export interface Needs {
  questions: (Asked & { command: string })[];
  /** Redos and undos that were taken in, and then proved impossible. */
  refusals: RunState['refusedReopenings'];
  signOffs: ListedTask[];
  failures: { task: ListedTask; record: TaskRecord | undefined }[];
  /** The tests that were left red on purpose, or that a change by hand broke, in one sentence. */
  stillRed: string | null;
  doubts: { task: TaskRecord; text: string }[];
  /** Those that no session got. */
  hints: RunState['hints'];
  /** A flag that several tasks share is given once. */
  flags: (Flag & { tasks: TaskRecord[] })[];
}

export function needsOfRun(state: RunState): Needs {
  const { listing, tasks } = state;
  return {
    questions: openQuestions(state).map((asked) => ({ ...asked, command: answerCommand(asked.task?.id ?? null) })),
    refusals: state.refusedReopenings,
    signOffs: listing.filter((task) => task.manual && !task.optional && !isFinished(task)),
    failures: listing
      .filter(({ status }) => status === 'failed')
      .map((task) => ({ task, record: tasks.get(task.key) })),
    stillRed: describeStillRed(state),
    doubts: tickedRecords(state).flatMap((task) => doubtsOf(task).map((text) => ({ task, text }))),
    hints: state.hints.filter(({ isNew }) => isNew),
    flags: flagsByWeight(state),
  };
}

/** One need, as `status --json` gives it. `task` is an id. */
export interface Need {
  kind: string;
  task: string | null;
  message: string;
}

export function listNeeds(state: RunState): Need[] {
  const { questions, refusals, signOffs, failures, stillRed, doubts, hints, flags } = needsOfRun(state);
  const ids = new Map(state.listing.map((task) => [task.key, idOf(task)]));
  const need = (kind: string, key: string | null | undefined, message: string): Need => ({
    kind,
    task: key ? (ids.get(key) ?? state.tasks.get(key)?.id ?? null) : null,
    message,
  });
  return [
    ...questions.map(({ task, question }) => need('question', task?.key, question)),
    ...refusals.map((each) =>
      need('refused', 'task' in each.command ? each.command.task : null, describeRejection(each)),
    ),
    ...signOffs.map(({ key, text }) => need('signOff', key, text)),
    ...failures.map(({ task, record }) => need('failed', task.key, record?.halt?.reason ?? 'it is marked as failed')),
    ...(stillRed === null ? [] : [need('stillRed', null, stillRed)]),
    ...doubts.map(({ task, text }) => need('doubt', task.key, text)),
    ...hints.map(({ task, text }) => need('hint', task, text)),
    ...flags.flatMap(({ kind, message, tasks }) => tasks.map(({ key }) => need(kind, key, message))),
  ];
}

export type RunVerdict = 'not-ready' | 'read-first' | 'ready';

/** A sign-off is of finished work, so it does not keep that from being ready. */
export const tasksNotDone = ({ listing }: RunState): ListedTask[] =>
  listing.filter((task) => !task.optional && task.manual !== 'later' && !isFinished(task));

export function verdictOfRun(state: RunState): RunVerdict {
  const { started, ended, audits, baseline, listing } = state;
  const isRejected = audits.verdicts.at(-1)?.approved === false;
  const hasNoWork = Boolean(started?.goal) || listing.length === 0;
  // Until a run has ended, its audit may be to come, and a ticked task may yet be refused its commit.
  const isUnfinished = tasksNotDone(state).length > 0 || !ended || unfinishedTasks(state).length > 0;
  if (
    hasNoWork ||
    failsOnBase(state) ||
    isUnfinished ||
    isRejected ||
    baseline?.expectedFailures.length ||
    isHaltedOnWork(state)
  )
    return 'not-ready';
  return listNeeds(state).length > 0 ? 'read-first' : 'ready';
}

export const failsOnBase = ({ base, merged }: RunState): boolean =>
  !merged && base !== null && (base.conflicts.length > 0 || base.failure !== null);

const isHaltedOnWork = ({ ended }: RunState): boolean => Boolean(ended?.halt) && ended?.halt?.kind !== 'ManualTask';

function describeStillRed(state: RunState): string | null {
  const { baseline, firstBaseline } = state;
  if (!baseline) return null;
  // What an update brings in red is the base branch's.
  const before = [firstBaseline ?? baseline, ...allRecords(state).flatMap(({ update }) => update?.baseline ?? [])];
  const wereRed = before.flatMap(({ red }) => red);
  // The lists hold only the first names, so a long one cannot tell what is new.
  const isComparable = before.every(({ red, tests }) => red.length >= tests.failed);
  const broken = isComparable ? baseline.red.filter((id) => !wereRed.includes(id)) : [];
  const names = [...new Set([...broken, ...baseline.expectedFailures])];
  return names.length > 0 ? `Turned red in this run, and still red: ${listSome(names, MAX_RED_TESTS_NAMED)}` : null;
}

const tickedRecords = (state: RunState): TaskRecord[] =>
  allRecords(state).filter((each) => each.state === 'done' || each.state === 'verified');

/** Those that stay on their task, and are no need. */
export const settledFlagsOf = (task: TaskRecord): Flag[] => task.flags.filter((flag) => isSettled(flag, task));

function isSettled({ kind }: Flag, { flags, attempts }: TaskRecord): boolean {
  if (kind === 'lockfile') return flags.some((other) => other.kind === 'newDependency');
  const submission = attempts.at(-1)?.submission;
  return SETTLED_BY_REVIEW.includes(kind) && Boolean(submission && isApproved(submission));
}

const isAboutExpectedFailures = ({ kind, message }: Flag): boolean =>
  kind === 'stillRed' || (kind === 'inferredPermission' && message.startsWith('failing-tests:'));

function flagsByWeight(state: RunState): Needs['flags'] {
  const havePassedSince = state.baseline?.expectedFailures.length === 0;
  const byText = new Map<string, Needs['flags'][number]>();
  for (const task of tickedRecords(state)) {
    for (const flag of task.flags.filter(
      (each) => !isSettled(each, task) && !(havePassedSince && isAboutExpectedFailures(each)),
    )) {
      const text = `${flag.kind} ${flag.message}`;
      // A task that was redone has a record for each round.
      const others = byText.get(text)?.tasks.filter(({ key }) => key !== task.key) ?? [];
      byText.set(text, { ...flag, tasks: [...others, task] });
    }
  }
  const weightOf = ({ kind }: Flag): number => WEIGHT_OF_FLAG[kind] ?? WEIGHT_OF_OTHER_FLAGS;
  return [...byText.values()].sort((one, other) => weightOf(other) - weightOf(one));
}
