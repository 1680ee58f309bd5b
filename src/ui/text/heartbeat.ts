import { outputFile } from '../../engine/log/file-names.ts';
import { activeTasks, currentAttempt, isCheckingUsersCheckout } from '../../engine/log/queries.ts';
import { integratorQueue, stageOf, type TaskStage } from '../../engine/log/stage.ts';
import type { CheckProgress, RunState, SessionRecord, TaskRecord } from '../../engine/log/state.ts';
import { capitalised, formatBytes, formatDuration, formatSpan } from '../../engine/text/format.ts';
import type { LiveOutput } from '../../live-output.ts';

const LABEL_OF_ROLE: Record<string, string> = {
  plan: 'Approach',
  implement: 'Agent',
  resolve: 'Agent',
  review: 'Review',
  classify: 'Classifying',
  requirements: 'Requirements',
  research: 'Research',
  checklist: 'Checklist',
  gate: 'Plan review',
  audit: 'Audit',
};

const LABEL_OF_STAGE: Partial<Record<TaskStage, string>> = {
  inspecting: 'Changes',
  proving: 'Proof',
  reviewing: 'Review',
  objected: 'Finishing',
  passed: 'Finishing',
  committing: 'Finishing',
  asking: 'Asking',
};

// In this file a `task` that is undefined stands for the run itself, before or between tasks.

/** A word for what the task is at: its stage, or the part of that which is running. */
export function stageLabel(state: RunState, task: TaskRecord | undefined): string {
  const session = runningOwnSession(state) ?? runningSession(task);
  if (session) return LABEL_OF_ROLE[session.role] ?? 'Agent';
  if (isCheckingUsersCheckout(state)) return 'Your checkout';
  if (!task) return state.own.check && state.own.check.stage !== 'install' ? 'Baseline' : 'Preparing';
  if (state.own.check?.running && !task.check?.running) return 'Baseline';
  const { checking, waiting } = integratorQueue(state);
  if (waiting.includes(task) && (checking.length > 0 || waiting[0] !== task)) return 'Queued';
  const stage = stageOf(task);
  if (stage !== 'queued' && stage !== 'checking' && !task.borrowed) return LABEL_OF_STAGE[stage] ?? 'Preparing';
  const trials = task.attempts.at(-1)?.trials ?? [];
  const purpose = trials.findLast(({ result, place }) => result === null && (place.isCopy || task.borrowed))?.purpose;
  if (purpose) return capitalised(purpose);
  if (!task.check) return 'Gates';
  return task.check.stage === 'install' || task.check.stage === 'build' ? 'Build' : 'Tests';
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
