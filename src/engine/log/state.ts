// What the events of a run fold to. None of this is stored, so it can change freely.

import type { TaskKind } from '../config/task-options.ts';
import type { Command, Reopening } from './commands.ts';
import type {
  AgentFlags,
  BaseComparison,
  BaselineSummary,
  EventOf,
  Goal,
  KeptOptions,
  LimitCause,
  ListedTask,
  Note,
  Phase,
  Reopened,
  Requirement,
  SessionEnd,
  Update,
  Worktree,
} from './events.ts';
import type { AgentEvidence, Evidence, Failure, Flag, Proof } from './evidence.ts';
import type { Halt } from './halt.ts';

/** The whole state: everything that resume, the dashboard, `status` and the report know. */
export interface RunState {
  started: RunStart | null;
  /** The newest launch: one start of the runner on this run. */
  launch: LaunchRecord | null;
  /** How that launch ended. Null while it goes on, and if it was killed. */
  ended: RunEnd | null;
  endedAt: number;
  /** The newest events were logged by a command, with no runner at work. */
  isOffline: boolean;
  eventCount: number;
  lastEventAt: number;
  /** Time during which a runner was alive, up to `lastEventAt`. */
  elapsedMs: number;
  waitedMs: number;
  timeline: Timeline;
  /** The checklist's tasks, as last read. */
  listing: ListedTask[];
  /** What the checklist calls itself. */
  title: string | null;
  /** By key, oldest first: the notes of finished tasks, those of earlier runs included. */
  notes: Map<string, Note>;
  hints: Hint[];
  /** The tasks that a person has added with a command, oldest first. */
  additions: AddedTask[];
  /** The checklist has been added to, by a person or an audit, since the run was last merged. */
  hasUnmergedAdditions: boolean;
  /** Redos and undos that wait until no agent is at work. */
  reopenings: Reopening[];
  /** Those that proved impossible, until the task is reopened after all. */
  refusedReopenings: { command: Command; reason: string }[];
  /** By key: the finished tasks that a person has reopened, until they are finished again. */
  reopened: Map<string, Reopened>;
  /** A task has been undone since the checks last ran. */
  hasUncheckedUndo: boolean;
  /** By key: what the classifier said of each task that it was asked about. Empty if it gave no clear answer. */
  kinds: Map<string, TaskKind[]>;
  /** Of the copy of the checklist from before the first session. */
  originalDigest: string | null;
  /** The keys of the tasks that a session may have written. */
  addedDuringSessions: Set<string>;
  /** By its text now: the text of each task before a session added a note to it. */
  annotated: Map<string, string>;
  /** The task whose session moved the checklist, and where to. */
  archive: { task: string; to: string; withFolder: boolean } | null;
  /** By key: the tasks that the run has opened. */
  tasks: Map<string, TaskRecord>;
  /** Records of tasks that were opened again under the same key. */
  superseded: TaskRecord[];
  tasksOpened: number;
  tasksCompleted: number;
  /** By lane: the task that was worked on there last, until it is done, released or rolled back. */
  lanes: Map<number, TaskRecord>;
  /** Sessions, waits and checks that belong to no task, such as the checks of a baseline. */
  own: OwnActivity;
  /** Only a run that has a goal moves it on. */
  planning: Planning;
  requirements: Requirement[];
  audits: Audits;
  /** What the checks last said of the head. */
  baseline: BaselineSummary | null;
  baselinesTaken: number;
  /** The base of the first task that was opened. In a lane, that task's own base moves on. */
  firstBaseline: BaselineSummary | null;
  /** Null until a launch has ended, and again once a task is finished or undone. */
  total: EventOf<'work.totalled'> | null;
  inheritedStart: EventOf<'run.inherited'>['start'];
  /** From the last calibration, and all that any has let pass. */
  gaps: { notChecked: string[]; accepted: string[] };
  trialsStarted: number;
  /** By id: the trials that have yet to end, or whose launch was killed first. */
  openTrials: Map<number, Trial>;
  candidatesSubmitted: number;
  /** Checks have failed beside others and passed alone. */
  haveChecksCollided: boolean;
  /** Files that the checks made for themselves. A folder ends with a slash. */
  checkOutput: Set<string>;
  /** Other files that have changed while checks ran, as by a formatter or a stamp. */
  rewrittenByChecks: Set<string>;
  /** Protected files that the checks change with no task to blame. */
  protectedChangedAtBaseline: Set<string>;
  /** What trials have put back in the user's own checkout, where an edit of theirs may have been among the changes. */
  putBackInCheckout: { paths: string[]; savedAt: string }[];
  /** What the checks have destroyed while no task was under way. The next task takes it over. */
  lostUserFiles: UserFilesLoss[];
  /** By side lane: a tree that it has held, and that has nothing which is only there. */
  laneBases: Map<number, string>;
  /** The keys of the tasks that have been undone since the run was last merged. */
  undoneSinceMerge: Set<string>;
  /** Where commits go. Null until a launch that commits has chosen. */
  commitsOn: { branch: string | null } | null;
  /** No further session may start, because the launch is about to halt. */
  isHalting: boolean;
  pauseRequested: boolean;
  pausedAt: number | null;
  /** Since when nothing can be done until a question is answered. */
  awaitingSince: number | null;
  /** By `agent:model`: when a model that met a limit may be tried again. */
  quotaResetAt: Map<string, number>;
  /** Edits to the checklist that wait for a person's decision, and where the earlier copy is. */
  checklistQuestion: { questions: string[]; copy: string } | null;
  /** The notices of the newest launch. */
  notices: Notice[];
  /** Every command that a live run had from elsewhere than a dashboard. The report lists them. */
  outsideCommands: { at: number; command: Command | null; rejection: string | null }[];
  /** The model that the last session turned out to use, when none was asked for. */
  defaultModel: string | null;
  /** Null unless the base branch was seen to have moved, since the work last changed. */
  base: BaseComparison | null;
  /** By commit: what the checks said of those that no task has made. */
  measuredCommits: Map<string, BaselineSummary>;
  /** An update that has begun, until it is opened as a task. */
  updateToOpen: Update | null;
  merged: boolean;
  checksWereOff: boolean;
  /** Of the last launch that chose. Null until one has. */
  sandbox: { isOn: boolean; whyOff?: string } | null;
}

