import type { Checklist } from '../checklist/model.ts';
import { activeTasks } from '../log/queries.ts';
import type { TaskRecord } from '../log/state.ts';
import { workspaceOf } from '../manage/ports.ts';
import { setAside } from '../task/set-aside.ts';
import { obstacleTo } from './obstacles.ts';
import type { RunPorts } from './ports.ts';
import { readyTasks } from './task-order.ts';
// Which unfinished tasks must give up their lanes.

/** `working` are the keys of the tasks that have a worker. */
export function tasksInTheWay(
  ports: Pick<RunPorts, 'log' | 'settings'>,
  checklist: Checklist,
  scope: string | null,
  working: string[],
): TaskRecord[] {
  const { log, settings } = ports;
  const { state } = log;
  const idle = activeTasks(state).filter(
    (task) => task.state !== 'verified' && !task.setAside && !working.includes(task.key),
  );
  // They were begun on work that has since been taken out.
  if (idle.length === 0 || state.hasUncheckedUndo) return idle;
  const isReopenedTaskDue =
    state.reopened.size > 0 &&
    [...readyTasks(state, checklist, scope, working)].some(
      (item) => state.reopened.has(item.key) && !obstacleTo(ports, checklist, item),
    );
  return idle.filter(({ key }) => {
    const item = checklist.byKey.get(key);
    const isStuck = item !== undefined && obstacleTo(ports, checklist, item) !== null;
    return isStuck ? settings.keepGoing || isReopenedTaskDue : isReopenedTaskDue && !state.reopened.has(key);
  });
}

export async function setTasksAside(
  ports: Pick<RunPorts, 'log' | 'files' | 'lanes'>,
  tasks: TaskRecord[],
): Promise<void> {
  for (const task of tasks) await setAside(ports, workspaceOf(ports.lanes, task), task);
}
