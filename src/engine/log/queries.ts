// Questions about the folded state that more than one part of the program asks.
import type { TaskKind } from '../config/task-options.ts';
import { listSome } from '../text/format.ts';
import type { CommandOf } from './commands.ts';
import type { Answer, BaselineSummary, ListedTask, TaskStatus } from './events.ts';
import type { AgentEvidence, Proof } from './evidence.ts';
import { EXIT_CODE, HaltError, type HaltKind, haltWithCommand } from './halt.ts';
import type { Activity, AttemptRecord, Exchange, RunState, SessionRecord, Step, TaskRecord, Wait } from './state.ts';

export const idOf = ({ number, line }: ListedTask): string => number ?? `line:${line}`;

export const isFinished = ({ status }: { status: TaskStatus }): boolean => status === 'done' || status === 'skipped';

export function taskOf(state: RunState, key: string): TaskRecord {
  const task = state.tasks.get(key);
  if (!task) throw new Error(`the task ${key} was never opened`);
  return task;
}

/** Empty if the classifier was not asked about this task, gave no clear answer, or is turned off. */
export const kindsOf = ({ kinds, launch }: RunState, key: string): TaskKind[] =>
  (launch?.usesKinds && kinds.get(key)) || [];

/** The waits and checks of a task, or of the run itself if `key` is null. */
export const activityOf = (state: RunState, key: string | null): Activity =>
  key === null ? state.own : taskOf(state, key);

/** The tasks that hold a lane, in the order of their lanes. */
export const activeTasks = (state: RunState): TaskRecord[] =>
  [...state.lanes.values()].sort((one, other) => one.lane - other.lane);

/** Lane 0 is the head. The others are side lanes, whose work reaches the head only when it has passed. */
export const HEAD_LANE = 0;
/** In a worktree run, this stands for a lane's number when the checks run in the user's own checkout. */
export const USERS_CHECKOUT = -1;

/** The worktree in which the base branch is tried. */
export const MERGE_LANE = -2;

/** Whether a session of this role changes the project's files. */
export const isWork = ({ role }: { role: string }): boolean => role === 'implement' || role === 'resolve';

export const attemptsSpent = ({ attempts }: TaskRecord): number =>
  attempts.filter(({ failure, sessions }) => !failure?.isFree && sessions.length > 0).length;

/** Whether the launch has been asked to start no further session. */
export const holdsSessionsBack = ({ pauseRequested, isHalting }: RunState): boolean => pauseRequested || isHalting;

export const allActivities = (state: RunState): Activity[] => [state.own, ...activeTasks(state)];

/** The wait that ends first, if every task that is under way is waiting. */
export function runWait(state: RunState): Wait | null {
  // Every task waits for a session of the run's own.
  if (state.own.wait) return state.own.wait;
  const isAnyWorking = activeTasks(state).some((task) => task.state === 'open' && task.wait === null);
  if (isAnyWorking) return null;
  const waits = allActivities(state).flatMap(({ wait }) => wait ?? []);
  return waits.sort((one, other) => one.until - other.until)[0] ?? null;
}

/** The attempt under way or last made, unless `--retry-failed` has since granted fresh ones. */
export const currentAttempt = (task: TaskRecord): AttemptRecord | undefined =>
  task.attempts.length > task.attemptsBeforeRetry ? task.attempts.at(-1) : undefined;

export function attemptUnderWay(task: TaskRecord): AttemptRecord {
  const attempt = currentAttempt(task);
  if (!attempt) throw new Error(`the task ${task.id} has no attempt under way`);
  return attempt;
}

export function nextAttemptNumber(task: TaskRecord): number {
  const last = currentAttempt(task);
  if (!last) return 1;
  return last.failure && !last.failure.isFree ? last.number + 1 : last.number;
}

/** Whether it is an update whose only attempt so far is git's own merge. */
export const isAtGitsMerge = ({ update, attempts }: TaskRecord): boolean => update !== null && attempts.length === 1;

/** Whether it is the attempt at an update that holds the files as the person left them. */
export const isByHand = ({ update, attempts }: TaskRecord, attempt: AttemptRecord | undefined): boolean =>
  update !== null && attempt !== undefined && attempt !== attempts[0] && !attempt.sessions.some(isWork);

/** The times that the task's work was put on a new base since its last session, which the agent has yet to see. */
export const unseenMoves = ({ history }: TaskRecord): Extract<Step, { conflicts: string[] }>[] =>
  history.slice(history.findLastIndex(({ by }) => by === 'session') + 1).filter((step) => 'conflicts' in step);

/** Files that changed while the task's work was checked, other than the checks' output. */
export const rewrittenInTrials = ({ history }: TaskRecord): string[] =>
  history.flatMap((step) => (step.by === 'checks' ? step.rewritten : []));

/** The task's workspace as the log last knows it. */
export const lastTreeOf = ({ state, verifiedTree, tree }: TaskRecord): string =>
  ((state === 'done' || state === 'verified') && verifiedTree) || tree;