/** Its times are values of `elapsedMs`, so it has no stretch in which no runner was alive. */
interface Timeline {
  spans: TimeSpan[];
  /** By the key of its task: the spans that have not ended. */
  open: Map<string | null, TimeSpan>;
  launches: { from: number; at: number }[];
}

/** What a task, or the run itself, was doing for a time. */
export interface TimeSpan {
  kind: 'agent' | 'review' | 'checks' | 'queued' | 'waiting' | 'asking' | 'paused';
  /** As it was then. Null for the run itself. */
  task: Pick<TaskRecord, 'lane' | 'folder'> | null;
  from: number;
  to: number | null;
}

type UserFilesLoss = Pick<EventOf<'userFiles.lost'>, 'message' | 'record'>;

interface AddedTask extends Pick<EventOf<'checklist.adding'>, 'key' | 'newTask' | 'from' | 'isForNextRun'> {
  /** It is in the checklist. */
  isWritten: boolean;
}

interface Notice {
  level: 'info' | 'warning';
  message: string;
  at: number;
}

interface Hint {
  /** The key of a task or a group. Null for every later session. */
  task: string | null;
  text: string;
  /** No session that could act on it has been given it. */
  isNew: boolean;
}

interface RunStart {
  runId: string;
  at: string;
  workspace: string;
  tasksFile: string;
  worktree: Worktree | null;
  prefix: string;
  baseCommit?: string;
  currentTag?: string;
  /** Set in a run that writes the checklist. */
  goal: Goal | null;
}

interface OwnActivity extends Activity {
  sessions: SessionRecord[];
  tokens: number;
  /** How many of `sessions` there were when the last planning session or audit was judged. */
  judged: number;
  /** Why the last of those was of no use, and how many in a row were. */
  failure: Failure | null;
  failuresInARow: number;
  exchanges: Exchange[];
}

interface Planning {
  phase: Phase | 'written';
  /** Oldest first. */
  sentBack: EventOf<'plan.sentBack'>[];
  /** The gate's rejections since the last halt, and the runner's in a row. */
  rejections: { gate: number; runner: number };
}

interface Audits {
  /** Oldest first. */
  verdicts: EventOf<'plan.audited'>[];
  /** What the last one saw. */
  lastTree: string | null;
  /** The last one approved, and no task has been done since. */
  isApproved: boolean;
  /** Since the last time that they halted the run. */
  rejections: number;
  /** Tasks that have yet to be appended to the checklist. */
  addition: string | null;
}

export interface LaunchRecord {
  id: string;
  startedAt: number;
  agent: string;
  model: string | null;
  maxAttempts: number;
  maxPauses: number;
  jobs: number;
  usesKinds: boolean;
  /** The command that resumes the run. */
  command: string;
  kept: KeptOptions;
  agentFlags: AgentFlags;
  flagsDigest?: string;
  /** The keys of the tasks that have run out of attempts in this launch. */
  failedTasks: Set<string>;
  /** The last command from the terminal or the last reopening, if it was refused. */
  refusal: { command: Command | null; reason: string } | null;
  sessionsStarted: number;
  tasksCompleted: number;
  tasksReleased: number;
  updatesBegun: number;
  /** A classifying session failed, so no other is started until the next launch. */
  couldNotClassify: boolean;
  isCalibrated: boolean;
  tokens: number;
}

