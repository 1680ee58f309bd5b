import * as z from 'zod';
import { TASK_STATUSES } from '../checklist/model.ts';
import { AGENT_NAMES } from '../config/schema.ts';
import { evidence, failure, flag, testCounts } from '../verify/evidence.ts';
import { answer } from '../verify/markers.ts';
import { halt } from './kinds.ts';

export const FORMAT_VERSION = 1;

const event = <K extends string, T extends z.ZodRawShape>(type: K, shape: T) =>
  z.object({ type: z.literal(type), at: z.iso.datetime(), ...shape });
const strings = z.array(z.string());
const time = z.iso.datetime();
/** The task's key; see `Box.key`. */
const task = z.string();

const listed = z.object({
  key: z.string(),
  /** The task's own number, where that is its id. */
  number: z.string().optional(),
  line: z.number(),
  text: z.string(),
  status: z.enum(TASK_STATUSES),
  optional: z.boolean(),
  heading: z.string(),
});
export type Listed = z.infer<typeof listed>;

const worktree = z.object({ path: z.string(), branch: z.string(), base: z.string(), repository: z.string() });
export type Worktree = z.infer<typeof worktree>;

const measured = z.object({
  tree: z.string(),
  /** In the run's folder: the `Baseline`. */
  file: z.string(),
  tests: testCounts,
  red: strings,
  owed: strings,
});
export type Measured = z.infer<typeof measured>;

const role = z.enum(['plan', 'implement', 'review']);
export type Role = z.infer<typeof role>;

const sessionEnd = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('replied'), answer }),
  z.object({ kind: z.enum(['failed', 'timeout']), message: z.string() }),
  z.object({ kind: z.literal('unavailable'), message: z.string(), remedy: z.string() }),
  z.object({
    kind: z.literal('limited'),
    message: z.string(),
    cause: z.enum(['quota', 'rate', 'outage', 'network']),
    until: time,
    /** The models that are out until then, as `agent:model`. */
    targets: strings,
  }),
]);
export type SessionEnd = z.infer<typeof sessionEnd>;

export const runEvent = z.discriminatedUnion('type', [
  event('run.started', {
    version: z.number(),
    runId: z.string(),
    workspace: z.string(),
    tasksFile: z.string(),
    worktree: worktree.nullable(),
  }),
  event('run.launched', {
    launch: z.string(),
    agent: z.enum(AGENT_NAMES),
    model: z.string().nullable(),
    maxAttempts: z.number(),
    maxPauses: z.number(),
    checksEnabled: z.boolean(),
    /** The command that resumes this run. */
    command: z.string(),
  }),
  event('notice', { level: z.enum(['info', 'warning']), message: z.string() }),
  /** A splice of the task list, so that the log stays linear. `shift` moves the lines of the tasks after it. */
  event('checklist.read', { start: z.number(), remove: z.number(), insert: z.array(listed), shift: z.number() }),
  event('checklist.questioned', { questions: strings, copy: z.string() }),
  event('checklist.decided', { accepted: z.boolean() }),
  event('checks.left', { paths: strings }),
  event('baseline.taken', { baseline: measured }),
  event('task.opened', {
    task,
    id: z.string(),
    line: z.number(),
    text: z.string(),
    baseline: measured,
    folders: strings.nullable(),
    /** The task of which this is a rewording, and whose work it takes over. */
    replaces: task.optional(),
  }),
  event('task.retried', { task }),
  event('session.started', {
    task,
    attempt: z.number(),
    role,
    agent: z.enum(AGENT_NAMES),
    model: z.string().nullable(),
    /** The start of the names of its prompt and output files. */
    files: z.string(),
    timeoutMinutes: z.number(),
    tree: z.string(),
    outsideFiles: z.record(z.string(), z.string()),
  }),
  event('session.ended', {
    task,
    end: sessionEnd,
    tokens: z.number().nullable(),
    costUsd: z.number().nullable(),
    model: z.string().nullable(),
  }),
  event('work.seen', {
    task,
    tree: z.string(),
    /** Not the session's doing: edited after the runner had died, or ignored until now. */
    except: strings,
    /** Protected files that it changed; in a read-only session, all that it changed. */
    offending: strings,
  }),
  event('attempt.inspected', { task, evidence, unchanged: z.boolean() }),
  event('check.started', {
    name: z.string(),
    stage: z.string(),
    command: z.string(),
    file: z.string(),
    replay: z.boolean(),
  }),
  event('check.ended', { name: z.string(), outcome: z.string(), detail: z.string(), milliseconds: z.number() }),
  event('attempt.checked', { task, evidence, baseline: measured, needsReview: z.boolean() }),
  event('attempt.failed', { task, failure, evidence, retryAt: time.nullable() }),
  event('wait.started', { task, reason: z.enum(['limit', 'backoff']), until: time, message: z.string() }),
  event('wait.ended', { early: z.boolean() }),
  event('quota.spent', { target: z.string(), until: time }),
  event('run.paused', {}),
  event('run.unpaused', {}),
  event('task.verified', { task, evidence, flags: z.array(flag), tree: z.string() }),
  event('task.unverified', { task }),
  event('task.completed', { task, commit: z.string().nullable() }),
  event('task.failed', { task, halt }),
  event('task.released', { task }),
  event('task.rolledBack', { task, patch: z.string() }),
  event('run.merged', { commit: z.string() }),
  event('run.ended', {
    outcome: z.enum(['completed', 'halted', 'stopped']),
    exitCode: z.number(),
    halt: halt.nullable(),
  }),
]);

export type RunEvent = z.infer<typeof runEvent>;
export type EventOf<K extends RunEvent['type']> = Extract<RunEvent, { type: K }>;
export type NewEvent = { [K in RunEvent['type']]: Omit<EventOf<K>, 'at'> }[RunEvent['type']];
