import type { Live } from '../../engine/ports.ts';
import { currentAttempt, type RunState } from '../../engine/run/state.ts';
import { formatBytes, formatDuration, formatSpan } from '../../engine/text/format.ts';

export type Stage =
  'Preparing' | 'Baseline' | 'Plan' | 'Agent' | 'Changes' | 'Gates' | 'Build' | 'Tests' | 'Review' | 'Finishing';

const BY_ROLE = { plan: 'Plan', implement: 'Agent', review: 'Review' } as const;

export function stageOf({ current, check }: RunState): Stage {
  const attempt = current ? currentAttempt(current) : undefined;
  const session = attempt?.sessions.at(-1);
  if (check?.file.startsWith('baselines/')) return 'Baseline';
  if (!attempt || !session || attempt.failure) return 'Preparing';
  if (!session.end) return BY_ROLE[session.role];
  if (attempt.checked) return 'Finishing';
  if (check) return check.stage === 'install' || check.stage === 'build' ? 'Build' : 'Tests';
  return attempt.inspected ? 'Gates' : 'Changes';
}

/** The signs of life of whatever is running, most telling first. */
export function heartbeat(state: RunState, live: Pick<Live, 'bytes' | 'lastOutputAt'> | null, now: number): string[] {
  const attempt = state.current ? currentAttempt(state.current) : undefined;
  const session = attempt?.sessions.at(-1);
  const { check } = state;
  const quiet = live ? now - live.lastOutputAt : 0;
  return [
    attempt && `attempt ${attempt.number} of ${state.launch?.maxAttempts}`,
    check?.running
      ? formatDuration(now - Date.parse(check.at))
      : session &&
        !session.end &&
        `${formatDuration(now - session.startedAt)} of ${formatSpan(session.timeoutMinutes * 60_000)}`,
    live && formatBytes(live.bytes),
    live && `quiet ${formatDuration(quiet)}`,
  ].filter((part) => typeof part === 'string');
}
