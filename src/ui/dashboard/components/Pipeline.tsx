import type { ReactElement } from 'react';
import type { TaskRecord } from '../../../engine/log/state.ts';
import type { RunSource } from '../../source.ts';
import { spaceBetween, widthOf } from '../../text/fit.ts';
import { heartbeatOf, stageLabel } from '../../text/heartbeat.ts';
import { bold, cyan, dim, green } from '../../text/style.ts';
import { SPINNER_WIDTH, Spinning } from './Spinning.tsx';

const USUAL_STAGES = ['Agent', 'Changes', 'Gates', 'Build', 'Tests'];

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
  const stage = stageLabel(state, task);
  const signs = heartbeatOf(state, task, liveOutputs, now);
  const fitsBesideSigns = (text: string): boolean => widthOf(text + signs.join(' · ')) < room;

  const whichTask = task && state.lanes.size > 1 ? `${bold(task.id)} ` : '';
  const allStages = whichTask + stagesAround(stage, task?.baseline.stages);
  const stages = USUAL_STAGES.includes(stage) && fitsBesideSigns(allStages) ? allStages : whichTask + bold(cyan(stage));
  while (signs.length > 1 && !fitsBesideSigns(stages)) signs.pop();
  return <Spinning width={width}>{spaceBetween(stages, dim(signs.join(' · ')), room)}</Spinning>;
}

/** `checkStages` are those that the project's checks have, if that is known. */
function stagesAround(current: string, checkStages: string[] | undefined): string {
  const isMissing = (stage: string): boolean =>
    (stage === 'Build' && checkStages?.includes('build') === false) || (stage === 'Tests' && checkStages?.length === 0);
  const stages = USUAL_STAGES.filter((stage) => stage === current || !isMissing(stage));
  const names = stages.map((stage, index) => {
    if (stage === current) return bold(cyan(`[${stage}]`));
    return index < stages.indexOf(current) ? green(stage) : dim(stage);
  });
  return names.join(dim(' › '));
}
