// The events of format 1, as the first release stored them. This file is frozen: it imports nothing of the project's,
// so that no later change can alter which old logs open.
import * as z from 'zod';

/** A function, so that the schemas are built only when an old log is read. */
export function format1EventSchema() {
  const event = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
    z.object({ type: z.literal(type), at: z.iso.datetime(), ...shape });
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

  return z.discriminatedUnion('type', [
    event('run.started', {
      version: z.literal(1),
      runId: string,
      workspace: string,
      tasksFile: string,
      worktree: z.object({ path: string, branch: string, base: string, repository: string }).nullable(),
    }),
    event('run.launched', {
      launch: string,
      agent: string,
      model: string.nullable(),
      maxAttempts: number,
      maxPauses: number,
      checksEnabled: z.boolean(),
      command: string,
    }),
    event('notice', { level: z.enum(['info', 'warning']), message: string }),
    event('checklist.read', { start: number, remove: number, insert: z.array(listedTask), shift: number }),
    event('checklist.questioned', { questions: strings, copy: string }),
    event('checklist.decided', { accepted: z.boolean() }),
    event('checks.left', { paths: strings }),
    event('baseline.taken', { baseline }),
    event('task.opened', {
      task,
      id: string,
      line: number,
      text: string,
      baseline,
      folders: strings.nullable(),
      replaces: task.optional(),
    }),
    event('task.retried', { task }),
    event('session.started', {
      task,
      attempt: number,
      role: z.enum(['plan', 'implement', 'review']),
      agent: string,
      model: string.nullable(),
      files: string,
      timeoutMinutes: number,
      tree: string,
      outsideFiles: z.record(string, string),
    }),
    event('session.ended', {
      task,
      end: sessionEnd,
      tokens: number.nullable(),
      costUsd: number.nullable(),
      model: string.nullable(),
    }),
    event('work.seen', { task, tree: string, except: strings, offending: strings }),
    event('attempt.inspected', { task, evidence, unchanged: z.boolean() }),
    event('check.started', { name: string, stage: string, command: string, file: string, replay: z.boolean() }),
    event('check.ended', { name: string, outcome: string, detail: string, milliseconds: number }),
    event('attempt.checked', { task, evidence, baseline, needsReview: z.boolean() }),
    event('attempt.failed', { task, failure, evidence, retryAt: time.nullable() }),
    event('wait.started', { task, reason: z.enum(['limit', 'backoff']), until: time, message: string }),
    event('wait.ended', { early: z.boolean() }),
    event('quota.spent', { target: string, until: time }),
    event('run.paused', {}),
    event('run.unpaused', {}),
    event('task.verified', { task, evidence, flags, tree: string }),
    event('task.unverified', { task }),
    event('task.completed', { task, commit: string.nullable() }),
    event('task.failed', { task, halt }),
    event('task.released', { task }),
    event('task.rolledBack', { task, patch: string }),
    event('run.merged', { commit: string }),
    event('run.ended', {
      outcome: z.enum(['completed', 'halted', 'stopped']),
      exitCode: number,
      halt: halt.nullable(),
    }),
  ]);
}

export type Format1Event = z.infer<ReturnType<typeof format1EventSchema>>;
