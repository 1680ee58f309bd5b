// What a run needs from the person, the most pressing first. The report and the summary both open with it.

import type { ListedTask } from '../../engine/log/events.ts';
import type { Flag } from '../../engine/log/evidence.ts';
import { answerCommand } from '../../engine/log/halt.ts';
import { type Asked, allRecords, isFinished, openQuestions } from '../../engine/log/queries.ts';
import type { RunState, TaskRecord } from '../../engine/log/state.ts';

const MAX_RED_TESTS_NAMED = 10;

/** The more that a flag takes from a tick, the higher. */
const WEIGHT_OF_FLAG: Record<string, number> = {
  operatorAccepted: 10,
  secrets: 10,
  userFiles: 10,
  forbiddenPath: 9,
  removedTests: 9,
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

export interface Needs {
  questions: (Asked & { command: string })[];
  /** Redos and undos that were taken in, and then proved impossible. */
  refusals: RunState['refusedReopenings'];
  signOffs: ListedTask[];
  failures: { task: ListedTask; record: TaskRecord | undefined }[];
  /** Their names, in one sentence. */
  stillRed: string | null;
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
    flags: flagsByWeight(state),
  };
}

export const countOfNeeds = ({ questions, refusals, signOffs, failures, stillRed, flags }: Needs): number =>
  questions.length + refusals.length + signOffs.length + failures.length + (stillRed === null ? 0 : 1) + flags.length;

function describeStillRed({ baseline }: RunState): string | null {
  // A test file that does not compile yet has no tests to count.
  const names = [...new Set([...(baseline?.red ?? []), ...(baseline?.expectedFailures ?? [])])];
  if (!baseline || names.length === 0) return null;
  const named = names.slice(0, MAX_RED_TESTS_NAMED);
  const others = Math.max(names.length, baseline.tests.failed) - named.length;
  return `Still red: ${named.join(', ')}${others > 0 ? ` and ${others} more` : ''}`;
}

const isAboutExpectedFailures = ({ kind, message }: Flag): boolean =>
  kind === 'stillRed' || (kind === 'inferredPermission' && message.startsWith('failing-tests:'));

function flagsByWeight(state: RunState): Needs['flags'] {
  const havePassedSince = state.baseline?.expectedFailures.length === 0;
  const byText = new Map<string, Needs['flags'][number]>();
  for (const task of allRecords(state).filter((each) => each.state === 'done' || each.state === 'verified')) {
    for (const flag of task.flags.filter((each) => !(havePassedSince && isAboutExpectedFailures(each)))) {
      const text = `${flag.kind} ${flag.message}`;
      byText.set(text, { ...flag, tasks: [...(byText.get(text)?.tasks ?? []), task] });
    }
  }
  const weightOf = ({ kind }: Flag): number => WEIGHT_OF_FLAG[kind] ?? WEIGHT_OF_OTHER_FLAGS;
  return [...byText.values()].sort((one, other) => weightOf(other) - weightOf(one));
}
