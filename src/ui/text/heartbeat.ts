import { activeTasks, currentAttempt } from '../../engine/log/queries.ts';
import type { RunState } from '../../engine/log/state.ts';
import { formatBytes, formatDuration, formatSpan } from '../../engine/text/format.ts';
import type { LiveOutput } from '../../live-output.ts';

export type Stage =
  'Preparing' | 'Baseline' | 'Plan' | 'Agent' | 'Changes' | 'Gates' | 'Build' | 'Tests' | 'Review' | 'Finishing';

const BY_ROLE: Record<string, Stage> = { plan: 'Plan', implement: 'Agent', review: 'Review' };

export function stageOf(state: RunState): Stage {
  const [current] = activeTasks(state);
  const check = current?.check;
  const attempt = current ? currentAttempt(current) : undefined;
  const session = attempt?.sessions.at(-1);
  if (state.own.check) return 'Baseline';
  if (!attempt || !session || attempt.failure) return 'Preparing';
  if (!session.end) return BY_ROLE[session.role] ?? 'Agent';
  if (attempt.checked) return 'Finishing';
  if (check) return check.stage === 'install' || check.stage === 'build' ? 'Build' : 'Tests';
  return attempt.inspected ? 'Gates' : 'Changes';
}

/** The signs of life of whatever is running, most telling first. */
export function heartbeat(
  state: RunState,
  live: Pick<LiveOutput, 'bytes' | 'lastOutputAt'> | null,
  now: number,
): string[] {
  const [task] = activeTasks(state);
  const attempt = task && currentAttempt(task);
  const session = attempt?.sessions.at(-1);
  const check = state.own.check ?? task?.check;
  const quiet = live ? now - live.lastOutputAt : 0;
  return [
    attempt && `attempt ${attempt.number} of ${state.launch?.maxAttempts}`,
    check?.running
      ? formatDuration(now - check.startedAt)
      : session &&
        !session.end &&
        `${formatDuration(now - session.startedAt)} of ${formatSpan(session.timeoutMinutes * 60_000)}`,
    live && formatBytes(live.bytes),
    live && `quiet ${formatDuration(quiet)}`,
  ].filter((part) => typeof part === 'string');
}
