import { Box } from 'ink';
import type { ReactElement } from 'react';
import { openQuestion } from '../../../engine/log/queries.ts';
import type { TaskRecord } from '../../../engine/log/state.ts';
import { titleOf } from '../../report/overview.ts';
import type { RunSource } from '../../source.ts';
import { fit, printable, spaceBetween, truncate, widthOf } from '../../text/fit.ts';
import { heartbeatOf, stageLabel } from '../../text/heartbeat.ts';
import { describeQueue } from '../../text/lanes.ts';
import { bold, cyan, dim, red, yellow } from '../../text/style.ts';
import { useNow } from '../hooks/use-now.ts';
import { laneGrid } from '../layout.ts';
import { Line } from './Line.tsx';

const GAP = '  ';
const LABEL_WIDTH = 'Lane 16 '.length;
/** The signs of life give way until this much of the task's text can be read. */
const MIN_TITLE_WIDTH = 12;

interface Props {
  readonly source: RunSource;
  readonly lanes: number[];
  /** The task that the panes and the rows below tell of. */
  readonly watched: TaskRecord | undefined;
  readonly width: number;
}

/** Each lane's task, step and signs of life, and under them the integrator's queue. */
export function Lanes({ source, lanes, watched, width }: Props): ReactElement {
  const now = useNow();
  const { rows, columns } = laneGrid(lanes.length);
  const cellWidth = Math.floor((width - GAP.length * (columns - 1)) / columns);
  const cells = lanes.map((lane) => {
    const task = source.state.lanes.get(lane);
    const name = columns === 1 ? `Lane ${lane}`.padEnd(LABEL_WIDTH) : `${String(lane).padStart(2)} `;
    const label = task && task === watched ? bold(cyan(name)) : dim(name);
    const room = cellWidth - name.length;
    return fit(label + (task ? describeLane(source, task, now, room) : dim('idle')), cellWidth);
  });
  const lines = Array.from({ length: rows }, (_, row) => cells.filter((__, index) => index % rows === row).join(GAP));
  return (
    <Box flexDirection="column" paddingLeft={1}>
      {lines.map((line, row) => (
        <Line key={lanes[row]}>{line}</Line>
      ))}
      <Line>{truncate(`${dim('Integrator:')} ${printable(describeQueue(source.state))}`, width)}</Line>
    </Box>
  );
}

function describeLane(source: RunSource, task: TaskRecord, now: number, width: number): string {
  const { state, liveOutputs } = source;
  const title = printable(titleOf(task, width));
  if (task.state === 'failed') return spaceBetween(title, red('Failed'), width);
  if (openQuestion(task)) return spaceBetween(title, yellow('Asks'), width);
  // The countdown is in the rows below, once for all lanes.
  if (task.wait) return spaceBetween(title, yellow('Waiting'), width);
  const stage = cyan(stageLabel(state, task));
  const signs = heartbeatOf(state, task, liveOutputs, now);
  const status = (): string => [stage, ...signs.map((sign) => dim(sign))].join(dim(' · '));
  const wantedForTitle = Math.max(MIN_TITLE_WIDTH, Math.min(widthOf(title), Math.floor(width * 0.4)));
  // The last sign, how long it has been quiet, says most about a lane that nobody is watching.
  while (signs.length > 0 && widthOf(status()) + wantedForTitle >= width) signs.shift();
  return spaceBetween(title, status(), width);
}
