// The events of the current format, as they are stored. `state.ts` has what they fold to, and `public-json.ts` has
// what `--json` prints. A change here that a released build could not read needs a new format and an upgrade.
// Secrets are masked in every string that is not `exact`.

import * as z from 'zod';
import { AGENT_NAMES } from '../config/choices.ts';
import { PERMISSIONS, TASK_KINDS } from '../config/task-options.ts';
import { commandSchema, commandSourceSchema, feedbackSchema } from './commands.ts';
import {
  agentEvidenceSchema,
  evidenceSchema,
  failureSchema,
  flagSchema,
  proofSchema,
  testCountsSchema,
} from './evidence.ts';
import { haltSchema } from './halt.ts';
import { exact } from './masking.ts';

export const FORMAT_VERSION = 3;

const TASK_STATUSES = ['open', 'running', 'done', 'failed', 'skipped'] as const;
export type TaskStatus = (typeof TASK_STATUSES)[number];

const event = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ type: z.literal(type), at: z.iso.datetime(), ...shape });
const strings = z.array(z.string());
const time = z.iso.datetime();
/** The task's key; see `ChecklistItem.key`. */
const task = exact;
/** Null for a session, a wait or a check that belongs to the run itself. */
const taskIfAny = task.nullable();

const listedTaskSchema = z.object({
  key: exact,
  /** The task's own number, where that is its id. */
  number: exact.optional(),
  line: z.number(),
  text: exact,
  status: z.enum(TASK_STATUSES),
  optional: z.boolean(),
  heading: exact,
  /** The kinds that the plan's format gives it. */
  kinds: z.array(z.enum(TASK_KINDS)).optional(),
  /** When a person has to do it. */
  manual: z.enum(['now', 'later']).optional(),
});
export type ListedTask = z.infer<typeof listedTaskSchema>;

const worktreeSchema = z.object({ path: exact, branch: exact, base: exact, repository: exact });
export type Worktree = z.infer<typeof worktreeSchema>;

const baselineSummarySchema = z.object({
  tree: exact,
  /** The file in the run's folder that holds the whole `Baseline`. */
  file: exact,
  /** Of that file, so that an edit to it is noticed. Unset if none was kept. */
  digest: exact.optional(),
  tests: testCountsSchema,
  /** The first names of the failing tests. */
  red: strings,
  /** The first names of the tests, and test files, that were left failing on purpose. */
  expectedFailures: strings,
  /** The stages of the checks. */
  stages: z.array(exact).optional(),
  /** The commands of those that a task is held to. */
  commands: strings.optional(),
});
export type BaselineSummary = z.infer<typeof baselineSummarySchema>;

const candidateSchema = z.object({
  task,
  /** The tree that the work was done on. */
  base: exact,
  tree: exact,
});
/** A task's work, as a value. It never changes, and no folder need hold it. */
export type Candidate = z.infer<typeof candidateSchema>;

const updateSchema = z.object({
  /** The key of the task that it becomes. */
  key: exact,
  /** The branch that is brought in, as git names it, and its commit. */
  branch: exact,
  commit: exact,
  /** How many commits it has that the run lacks. */
  commitsAhead: z.number(),
  /** The run's commit that it is merged with. */
  work: exact,
  /** Git's trees of the two together: with the run's version of the files that conflict, and with conflict markers. */
  merged: exact,
  marked: exact,
  /** From the workspace. */
  conflicts: z.array(exact),
  /** The head's tree before the update, with the other branch's version of the files that conflict. */
  theirs: exact,
  /** What the two must pass together. Its tree is the head's before the update. */
  baseline: baselineSummarySchema,
});
/** The base branch on its way into a run's branch. */
export type Update = z.infer<typeof updateSchema>;

const comparisonSchema = z.object({
  /** The commit of the base branch, and the run's. */
  commit: exact,
  work: exact,
  /** How many commits the base branch has that the run lacks. */
  commitsAhead: z.number(),
  conflicts: z.array(exact),
  /** Why the two have failed together. Null if they have not been seen to. */
  failure: z.string().nullable(),
});
export type BaseComparison = z.infer<typeof comparisonSchema>;

