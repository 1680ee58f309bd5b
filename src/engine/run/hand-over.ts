import { quote } from '../checklist/edits.ts';
import type { Checklist, ChecklistItem } from '../checklist/model.ts';
import { whenManual } from '../checklist/permissions.ts';
import type { HaltError } from '../log/halt.ts';
import { HEAD_LANE, haltToResume, hasChangedFiles, isFinished, kindsOf, unfinishedTasks } from '../log/queries.ts';
import type { RunState, TaskRecord } from '../log/state.ts';
import { workspaceOf } from '../manage/ports.ts';
import type { Assignment } from '../task/assignment.ts';
import { listSome } from '../text/format.ts';
import type { RunPorts } from './ports.ts';

type ReleasePorts = Pick<RunPorts, 'log' | 'files' | 'lanes' | 'repository'>;

// Tasks that leave the runner's hands: the user has closed them, or they are a person's to do.

const MAX_TASKS_NAMED = 30;

export function releaseClosedTasks(ports: ReleasePorts, working: Assignment[], { byKey }: Checklist): void {
  const { log } = ports;
  for (const task of withoutWorker(log.state, working)) {
    const item = byKey.get(task.key) ?? byKey.get(task.successor ?? '');
    const isStillToDo = item !== undefined && !item.isGroup && !isFinished(item);
    if (isStillToDo) continue;
    log.record({ type: 'task.released', task: task.key });
    tellOfLeftovers(ports, task, 'was closed by hand');
  }
}

/** An agent was given the task before its kind was known. Its box is opened again. */
export function releaseToPerson(
  ports: Pick<RunPorts, 'log' | 'files' | 'checklist' | 'lanes' | 'repository'>,
  working: Assignment[],
  { byKey }: Checklist,
): void {
  const { log, checklist } = ports;
  for (const task of withoutWorker(log.state, working)) {
    const item = byKey.get(task.key);
    const isByKind = item && item.options.manual === undefined && whenManual(item, kindsOf(log.state, task.key));
    if (!isByKind || task.state === 'verified') continue;
    checklist.markTask(task.key, ' ');
    log.record({ type: 'task.released', task: task.key, toPerson: true });
    tellOfLeftovers(ports, task, 'is a task for a person');
  }
}

export function manualHalt(state: RunState, tasks: ChecklistItem[]): HaltError {
  const places = tasks.map((task) => `${quote(task)} on line ${task.line}`);
  const isOne = tasks.length === 1;
  const reason = `${listSome(places, MAX_TASKS_NAMED)} ${isOne ? 'is a task' : 'are tasks'} for a person.`;
  const wasInferred = tasks.some(({ options }) => options.manual === undefined);
  const toAgent = wasInferred ? ', or give it to the agent with <!-- runner manual: false -->' : '';
  const advice = `Do ${isOne ? 'it' : 'each'} and tick its box${toAgent}. Then run:`;
  return haltToResume(state, 'ManualTask', reason, advice);
}

const withoutWorker = (state: RunState, working: Assignment[]): TaskRecord[] =>
  unfinishedTasks(state).filter(({ key }) => !working.some(({ item }) => item.key === key));

function tellOfLeftovers(ports: ReleasePorts, task: TaskRecord, what: string): void {
  const { log, files, repository } = ports;
  if (!hasChangedFiles(task)) return;
  if (task.setAside) {
    const patch = files.locate(task.setAside.patch);
    log.notice('warning', `${quote(task)} ${what}. What was changed for it is set aside, and is only in ${patch}.`);
    return;
  }
  if (task.lane !== HEAD_LANE) {
    log.notice(
      'warning',
      `${quote(task)} ${what}. What was changed for it is left out, and is saved before its lane is used again.`,
    );
    return;
  }
  const where = repository ? `in ${workspaceOf(ports.lanes, task).path}, and is yours to commit` : 'in the workspace';
  log.notice(repository ? 'warning' : 'info', `${quote(task)} ${what}. What was changed for it is still ${where}.`);
}