export interface RunEnd {
  outcome: 'completed' | 'halted' | 'stopped';
  exitCode: number;
  halt: Halt | null;
  /** The key of the task that the halt is about. */
  task: string | null;
}

/** What a task, or the run itself, is waiting for or checking. */
export interface Activity {
  wait: Wait | null;
  /** The check that started last, until the next session or task. */
  check: CheckProgress | null;
  /** Limits met since the last session that met none. */
  limitsInARow: number;
  /** Waits for those limits. */
  pausesInARow: number;
  /** When the last limit was met, until it has been waited out or another model has got round it. */
  limitedAt: number | null;
  /** What the last session was told, if it met a limit. */
  limit: { cause: LimitCause; message: string } | null;
}

/** A workspace just before a session or the checks began in it. */
export interface Before {
  tree: string;
  outsideFiles: Record<string, string>;
  /** The id of the launch that began them. */
  launch: string | null;
}

/** One run of the checks, or of a commit's hooks, on one tree. */
export interface Trial extends Omit<EventOf<'trial.started'>, 'type' | 'at' | 'trial' | 'watched'> {
  id: number;
  watched: Before | null;
  /** Null until it has ended. */
  result: EventOf<'trial.ended'>['result'] | null;
  /** Set if it was the trial of a candidate, and that passed. */
  passed: Passed | null;
}

/** It holds for as long as `candidate`, `onto` and `policy` are the present ones, so nothing ever clears it. */
export type Passed = Omit<EventOf<'attempt.checked'>, 'type' | 'at' | 'task'>;

/** A candidate that has passed inspection. */
export interface Submission extends Omit<EventOf<'attempt.inspected'>, 'type' | 'at' | 'task'> {
  /** Its place in the integrator's queue. */
  sequence: number;
  /** Null until it has been looked for, and where none is needed. */
  proof: Proof | null;
  reviews: SessionRecord[];
}

/** Something that may have changed the files of a task's workspace. */
export type Step =
  | { by: 'session'; session: SessionRecord }
  | { by: 'checks'; before: string; after: string; rewritten: string[] }
  /** Its work was put on a new base, and lost its changes to the files in `conflicts`. */
  | { by: 'rebase' | 'return'; conflicts: string[] };

export interface Wait {
  reason: 'limit' | 'backoff';
  message: string;
  startedAt: number;
  until: number;
}

export interface CheckProgress {
  name: string;
  stage: string;
  /** The file in the run's folder that takes its output. */
  file: string;
  inCopy: boolean;
  startedAt: number;
  running: boolean;
}

export interface TaskRecord extends Activity {
  key: string;
  id: string;
  line: number;
  text: string;
  /** Its folder, inside the run's. */
  folder: string;
  lane: number;
  /** `released`: the user closed its box by hand. */
  state: 'open' | 'verified' | 'done' | 'failed' | 'released' | 'rolledBack';
  /** The tree that the work in its workspace lies on, and what the checks said of that. */
  baseline: BaselineSummary;
  /** What its workspace held when the work was last changed or inspected. */
  tree: string;
  emptyFoldersBefore: string[] | null;
  attempts: AttemptRecord[];
  /** Oldest first. */
  history: Step[];
  /** What its sessions have asked, oldest first. */
  exchanges: Exchange[];
  /** Why it is being done again. Null in its first round. */
  reopened: Reopened | null;
  /** Set if it is no task of the checklist's, but brings the base branch in. `start` is as `task.opened` has it. */
  update: (Update & { start: string }) | null;
  /** Set while its changes are out of the workspace, or on their way. */
  setAside: SetAside | null;
  /** Set while other tasks' work is being brought into its lane. */
  rebasing: { baseline: BaselineSummary; conflicts: string[] } | null;
  /** Set while its lane holds another tree for a trial. */
  borrowed: { held: string; tree: string } | null;
  /** Set if it was taken back after it was done. */
  undone: { patch: string; commit: string | null } | null;
  /** How many of `attempts` came before the last `--retry-failed`. */
  attemptsBeforeRetry: number;
  /** From the start of a session to its verdict, an edit of the checklist may be the agent's. */
  watchesChecklist: boolean;
  /** How many tasks were added to the checklist meanwhile. */
  tasksAdded: number;
  /** The trees before and after each task that was done in the same lane while this one was unfinished. */
  otherTasksTrees: { before: string; after: string }[];
  /** The key of the new task that took this one's place in the checklist. */
  successor: string | null;
  verifiedTree: string | null;
  /** The trial that it was verified by. Null if the operator accepted it. */
  verifiedBy: Passed | null;
  lostUserFiles: UserFilesLoss[];
  flags: Flag[];
  halt: Halt | null;
  commit: string | null;
  /** Its place among the tasks that were completed. Zero until it is. */
  completedAs: number;
  tokens: number | null;
  costUsd: number | null;
  /** Time in sessions and checks, without waits and stops. */
  workedMs: number;
}