/** All that a verified task's workspace held in the end, the checks' output included. */
export const workOf = (task: TaskRecord): string => task.verifiedBy?.baseline.tree ?? lastTreeOf(task);

export const resumeCommandOf = ({ launch }: RunState): string => launch?.command ?? 'agy-runner';

/** A halt whose next action is `advice`, followed by the command that resumes the run. */
export const haltToResume = (
  state: RunState,
  kind: HaltKind,
  reason: string,
  advice: string,
  task: string | null = null,
): HaltError => new HaltError(haltWithCommand(kind, reason, advice, resumeCommandOf(state)), task);

export const lastSession = (task: TaskRecord): SessionRecord | undefined => task.attempts.at(-1)?.sessions.at(-1);

export const sessionsOf = (task: TaskRecord): SessionRecord[] => task.attempts.flatMap(({ sessions }) => sessions);

/** How the task's implementing sessions ended their replies, oldest first. */
export const answersOf = (task: TaskRecord): Answer[] =>
  sessionsOf(task).flatMap(({ role, end }) => (isWork({ role }) && end?.kind === 'replied' ? end.answer : []));

/** The agent's last closing words on a task. Empty if there are none. Why it gave up says nothing of work that has passed. */
export function noteOf(task: TaskRecord): string {
  const hasPassed = (task.state === 'done' || task.state === 'verified') && task.verifiedBy !== null;
  return answersOf(task).findLast(({ kind, note }) => note && !(hasPassed && kind === 'failed'))?.note ?? '';
}

/** Why the task's last session says that no test can show its change. Null if it does not say so. */
export const noTestReasonOf = (task: TaskRecord): string | null => answersOf(task).at(-1)?.noTest ?? null;

/** Of all of the task's sessions, since the work of each stays in place for the next. */
export const doubtsOf = (task: TaskRecord): string[] => [
  ...new Set(answersOf(task).flatMap(({ doubts = [] }) => doubts)),
];

/** All that the agent has said of its work, for another session to read. */
export const noteWithDoubts = (task: TaskRecord): string =>
  [
    noteOf(task),
    ...repliesOf(task).map((reply) => `Comment ${reply}`),
    ...doubtsOf(task).map((doubt) => `Doubt: ${doubt}`),
  ]
    .filter(Boolean)
    .join('\n');

/** The agent's last answers to the comments that its task quotes. */
export const repliesOf = (task: TaskRecord): string[] =>
  answersOf(task).findLast(({ replies }) => replies)?.replies ?? [];

/** What the agent showed in the last attempt in which it showed anything. A later file replaces one of its name. */
export function agentEvidenceOf({ attempts }: TaskRecord): { isOfLastAttempt: boolean; files: AgentEvidence[] } {
  const attempt = attempts.findLast(({ sessions }) => sessions.some(({ agentEvidence }) => agentEvidence));
  const files = attempt?.sessions.flatMap(({ agentEvidence = [] }) => agentEvidence) ?? [];
  const byName = new Map(files.map((file) => [file.name, file]));
  return { isOfLastAttempt: attempt === attempts.at(-1), files: [...byName.values()] };
}

/** The names of the files of evidence that were kept. */
export const keptEvidenceNamesOf = (task: TaskRecord): string[] =>
  agentEvidenceOf(task).files.flatMap(({ kind, name }) => (kind === 'leftOut' ? [] : name));

/** The comments that a task was added to deal with. Null for any other task. */
export const commentsOf = ({ additions }: RunState, task: TaskRecord): string | null =>
  additions.find(({ key, newTask }) => key === task.key && newTask.heading !== undefined)?.newTask.quoted ?? null;

export const proofOf = (task: TaskRecord): Proof | null => task.attempts.at(-1)?.submission?.proof ?? null;

/** The question that the task waits to have answered. */
export function openQuestion({ state, exchanges }: TaskRecord): Exchange | undefined {
  const last = exchanges.at(-1);
  return state === 'open' && last?.answer === null ? last : undefined;
}

/** A question that waits for its answer. `task` is null if a planning session asked it. */
export interface Asked extends Exchange {
  task: TaskRecord | null;
}

export function openQuestions({ own, tasks }: RunState): Asked[] {
  const ofPlanning = own.exchanges.filter(({ answer }) => answer === null).map((asked) => ({ ...asked, task: null }));
  const ofTasks = [...tasks.values()].flatMap((task) => {
    const asked = openQuestion(task);
    return asked ? { ...asked, task } : [];
  });
  return [...ofPlanning, ...ofTasks];
}

export const answerTo = ({ task, session }: Asked, text: string): CommandOf<'answer'> => ({
  type: 'answer',
  task: task?.key ?? null,
  session,
  text,
});

export const isUnfinished = ({ state }: TaskRecord): boolean =>
  state === 'open' || state === 'verified' || state === 'failed';

export function unfinishedRecord({ tasks }: RunState, key: string): TaskRecord | undefined {
  const record = tasks.get(key);
  return record && isUnfinished(record) ? record : undefined;
}