const formerlyIgnoredSchema = z.object({
  path: exact,
  /** Where it was before the session. */
  from: exact,
  /** The session also wrote to it. */
  changed: z.boolean(),
});
export type FormerlyIgnored = z.infer<typeof formerlyIgnoredSchema>;

const answerSchema = z.object({
  kind: z.enum(['completed', 'failed', 'partial', 'alreadyDone', 'question', 'approved', 'rejected', 'none']),
  /** The reason or the question after the marker; with no marker, how the reply ended. */
  text: z.string(),
  /** The rest of the reply. */
  note: z.string().optional(),
  /** What the agent proposes for the first line of its commit. */
  subject: z.string().optional(),
  /** Why no test can show the change. */
  noTest: z.string().optional(),
  /** What the person should know before merging. */
  doubts: strings.optional(),
  /** Its answers to the comments that its task quotes. */
  replies: strings.optional(),
});
export type Answer = z.infer<typeof answerSchema>;

/** What the agent said when it finished a task. */
const noteSchema = z.object({ task, text: z.string(), files: z.array(exact) });
export type Note = z.infer<typeof noteSchema>;

const hintSchema = z.object({ task: taskIfAny, text: z.string() });

/** Why a finished task is open again. */
const reopenedSchema = z.object({
  task,
  reason: z.string(),
  wasUndone: z.boolean(),
  /** What was decided in its earlier rounds. */
  answers: z.array(z.object({ question: z.string(), answer: z.string() })),
});
export type Reopened = z.infer<typeof reopenedSchema>;

const newTaskSchema = z.object({
  /** One line. */
  title: exact,
  /** The runner's own words under it. */
  details: exact,
  /** Text from which no box, option or permission is read. */
  quoted: exact,
  allow: z.array(z.enum(PERMISSIONS)),
  /** A heading of its own. Without one, it gets a heading only if it needs one. */
  heading: exact.optional(),
});
/** A task that a person has added with a command. */
export type NewTask = z.infer<typeof newTaskSchema>;

const agentFlagsSchema = z
  .object({
    agent: z.enum(AGENT_NAMES),
    model: exact,
    oneShot: z.boolean(),
    interactive: z.boolean(),
    acp: z.boolean(),
  })
  .partial();
export type AgentFlags = z.infer<typeof agentFlagsSchema>;

const keptOptionsSchema = z
  .object({
    plan: z.boolean(),
    review: z.boolean(),
    commit: z.boolean(),
    allowDirty: z.boolean(),
    keepGoing: z.boolean(),
    audit: z.boolean(),
    sandbox: z.boolean(),
    acceptBaseline: z.boolean(),
    jobs: z.number(),
  })
  .partial();
/** The flags that hold for the rest of a run once they have been typed. */
export type KeptOptions = z.infer<typeof keptOptionsSchema>;

/** The sessions that turn a goal into a plan, in their order. */
export const PHASES = ['requirements', 'research', 'checklist', 'gate'] as const;
export type Phase = (typeof PHASES)[number];

/** `source` is the path of the file that `--from` named. */
const goalSchema = z.object({ text: z.string(), source: exact.nullable() });
export type Goal = z.infer<typeof goalSchema>;

/** `tasks` are the keys of those that name it. */
const requirementSchema = z.object({ id: exact, text: z.string(), tasks: z.array(exact) });
export type Requirement = z.infer<typeof requirementSchema>;

/** `error` is one that the runner does not know. `recheck` would halt the run, and is tried once more first. */
const limitCauseSchema = z.enum(['quota', 'rate', 'outage', 'network', 'error', 'recheck']);
export type LimitCause = z.infer<typeof limitCauseSchema>;

const sessionEndSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('replied'), answer: answerSchema }),
  z.object({ kind: z.enum(['failed', 'timeout']), message: z.string() }),
  z.object({ kind: z.literal('unavailable'), message: z.string(), remedy: z.string() }),
  z.object({
    kind: z.literal('limited'),
    message: z.string(),
    cause: limitCauseSchema,
    until: time,
    /** The models that cannot be used until then, as `agent:model`. */
    targets: z.array(exact),
  }),
]);
export type SessionEnd = z.infer<typeof sessionEndSchema>;

