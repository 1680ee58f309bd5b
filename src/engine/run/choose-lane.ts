import type { Checklist, ChecklistItem } from '../checklist/model.ts';
import { taskRewordedAs } from '../land/open-task.ts';
import { HEAD_LANE, unfinishedRecord, unfinishedTasks } from '../log/queries.ts';
import type { RunState, TaskRecord } from '../log/state.ts';
import type { Assignment } from '../task/assignment.ts';
import type { RunPorts } from './ports.ts';

/** The unfinished tasks whose work lies in a lane. */
export const laneHolders = (state: RunState): TaskRecord[] =>
  unfinishedTasks(state).filter(({ setAside }) => setAside?.stage !== 'away');

/**
 * Undefined if none is free. A task that has begun stays where its work is. The head and the side lanes are never in use
 * together, so a run that is resumed with another `--jobs` first finishes what lies in the lanes that it had.
 */
export function laneFor(
  { log, lanes, settings }: Pick<RunPorts, 'log' | 'settings' | 'lanes'>,
  checklist: Checklist,
  item: ChecklistItem,
  busy: Assignment[],
): number | undefined {
  const withWorker = busy.map(({ workspace }) => workspace.lane);
  const ifNoWorker = (lane: number): number | undefined => (withWorker.includes(lane) ? undefined : lane);
  const begun = unfinishedRecord(log.state, item.key) ?? taskRewordedAs(log.state, checklist, item);
  if (begun && !begun.setAside) return ifNoWorker(begun.lane);
  const taken = [...withWorker, ...laneHolders(log.state).map(({ lane }) => lane)];
  if (taken.includes(HEAD_LANE) || (taken.length === 0 && settings.jobs === 1)) return ifNoWorker(HEAD_LANE);
  return [...lanes.keys()].find((lane) => lane !== HEAD_LANE && !taken.includes(lane));
}
