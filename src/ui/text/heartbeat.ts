import { outputFile } from '../../engine/log/file-names.ts';
import { activeTasks, currentAttempt, integratorQueue, openQuestion } from '../../engine/log/queries.ts';
import type { CheckProgress, RunState, SessionRecord, TaskRecord } from '../../engine/log/state.ts';
import { formatBytes, formatDuration, formatSpan } from '../../engine/text/format.ts';
import type { LiveOutput } from '../../live-output.ts';

export type Stage =
  | 'Preparing'
  | 'Baseline'
  | 'Classifying'
  | 'Requirements'
  | 'Research'
  | 'Checklist'
  | 'Gate'
  | 'Audit'
  | 'Plan'
  | 'Agent'
  | 'Changes'
  | 'Gates'
  | 'Build'
  | 'Tests'
  | 'Review'
  | 'Asking'
  | 'Queued'
  | 'Finishing';

const STAGE_OF_ROLE: Record<string, Stage> = {
  plan: 'Plan',
  implement: 'Agent',
  review: 'Review',
  classify: 'Classifying',
  requirements: 'Requirements',
  research: 'Research',
  checklist: 'Checklist',
  gate: 'Gate',
  audit: 'Audit',
};

// In this file a `task` that is undefined stands for the run itself, before or between tasks.

export function stageOf(state: RunState, task: TaskRecord | undefined): Stage {
  const session = runningOwnSession(state) ?? runningSession(task);
  if (session) return STAGE_OF_ROLE[session.role] ?? 'Agent';
  if (!task) return state.own.check ? 'Baseline' : 'Preparing';
  if (state.own.check?.running && !task.check?.running) return 'Baseline';
  const attempt = currentAttempt(task);
  if (!attempt || attempt.failure) return 'Preparing';
  if (openQuestion(task)) return 'Asking';
  if (task.exchanges.at(-1)?.session === attempt.sessions.at(-1)?.files) return 'Preparing';
  if (integratorQueue(state).indexOf(task) > 0) return 'Queued';
  if (attempt.checked) return 'Finishing';
  if (task.check) return task.check.stage === 'install' || task.check.stage === 'build' ? 'Build' : 'Tests';
  return attempt.inspected ? 'Gates' : 'Changes';
}

/** A task's signs of life, the most telling first. */
export function heartbeatOf(
  state: RunState,
  task: TaskRecord | undefined,
  outputs: readonly LiveOutput[],
  now: number,
): string[] {
  const attempt = task && currentAttempt(task);
  const session = runningOwnSession(state) ?? runningSession(task);
  const check = runningCheck(state, task);
  const output = liveOutputOf(state, task, outputs);
  const signs: string[] = [];
  if (attempt) signs.push(`attempt ${attempt.number} of ${state.launch?.maxAttempts}`);
  if (session) {
    signs.push(`${formatDuration(now - session.startedAt)} of ${formatSpan(session.timeoutMinutes * 60_000)}`);
  } else if (check) {
    signs.push(formatDuration(now - check.startedAt));
  }
  if (output) signs.push(formatBytes(output.bytes), `quiet ${formatDuration(now - output.lastOutputAt)}`);
  return signs;
}

/** The output of the session or the check that a task is in. */
export function liveOutputOf(
  state: RunState,
  task: TaskRecord | undefined,
  outputs: readonly LiveOutput[],
): LiveOutput | undefined {
  const session = runningOwnSession(state) ?? runningSession(task);
  const file = session ? outputFile(session) : runningCheck(state, task)?.file;
  return outputs.find((output) => output.file === file);
}

/** The task's own check, or else the baseline's, which it waits for. */
export function runningCheck(state: RunState, task: TaskRecord | undefined): CheckProgress | undefined {
  if (task?.check?.running) return task.check;
  if (runningSession(task)) return undefined;
  return state.own.check?.running ? state.own.check : undefined;
}

/** One line for each task in flight, or one for the run if there is none. A task is named if it is one of several. */
export function describeEachTask(state: RunState, describe: (task: TaskRecord | undefined) => string): string[] {
  const tasks = activeTasks(state);
  if (tasks.length <= 1) return [describe(tasks[0])];
  return tasks.map((task) => `task ${task.id}: ${describe(task)}`);
}

export function runningOwnSession({ own, launch, ended }: RunState): SessionRecord | undefined {
  const session = own.sessions.at(-1);
  return session?.end === null && session.launch === launch?.id && !ended ? session : undefined;
}

function runningSession(task: TaskRecord | undefined): SessionRecord | undefined {
  const attempt = task && currentAttempt(task);
  if (!attempt || attempt.failure) return undefined;
  const session = attempt.sessions.at(-1);
  return session?.end === null ? session : undefined;
}