export interface Exchange {
  /** The `files` of the session that asked. */
  session: string;
  question: string;
  answer: string | null;
}

interface SetAside {
  stage: 'leaving' | 'away' | 'returning';
  /** The lane that the task left. */
  lane: number;
  /** The workspace with the task's changes, and without them. */
  treeWith: string;
  treeWithout: string | null;
  /** The file in the run's folder that holds them. */
  patch: string;
}

export interface AttemptRecord {
  /** Counts from 1 again after `--retry-failed`. */
  number: number;
  folder: string;
  startedAt: number;
  endedAt: number | null;
  sessions: SessionRecord[];
  evidence: Evidence | null;
  /** Null until its work has passed inspection, and again once that work has changed. */
  submission: Submission | null;
  trials: Trial[];
  /** Other tasks reached the head between its session and its checks. */
  wasRebased: boolean;
  /** For each time in this launch that it had to be judged again: the files that had changed. */
  rejudgedFor: string[][];
  /** Files that change whenever they are judged. */
  stamps: string[];
  failure: Failure | null;
  retryAt: number | null;
}

export interface SessionRecord extends Before {
  role: string;
  agent: string;
  model: string | null;
  /** The start of the names of its prompt and output files. */
  files: string;
  timeoutMinutes: number;
  listing: string | null;
  startedAt: number;
  end: SessionEnd | null;
  /** The agent's own id for it, by which it can be carried on. */
  conversation: string | null;
  tokens: number;
  costUsd: number;
  metFullDisk?: boolean;
  agentEvidence?: AgentEvidence[];
  /** What it left behind, once its processes were dead. */
  seen: Omit<EventOf<'session.seen'>, 'type' | 'at' | 'task'> | null;
}

export const idleActivity = (): Activity => ({
  wait: null,
  check: null,
  limitsInARow: 0,
  pausesInARow: 0,
  limitedAt: null,
  limit: null,
});

export const emptyState = (): RunState => ({
  started: null,
  launch: null,
  ended: null,
  endedAt: 0,
  isOffline: false,
  eventCount: 0,
  lastEventAt: 0,
  elapsedMs: 0,
  waitedMs: 0,
  timeline: { spans: [], open: new Map(), launches: [] },
  listing: [],
  title: null,
  notes: new Map(),
  hints: [],
  additions: [],
  hasUnmergedAdditions: false,
  reopenings: [],
  refusedReopenings: [],
  reopened: new Map(),
  hasUncheckedUndo: false,
  kinds: new Map(),
  originalDigest: null,
  addedDuringSessions: new Set(),
  annotated: new Map(),
  archive: null,
  tasks: new Map(),
  superseded: [],
  tasksOpened: 0,
  tasksCompleted: 0,
  lanes: new Map(),
  own: { ...idleActivity(), sessions: [], tokens: 0, judged: 0, failure: null, failuresInARow: 0, exchanges: [] },
  planning: { phase: 'requirements', sentBack: [], rejections: { gate: 0, runner: 0 } },
  requirements: [],
  audits: { verdicts: [], lastTree: null, isApproved: false, rejections: 0, addition: null },
  baseline: null,
  baselinesTaken: 0,
  firstBaseline: null,
  total: null,
  inheritedStart: undefined,
  gaps: { notChecked: [], accepted: [] },
  trialsStarted: 0,
  openTrials: new Map(),
  candidatesSubmitted: 0,
  haveChecksCollided: false,
  checkOutput: new Set(),
  rewrittenByChecks: new Set(),
  protectedChangedAtBaseline: new Set(),
  putBackInCheckout: [],
  lostUserFiles: [],
  laneBases: new Map(),
  undoneSinceMerge: new Set(),
  commitsOn: null,
  isHalting: false,
  pauseRequested: false,
  pausedAt: null,
  awaitingSince: null,
  quotaResetAt: new Map(),
  checklistQuestion: null,
  notices: [],
  outsideCommands: [],
  defaultModel: null,
  base: null,
  measuredCommits: new Map(),
  updateToOpen: null,
  merged: false,
  checksWereOff: false,
  sandbox: null,
});