export const unfinishedTasks = (state: RunState): TaskRecord[] => [...state.tasks.values()].filter(isUnfinished);

export const unfinishedUpdate = (state: RunState): TaskRecord | undefined =>
  activeTasks(state).find(({ update }) => update !== null);

/** Every task that the run has opened, in the order of opening. */
export const allRecords = (state: RunState): TaskRecord[] =>
  [...state.superseded, ...state.tasks.values()].sort((one, other) =>
    one.folder.localeCompare(other.folder, 'en', { numeric: true }),
  );

/** The newest launch was killed before it could log its end. Ask this before the next launch is logged. */
export const wasKilled = (state: RunState): boolean => state.launch !== null && state.ended === null;

/** Whether the run has work left, leaving aside a worktree that is not merged yet. */
export function hasWorkLeft(state: RunState): boolean {
  const hasExpectedFailures = Boolean(state.baseline?.expectedFailures.length);
  const hasTaskLeft = unfinishedTasks(state).length > 0 || state.reopenings.length > 0;
  return state.ended?.outcome !== 'completed' || hasTaskLeft || hasExpectedFailures;
}

/** The task that a halt is about, if it is about one that was opened. */
export function haltedTask({ ended, tasks }: RunState): TaskRecord | null {
  if (!ended?.halt || ended.task === null) return null;
  return tasks.get(ended.task) ?? null;
}

export type RunPhase = 'running' | 'paused' | 'waiting' | 'interrupted' | 'stopped' | 'halted' | 'completed';

/** `alive` says whether a runner is working on the run, which the log alone cannot tell. */
export function phaseOf(state: RunState, alive: boolean): RunPhase {
  if (state.ended) return state.ended.outcome;
  if (!alive) return 'interrupted';
  if (state.pausedAt !== null) return 'paused';
  return runWait(state) || state.awaitingSince !== null ? 'waiting' : 'running';
}

/** For a run that no runner is at work on. One that was killed has not come to a good end, and counts as halted. */
export function exitCodeOf({ ended }: RunState): number {
  if (!ended) return EXIT_CODE.halted;
  return ended.outcome === 'stopped' ? EXIT_CODE.stopped : ended.exitCode;
}

/** Of the required tasks: how many are done or skipped. */
export function progressOf({ listing }: Pick<RunState, 'listing'>): { finished: number; total: number } {
  const progress = { finished: 0, total: 0 };
  for (const task of listing) {
    if (task.optional && task.status === 'open') continue;
    progress.total++;
    if (isFinished(task)) progress.finished++;
  }
  return progress;
}

export const CHECKS_WERE_OFF = 'Build validation was off: no build or tests ran.';

/** A sentence for each thing that the run's checks have left unchecked. */
export function gapsOf({ gaps, tasks }: RunState): string[] {
  const unmeasured = new Map<string, string[]>();
  for (const task of tasks.values()) {
    const proof = task.state === 'done' ? proofOf(task) : null;
    if (proof?.result === 'notMeasured')
      unmeasured.set(proof.detail, [...(unmeasured.get(proof.detail) ?? []), task.id]);
  }
  const ofProofs = [...unmeasured].map(
    ([why, ids]) => `Whether a test needs task ${listSome(ids, 10)} is unknown, because ${why}.`,
  );
  return [...gaps.accepted, ...ofProofs, ...gaps.notChecked];
}

export const notCheckedOf = (state: RunState): string[] => [
  ...(state.checksWereOff ? [CHECKS_WERE_OFF] : []),
  ...gapsOf(state),
];

/** The tests of a baseline that are red, and not on purpose. */
export const redFromBefore = ({ red, expectedFailures }: BaselineSummary): string[] =>
  red.filter((id) => !expectedFailures.includes(id));

export const isCheckingUsersCheckout = ({ openTrials }: RunState): boolean =>
  [...openTrials.values()].some(({ place }) => place.lane === USERS_CHECKOUT);

export const hasChangedFiles = (task: TaskRecord): boolean =>
  sessionsOf(task).some(({ tree, seen }) => seen && seen.tree !== tree);

/** The project before the plan's first task, which an earlier run may have done. Null if that is not known. */
export function treeBeforePlan({ inheritedStart, firstBaseline, started, listing, tasks }: RunState): string | null {
  const hasEarlierWork = listing.some(({ key, status }) => status === 'done' && !tasks.has(key));
  return hasEarlierWork && inheritedStart && inheritedStart.prefix === started?.prefix
    ? inheritedStart.tree
    : (firstBaseline?.tree ?? null);
}

export const hasAnyTaskBegun = (state: RunState): boolean =>
  allRecords(state).some((task) => sessionsOf(task).length > 0);

export const byCompletion = (one: TaskRecord, other: TaskRecord): number => one.completedAs - other.completedAs;

/** The rounds that are done and have no commit, in the order in which they were completed. */
export const uncommittedRounds = (state: RunState): TaskRecord[] =>
  allRecords(state)
    .filter((task) => task.state === 'done' && task.commit === null)
    .sort(byCompletion);
