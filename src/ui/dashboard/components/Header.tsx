import { Box } from 'ink';
import type { ReactElement } from 'react';
import { activeTasks, lastSession, progressOf, runWait } from '../../../engine/log/queries.ts';
import type { RunState } from '../../../engine/log/state.ts';
import { oneLine } from '../../../engine/text/clean.ts';
import { formatCount, formatDuration, formatSpan, sum } from '../../../engine/text/format.ts';
import { agentLabel, tokensOf } from '../../report/overview.ts';
import { printable, spread, widthOf } from '../../text/fit.ts';
import { bold, cyan, dim, green, yellow } from '../../text/style.ts';
import type { Model } from '../model.ts';
import { Line } from './Line.tsx';

export function bar(fraction: number, width: number, colour: (text: string) => string): string {
  const filled = Math.round(Math.max(0, Math.min(1, fraction)) * width);
  return colour('━'.repeat(filled)) + dim('─'.repeat(width - filled));
}

export function Header({ model, now }: { readonly model: Model; readonly now: number }): ReactElement {
  const { source, host, preview } = model;
  const { state } = source;
  const width = model.size.columns - 2;
  const { finished, total } = progressOf(state);
  const [task] = activeTasks(state);
  const session = task && lastSession(task);
  // With no model named, the agent's default is known only from an earlier session.
  const who = session?.model
    ? session
    : { agent: (session ?? state.launch)?.agent, model: state.defaultModel ?? state.launch?.model ?? null };
  const badges = [
    who.agent && dim(oneLine(agentLabel({ ...who, agent: who.agent }))),
    host.agentNote && yellow(host.agentNote),
    preview && cyan('preview'),
    !preview && !model.canControl && cyan('read-only'),
  ];
  const sinceEvent = source.alive && !state.ended && state.launch ? now - state.lastEventAt : 0;
  const left =
    state.ended || !source.alive
      ? null
      : estimate(state, total - finished, runWait(state) || state.pausedAt ? 0 : sinceEvent);
  const tokens = tokensOf(state);
  const facts = [
    state.launch && formatDuration(state.elapsedMs + sinceEvent),
    left !== null && `about ${formatSpan(roundedUp(left + Math.max(0, (runWait(state)?.until ?? 0) - now)))} left`,
    tokens !== null && `${formatCount(tokens)} tokens`,
  ];
  const right = facts.filter(Boolean).join(' · ');
  const count = `${finished} of ${total}`;
  const barWidth = Math.max(0, Math.min(Math.floor(width * 0.4), width - widthOf(right) - count.length - 4));
  return (
    <Box flexDirection="column">
      <Line>{` ${spread(`${bold(cyan('agy-runner'))}  ${printable(oneLine(host.title))}`, badges.filter(Boolean).join(dim(' · ')), width)}`}</Line>
      <Line>{` ${spread(`${bar(total > 0 ? finished / total : 0, barWidth, green)}  ${bold(count)}`, dim(right), width)}`}</Line>
    </Box>
  );
}

/** The mean time of this run's finished tasks, for each task left. */
function estimate(run: RunState, tasksLeft: number, sinceEvent: number): number | null {
  const { tasks } = run;
  const [current] = activeTasks(run);
  const times = [...tasks.values()].filter(({ state }) => state === 'done').map(({ workedMs }) => workedMs);
  if (times.length === 0 || tasksLeft === 0) return null;
  const mean = sum(times) / times.length;
  return mean * tasksLeft - Math.min(mean, current ? current.workedMs + sinceEvent : 0);
}

/** An estimate is no better than this. */
function roundedUp(milliseconds: number): number {
  const step = milliseconds < 55_000 ? 5000 : 60_000;
  return Math.max(1, Math.ceil(milliseconds / step)) * step;
}
