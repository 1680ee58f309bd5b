import type { ReactElement } from 'react';
import type { TaskRecord } from '../../../engine/log/state.ts';
import type { RunSource } from '../../source.ts';
import { spaceBetween, widthOf } from '../../text/fit.ts';
import { heartbeatOf, type Stage, stageOf } from '../../text/heartbeat.ts';
import { bold, cyan, dim, green } from '../../text/style.ts';
import { SPINNER_WIDTH, Spinning } from './Spinning.tsx';

const USUAL_STAGES: Stage[] = ['Agent', 'Changes', 'Gates', 'Build', 'Tests'];

interface Props {
  readonly source: RunSource;
  /** Undefined before and between tasks. */
  readonly task: TaskRecord | undefined;
  readonly now: number;
  readonly width: number;
}

/** How far a task has got, and its signs of life. On a narrow screen the other stages go first, then the last signs. */
export function Pipeline({ source: { state, liveOutputs }, task, now, width }: Props): ReactElement {
  const room = width - SPINNER_WIDTH;
  const stage = stageOf(state, task);
  const signs = heartbeatOf(state, task, liveOutputs, now);
  const fitsBesideSigns = (text: string): boolean => widthOf(text + signs.join(' · ')) < room;

  const whichTask = task && state.lanes.size > 1 ? `${bold(task.id)} ` : '';
  const allStages = whichTask + stagesAround(stage);
  const stages = USUAL_STAGES.includes(stage) && fitsBesideSigns(allStages) ? allStages : whichTask + bold(cyan(stage));
  while (signs.length > 1 && !fitsBesideSigns(stages)) signs.pop();
  return <Spinning width={width}>{spaceBetween(stages, dim(signs.join(' · ')), room)}</Spinning>;
}

function stagesAround(current: Stage): string {
  const names = USUAL_STAGES.map((stage, index) => {
    if (stage === current) return bold(cyan(`[${stage}]`));
    return index < USUAL_STAGES.indexOf(current) ? green(stage) : dim(stage);
  });
  return names.join(dim(' › '));
}
