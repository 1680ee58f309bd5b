import { Box } from 'ink';
import type { ReactElement } from 'react';
import { activeTasks, lastSession, progressOf, runWait } from '../../../engine/log/queries.ts';
import type { RunState, TaskRecord } from '../../../engine/log/state.ts';
import { oneLine } from '../../../engine/text/clean.ts';
import { formatCount, formatDuration, formatSpan, plural, sum } from '../../../engine/text/format.ts';
import { agentLabel, tokensOf } from '../../report/overview.ts';
import { asShown } from '../../report/phases.ts';
import type { RunSource } from '../../source.ts';
import { printable, spaceBetween, widthOf } from '../../text/fit.ts';
import { bold, cyan, dim, green, progressBar, yellow } from '../../text/style.ts';
import { useNow } from '../hooks/use-now.ts';
import { Line } from './Frame.tsx';

const MAX_BAR_SHARE = 0.4;
const GAP = '  ';

interface Props {
  readonly source: RunSource;
  /** The task whose agent is named. */
  readonly task: TaskRecord | undefined;
  readonly title: string;
  readonly agentNote: string | undefined;
  readonly badge: string | null;
  readonly commentCount: number;
  readonly width: number;
}

export function Header({ source, task, title, agentNote, badge, commentCount, width }: Props): ReactElement {
  const now = useNow();
  const name = bold(cyan('agy-runner')) + GAP + printable(oneLine(title));
  const unsent = commentCount > 0 ? bold(yellow(`${plural(commentCount, 'comment')} to send`)) : '';
  const labels = [unsent, dim(agentOf(source.state, task)), yellow(agentNote ?? ''), cyan(badge ?? '')].filter(Boolean);

  const { finished, total } = progressOf(asShown(source.state));
  const count = `${finished} of ${total}`;
  const figures = figuresOf(source, now).join(' · ');
  const roomForBar = width - widthOf(GAP + count + GAP + figures);
  const barWidth = Math.max(0, Math.min(Math.floor(width * MAX_BAR_SHARE), roomForBar));
  const bar = progressBar(total > 0 ? finished / total : 0, barWidth, green);

  return (
    <Box flexDirection="column" paddingLeft={1}>
      <Line>{spaceBetween(name, labels.join(dim(' · ')), width)}</Line>
      <Line>{spaceBetween(bar + GAP + bold(count), dim(figures), width)}</Line>
    </Box>
  );
}

function agentOf({ launch, defaultModel }: RunState, task: TaskRecord | undefined): string {
  const session = task && lastSession(task);
  const agent = session?.agent ?? launch?.agent;
  // With no model named, the agent's default is known only from an earlier session.
  const model = session?.model ?? defaultModel ?? launch?.model ?? null;
  return agent ? oneLine(agentLabel({ agent, model })) : '';
}

function figuresOf({ state, alive }: RunSource, now: number): string[] {
  if (!state.launch) return [];
  const isGoing = alive && !state.ended;
  const figures = [formatDuration(state.elapsedMs + (isGoing ? now - state.lastEventAt : 0))];
  const timeLeft = isGoing ? estimateTimeLeft(state, now) : null;
  if (timeLeft !== null) figures.push(`about ${formatSpan(timeLeft)} left`);
  const tokens = tokensOf(state);
  if (tokens !== null) figures.push(`${formatCount(tokens)} tokens`);
  return figures;
}

/** The mean time of this run's finished tasks for each task left, and the rest of any wait. Null if there is no telling. */
function estimateTimeLeft(state: RunState, now: number): number | null {
  const { finished, total } = progressOf(state);
  const times = [...state.tasks.values()].filter((task) => task.state === 'done').map(({ workedMs }) => workedMs);
  if (times.length === 0 || finished === total) return null;
  const mean = sum(times) / times.length;
  const wait = runWait(state);
  const workedSinceEvent = wait || state.pausedAt !== null ? 0 : now - state.lastEventAt;
  const alreadyWorked = sum(activeTasks(state).map(({ workedMs }) => Math.min(mean, workedMs + workedSinceEvent)));
  const stillToWait = wait ? Math.max(0, wait.until - now) : 0;
  const atOnce = Math.max(1, state.lanes.size);
  return roundUp((mean * (total - finished) - alreadyWorked) / atOnce + stillToWait);
}

/** To five seconds within the last minute, and otherwise to a minute. An estimate is no better than that. */
function roundUp(milliseconds: number): number {
  const step = milliseconds < 55_000 ? 5000 : 60_000;
  return Math.max(1, Math.ceil(milliseconds / step)) * step;
}
