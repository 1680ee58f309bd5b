import { z } from 'zod';

// Format 1, as it was stored. The formats are frozen: they import nothing else of the project's, so that no later
// change can alter which old logs open.

const string = z.string();
const number = z.number();
const strings = z.array(string);
const time = z.iso.datetime();
const task = string;
const halt = z.object({ kind: string, reason: string, nextAction: string });
const flags = z.array(z.object({ kind: string, message: string }));
const counts = z.object({ passed: number, failed: number, skipped: number });
const baseline = z.object({ tree: string, file: string, tests: counts, red: strings, owed: strings });
const listedTask = z.object({
  key: string,
  number: string.optional(),
  line: number,
  text: string,
  status: z.enum(['open', 'running', 'done', 'failed', 'skipped']),
  optional: z.boolean(),
  heading: string,
});
const failure = z.object({
  kind: string,
  message: string,
  output: string.optional(),
  needs: string.optional(),
  final: z.boolean().optional(),
});
const evidence = z.object({
  findings: z.array(z.object({ name: string, result: z.enum(['passed', 'failed', 'skipped']), detail: string })),
  files: z.array(
    z.object({ path: string, kind: z.enum(['added', 'modified', 'deleted', 'renamed']), from: string.optional() }),
  ),
  fileCount: number,
  added: number,
  removed: number,
  tests: z.object({ before: counts, after: counts }).nullable(),
  flags,
});
const answer = z.object({
  kind: z.enum(['completed', 'failed', 'alreadyDone', 'approved', 'rejected', 'none']),
  text: string,
});
const sessionEnd = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('replied'), answer }),
  z.object({ kind: z.enum(['failed', 'timeout']), message: string }),
  z.object({ kind: z.literal('unavailable'), message: string, remedy: string }),
  z.object({
    kind: z.literal('limited'),
    message: string,
    cause: z.enum(['quota', 'rate', 'outage', 'network']),
    until: time,
    targets: strings,
  }),
]);

/** The parts that format 2 kept or extended. */
export const PARTS = { halt, flags, counts, listedTask, failure, evidence };

/** By type: the fields of an event, other than `type` and `at`. */
export const FORMAT_1 = {
  'run.started': {
    version: z.literal(1),
    runId: string,
    workspace: string,
    tasksFile: string,
    worktree: z.object({ path: string, branch: string, base: string, repository: string }).nullable(),
  },
  'run.launched': {
    launch: string,
    agent: string,
    model: string.nullable(),
    maxAttempts: number,
    maxPauses: number,
    checksEnabled: z.boolean(),
    command: string,
  },
  notice: { level: z.enum(['info', 'warning']), message: string },
  'checklist.read': { start: number, remove: number, insert: z.array(listedTask), shift: number },
  'checklist.questioned': { questions: strings, copy: string },
  'checklist.decided': { accepted: z.boolean() },
  'checks.left': { paths: strings },
  'baseline.taken': { baseline },
  'task.opened': {
    task,
    id: string,
    line: number,
    text: string,
    baseline,
    folders: strings.nullable(),
    replaces: task.optional(),
  },
  'task.retried': { task },
  'session.started': {
    task,
    attempt: number,
    role: z.enum(['plan', 'implement', 'review']),
    agent: string,
    model: string.nullable(),
    files: string,
    timeoutMinutes: number,
    tree: string,
    outsideFiles: z.record(string, string),
  },
  'session.ended': {
    task,
    end: sessionEnd,
    tokens: number.nullable(),
    costUsd: number.nullable(),
    model: string.nullable(),
  },
  'work.seen': { task, tree: string, except: strings, offending: strings },
  'attempt.inspected': { task, evidence, unchanged: z.boolean() },
  'check.started': { name: string, stage: string, command: string, file: string, replay: z.boolean() },
  'check.ended': { name: string, outcome: string, detail: string, milliseconds: number },
  'attempt.checked': { task, evidence, baseline, needsReview: z.boolean() },
  'attempt.failed': { task, failure, evidence, retryAt: time.nullable() },
  'wait.started': { task, reason: z.enum(['limit', 'backoff']), until: time, message: string },
  'wait.ended': { early: z.boolean() },
  'quota.spent': { target: string, until: time },
  'run.paused': {},
  'run.unpaused': {},
  'task.verified': { task, evidence, flags, tree: string },
  'task.unverified': { task },
  'task.completed': { task, commit: string.nullable() },
  'task.failed': { task, halt },
  'task.released': { task },
  'task.rolledBack': { task, patch: string },
  'run.merged': { commit: string },
  'run.ended': {
    outcome: z.enum(['completed', 'halted', 'stopped']),
    exitCode: number,
    halt: halt.nullable(),
  },
};

export type StoredEvent<Format extends Record<string, z.ZodRawShape>> = {
  [Type in keyof Format]: { type: Type; at: string } & z.infer<z.ZodObject<Format[Type]>>;
}[keyof Format];

/** Throws if `written` is no event of the format. */
export function parseStored<Format extends Record<string, z.ZodRawShape>>(
  format: Format,
  written: { type: string },
): StoredEvent<Format> {
  if (!Object.hasOwn(format, written.type)) throw new Error(`no event is called ${written.type}`);
  return z.object({ type: string, at: time, ...format[written.type] }).parse(written) as StoredEvent<Format>;
}