export const runEventSchema = z.discriminatedUnion('type', [
  event('run.started', {
    version: z.number(),
    runId: exact,
    workspace: exact,
    tasksFile: exact,
    worktree: worktreeSchema.nullable(),
    /** The workspace's path in the run's trees, which start at the top of its repository. Unset if they start at the workspace. */
    prefix: exact.optional(),
    /** The commit of the base branch that a worktree run began from, if that was noted. */
    baseCommit: exact.optional(),
    /** The tag that Task Master was on, if the project uses it. */
    currentTag: exact.optional(),
    /** Set in a run that writes the checklist. Another run then works through it. */
    goal: goalSchema.optional(),
  }),
  /** What the last run of the same checklist has left for this one. */
  event('run.inherited', {
    notes: z.array(noteSchema),
    hints: z.array(hintSchema),
    reopened: z.array(reopenedSchema),
    /** The project before the plan's first task, and that run's `prefix`. */
    start: z.object({ tree: exact, prefix: exact }).optional(),
  }),
  event('run.launched', {
    launch: exact,
    agent: exact,
    model: exact.nullable(),
    maxAttempts: z.number(),
    maxPauses: z.number(),
    checksEnabled: z.boolean(),
    /** How many tasks may run at once. */
    jobs: z.number(),
    /** False if the settings turn the kinds of tasks off. */
    usesKinds: z.boolean(),
    /** The command that resumes this run. */
    command: z.string(),
    kept: keptOptionsSchema,
    /** As they were typed. `update` and `revise` go on with them. */
    agentFlags: agentFlagsSchema.optional(),
    /** Of the file that has all of its flags, so that an edit to it is noticed. */
    flagsDigest: exact.optional(),
  }),
  /** Whether this launch confines agents and checks. `whyOff` is set if it was meant to, and cannot. */
  event('sandbox.chosen', { isOn: z.boolean(), whyOff: z.string().optional() }),
  event('notice', { level: z.enum(['info', 'warning']), message: z.string() }),
  event('command.accepted', { command: commandSchema, source: commandSourceSchema, receipt: exact.optional() }),
  /** `command` is null for a file in the inbox that holds none. */
  event('command.rejected', {
    command: commandSchema.nullable(),
    source: commandSourceSchema,
    reason: z.string(),
    receipt: exact.optional(),
  }),
  /** A redo or an undo was accepted, and proved impossible when its turn came. */
  event('reopening.refused', { command: commandSchema, reason: z.string() }),
  /** A splice of the task list, so that the log stays linear. `shift` moves the lines of the tasks after it. */
  event('checklist.read', {
    start: z.number(),
    remove: z.number(),
    insert: z.array(listedTaskSchema),
    shift: z.number(),
  }),
  event('checklist.titled', { title: exact }),
  event('checklist.questioned', { questions: z.array(exact), copy: exact }),
  event('checklist.decided', { accepted: z.boolean() }),
  /** A copy of the checklist was kept before the run's first session. */
  event('checklist.kept', { digest: exact }),
  /** These tasks appeared while a session could have written them. */
  event('checklist.grew', { tasks: z.array(exact) }),
  /** A person's task is about to be appended. `isForNextRun`: this run is over for good. */
  event('checklist.adding', {
    key: exact,
    newTask: newTaskSchema,
    from: feedbackSchema.optional(),
    isForNextRun: z.boolean(),
  }),
  event('checklist.added', {}),
  /** A session added a note to its own task's text, which was `was` and is now `text`. */
  event('checklist.annotated', { task, was: exact, text: exact }),
  /** A session moved the checklist to this path in the workspace, and the runner has brought it back for now. */
  event('checklist.archived', {
    task,
    to: exact,
    /** Other files of its folder went with it. */
    withFolder: z.boolean().optional(),
  }),
  /** A task with no clear answer has no kinds. There are no answers at all if the session failed. */
  event('tasks.classified', { answers: z.array(z.object({ task, id: exact, kinds: z.array(z.enum(TASK_KINDS)) })) }),
  /** The checks, or the hooks of a commit, are about to run on `tree`. */
  event('trial.started', {
    trial: z.number(),
    task: taskIfAny,
    purpose: exact,
    tree: exact,
    /** The workspace of this lane, which may be `USERS_CHECKOUT`, or a temporary copy beside it. */
    place: z.object({ lane: z.number(), isCopy: z.boolean() }),
    /** What it may not change there. `changes` are those to files that were there before. */
    takesBack: z.enum(['lockFiles', 'changes']).optional(),
    /** How that workspace stands. Null inside another trial, which watches it already. */
    watched: z.object({ tree: exact, outsideFiles: z.record(exact, exact) }).nullable(),
  }),
  /** Files that the checks made, and that count as their output from now on. */
  event('checks.left', { task: taskIfAny, paths: z.array(exact) }),
  event('trial.ended', {
    trial: z.number(),
    task: taskIfAny,
    /** `red`: a check failed. Whether that counts against a task is for the verdict to say. */
    result: z.enum(['green', 'red', 'interrupted']),
    /** What the watched workspace holds now. */
    tree: exact,
    /** What changed there meanwhile, other than the checks' output. */
    rewritten: z.array(exact),
    /** Protected files that changed meanwhile. */
    offending: z.array(exact),
    /** Files of the user's own checkout whose changes were taken back, and where those are saved. */
    putBack: z.object({ paths: z.array(exact), savedAt: exact }).optional(),
  }),
  /** The branch that commits go on, as a full ref name. Null for a detached HEAD. */
  event('branch.chosen', { branch: exact.nullable() }),
  event('baseline.taken', { baseline: baselineSummarySchema }),
  /** The checks see the work, or the flaws in `accepted` were let pass. The sentences say what a tick will not stand for. */
  event('baseline.calibrated', { notChecked: strings, accepted: strings }),
  event('task.opened', {
    task,
    id: exact,
    line: z.number(),
    text: exact,
    /** Which of the run's workspaces holds its work. Lane 0 is the head itself. */
    lane: z.number(),
    baseline: baselineSummarySchema,
    /** The empty folders that were there before, if the task might be about making some. */
    folders: z.array(exact).nullable(),
    /** The task of which this is a rewording, and whose work it takes over. */
    replaces: task.optional(),
    /** For an update: what the workspace holds at its start, conflict markers included. */
    start: exact.optional(),
  }),
  event('task.retried', { task }),
  /** Other tasks' work is about to be brought into this one's lane. The files in `conflicts` get the head's text. */
  event('task.rebasing', { task, baseline: baselineSummarySchema, conflicts: z.array(exact) }),
  /** Its work now lies on top of theirs. */
  event('task.rebased', { task, tree: exact }),
  /** The task's lane, which holds `held`, is about to hold `tree` for a trial. */
  event('lane.borrowed', { task, held: exact, tree: exact }),
  event('lane.returned', { task }),
  /** Checks failed beside others and passed alone, so from now on they run one at a time. */
  event('checks.collided', {}),
  /** The user has chosen other checks, and they were run on the tree that the task began from. */
  event('task.remeasured', { task, baseline: baselineSummarySchema }),
  event('session.started', {
    task: taskIfAny,
    attempt: z.number(),
    role: exact,
    agent: exact,
    model: exact.nullable(),
    /** The start of the names of its prompt and output files. */
    files: exact,
    timeoutMinutes: z.number(),
    tree: exact,
    outsideFiles: z.record(exact, exact),
    /** The id of a listing of what the tree cannot hold: ignored files, and permissions. */
    listing: exact.nullable(),
    /** The agent's id of the conversation that it is to carry on. */
    continues: exact.optional(),
    /** The places, among the run's hints, of those that it is given to act on. */
    hints: z.array(z.number()).optional(),
  }),
  event('session.ended', {
    task: taskIfAny,
    end: sessionEndSchema,
    tokens: z.number().nullable(),
    costUsd: z.number().nullable(),
    model: exact.nullable(),
    /** The parts of `tokens`, if the agent tells them apart. */
    usage: z.object({ input: z.number(), output: z.number() }).optional(),
    conversation: exact.optional(),
    metFullDisk: z.literal(true).optional(),
  }),
  /** The task's running session has been given these hints, by their places among the run's. */
  event('session.hinted', { task, hints: z.array(z.number()) }),
  /** What the task's last session left in its folder for evidence. */
  event('session.showed', { task, evidence: z.array(agentEvidenceSchema) }),
  /** What the last session changed has been looked at, and what it had no right to has been put back. */
  event('session.seen', {
    task: taskIfAny,
    tree: exact,
    /** Files that differ between its two trees, but not by the session's doing. */
    except: z.array(exact),
    /** Files that look new, but were there before, ignored. */
    formerlyIgnored: z.array(formerlyIgnoredSchema),
    /** Protected files that it changed; in a read-only session, all that it changed. */
    offending: z.array(exact),
    /** Protected files that it changed and that its task names, and where their earlier content is saved. */
    named: z.object({ paths: z.array(exact), savedAt: exact }).optional(),
    /** Fixtures of the tests that are named like files of credentials, and that git has. */
    fixtures: z.array(exact).optional(),
    /** The first of the source files that it made where git ignores them. */
    newlyIgnored: z.array(exact).optional(),
    /** What happened meanwhile to branches, tags and HEAD, if it had no right to use git. */
    movedRefs: strings.optional(),
    /** Where it may have worked in place of its workspace. */
    strays: z.object({ worktrees: z.array(exact), inCheckout: z.array(exact) }).optional(),
  }),
  /** A session or the checks deleted or rewrote files of the user's that git lacks. `record` lists the saved copies. */
  event('userFiles.lost', { task: taskIfAny, message: z.string(), record: exact.nullable() }),
  /** Its last session ended with this question. */
  event('task.asked', { task, question: z.string() }),
  /** Nothing can be done until a question is answered. */
  event('run.awaiting', {}),
  /** The changes of an unfinished task are about to be taken out of a workspace that holds `tree`. */
  event('task.settingAside', { task, tree: exact, patch: exact }),
  event('task.setAside', { task, tree: exact }),
  /** They are about to be brought back, on top of this base. */
  event('task.returning', { task, lane: z.number().optional(), baseline: baselineSummarySchema }),
  /** The changes to the files in `conflicts` could not be. */
  event('task.returned', { task, tree: exact, conflicts: z.array(exact) }),
  /** The work has passed inspection, and goes to the integrator. `policy` is a digest of the rules that judge it. */
  event('attempt.inspected', {
    task,
    candidate: candidateSchema,
    policy: exact,
    evidence: evidenceSchema,
    unchanged: z.boolean(),
    /** How many other tasks cannot start before this one has landed. */
    waitedForBy: z.number().optional(),
  }),
  event('check.started', {
    task: taskIfAny,
    name: z.string(),
    stage: exact,
    command: z.string(),
    file: exact,
    inCopy: z.boolean(),
  }),
  event('check.ended', {
    task: taskIfAny,
    name: z.string(),
    outcome: exact,
    detail: z.string(),
    milliseconds: z.number(),
    isMissingLinter: z.boolean().optional(),
  }),
  /** The candidate has passed this trial, on top of the tree `onto`. */
  event('attempt.checked', {
    task,
    trial: z.number(),
    candidate: candidateSchema,
    onto: exact,
    policy: exact,
    evidence: evidenceSchema,
    /** The tree that the checks were given. The baseline has the one that they left. */
    tree: exact,
    baseline: baselineSummarySchema,
    needsProof: z.boolean().optional(),
    needsReview: z.boolean(),
  }),
  event('attempt.proved', { task, proof: proofSchema }),
  event('attempt.failed', { task, failure: failureSchema, evidence: evidenceSchema, retryAt: time.nullable() }),
  event('wait.started', { task: taskIfAny, reason: z.enum(['limit', 'backoff']), until: time, message: z.string() }),
  event('wait.ended', { task: taskIfAny, early: z.boolean() }),
  event('quota.spent', { target: exact, until: time }),
  /** The launch will halt once the other lanes' sessions have ended. */
  event('run.halting', {}),
  event('run.paused', {}),
  event('run.unpaused', {}),
  /** `trial` is the one that it passed. Null if the operator has accepted it without. */
  event('task.verified', {
    task,
    trial: z.number().nullable(),
    evidence: evidenceSchema,
    flags: z.array(flagSchema),
    tree: exact,
  }),
  /** The work is to be inspected again. `changed` are the files that changed while it was judged, if that is the cause. */
  event('task.unverified', { task, changed: z.array(exact).optional() }),
  /** These files change whenever they are judged, so their changes no longer hold the task up. */
  event('task.stamped', { task, paths: z.array(exact) }),
  event('task.completed', { task, commit: exact.nullable() }),
  /** A round that was completed without a commit has one now. `folder` is that round's. */
  event('round.committed', { folder: exact, commit: exact }),
  event('task.failed', { task, halt: haltSchema }),
  /** `toPerson`: its box is still open, because it has turned out to be a person's. */
  event('task.released', { task, toPerson: z.boolean().optional() }),
  event('task.rolledBack', { task, patch: exact }),
  /** One round of a finished task has been taken back. `folder` is that round's, and `commit` reverts it. */
  event('task.undone', { task, folder: exact, patch: exact, commit: exact.nullable() }),
  /** `isForNextRun`: this run is over for good, and the next one of its checklist does the task. */
  event('task.reopened', { ...reopenedSchema.shape, isForNextRun: z.boolean() }),
  /** A planning session or an audit gave nothing that can be used. */
  event('session.failed', { failure: failureSchema }),
  event('plan.asked', { question: z.string() }),
  event('plan.advanced', { to: z.enum([...PHASES, 'written']) }),
  event('plan.sentBack', { to: z.enum(PHASES), by: z.enum(['runner', 'gate', 'person']), findings: z.string() }),
  event('requirements.read', { requirements: z.array(requirementSchema) }),
  event('plan.audited', {
    approved: z.boolean(),
    findings: z.string(),
    byRequirement: z.array(z.object({ id: exact, finding: z.string() })),
    /** The text that is to be appended to the checklist. */
    addition: exact.nullable(),
    /** Why the tasks that it wrote are not. */
    problems: strings,
  }),
  event('checklist.extended', {}),
  /** What the run's finished tasks have changed, all together. */
  event('work.totalled', { files: z.number(), added: z.number(), removed: z.number() }),
  /** How the run's work stands to its base branch. Null if that has not moved. */
  event('base.compared', { comparison: comparisonSchema.nullable() }),
  /** What the checks say of a commit that no task has made. */
  event('commit.measured', { commit: exact, baseline: baselineSummarySchema }),
  /** The head's files are about to be those of the merge. The update is then opened as a task. */
  event('update.began', { update: updateSchema }),
  /** The files of an unfinished update are judged as the person has left them. That is an attempt with no session. */
  event('update.resubmitted', { task, tree: exact }),
  event('run.merged', { commit: exact }),
  event('run.ended', {
    outcome: z.enum(['completed', 'halted', 'stopped']),
    exitCode: z.number(),
    halt: haltSchema.nullable(),
    /** The task that the halt is about. */
    task: taskIfAny,
  }),
]);

export type RunEvent = z.infer<typeof runEventSchema>;
export type EventOf<Type extends RunEvent['type']> = Extract<RunEvent, { type: Type }>;
/** An event before it is given its time. */
export type NewEvent = { [Type in RunEvent['type']]: Omit<EventOf<Type>, 'at'> }[RunEvent['type']];

/** The key of the task that an event is about. */
export const taskKeyOf = (event: RunEvent): string | null => ('task' in event ? event.task : null);
