// Tasks that leave the runner's hands: the user has closed them, or they are a person's to do.

import { quote } from '../checklist/edits.ts';
import { whenManual } from '../checklist/manual.ts';
import type { Checklist, ChecklistItem } from '../checklist/model.ts';
import { HaltError, haltWithCommand } from '../log/halt.ts';
import { HEAD_LANE, isFinished, kindsOf, sessionsOf, unfinishedTasks } from '../log/queries.ts';
import type { RunState, TaskRecord } from '../log/state.ts';
import type { Assignment } from '../task/assignment.ts';
import { listSome } from '../text/format.ts';
import { type RunServices, workspaceOf } from './options.ts';

const MAX_TASKS_NAMED = 30;

export function releaseClosedTasks(services: RunServices, working: Assignment[], { byKey }: Checklist): void {
  const { log } = services;
  for (const task of withoutWorker(log.state, working)) {
    const item = byKey.get(task.key) ?? byKey.get(task.successor ?? '');
    const isStillToDo = item !== undefined && !item.isGroup && !isFinished(item);
    if (isStillToDo) continue;
    log.record({ type: 'task.released', task: task.key });
    tellOfLeftovers(services, task, 'was closed by hand');
  }
}

/** An agent was given the task before its kind was known. Its box is opened again. */
export function releaseToPerson(services: RunServices, working: Assignment[], { byKey }: Checklist): void {
  const { log, checklist } = services;
  for (const task of withoutWorker(log.state, working)) {
    const item = byKey.get(task.key);
    const isByKind = item && item.options.manual === undefined && whenManual(item, kindsOf(log.state, task.key));
    if (!isByKind || task.state === 'verified') continue;
    checklist.markTask(task.key, ' ');
    log.record({ type: 'task.released', task: task.key, toPerson: true });
    tellOfLeftovers(services, task, 'is a task for a person');
  }
}

export function manualHalt(tasks: ChecklistItem[], resumeCommand: string): HaltError {
  const places = tasks.map((task) => `${quote(task)} on line ${task.line}`);
  const isOne = tasks.length === 1;
  const reason = `${listSome(places, MAX_TASKS_NAMED)} ${isOne ? 'is a task' : 'are tasks'} for a person.`;
  const wasInferred = tasks.some(({ options }) => options.manual === undefined);
  const toAgent = wasInferred ? ', or give it to the agent with <!-- runner manual: false -->' : '';
  const advice = `Do ${isOne ? 'it' : 'each'} and tick its box${toAgent}. Then run:`;
  return new HaltError(haltWithCommand('ManualTask', reason, advice, resumeCommand));
}

const withoutWorker = (state: RunState, working: Assignment[]): TaskRecord[] =>
  unfinishedTasks(state).filter(({ key }) => !working.some(({ item }) => item.key === key));

function tellOfLeftovers({ log, files, repository, lanes }: RunServices, task: TaskRecord, what: string): void {
  const changedFiles = sessionsOf(task).some(({ tree, seen }) => seen && seen.tree !== tree);
  if (!changedFiles) return;
  if (task.setAside) {
    const patch = files.locate(task.setAside.patch);
    log.notice('warning', `${quote(task)} ${what}. What was changed for it is set aside, and is only in ${patch}.`);
    return;
  }
  if (task.lane !== HEAD_LANE) {
    log.notice(
      'warning',
      `${quote(task)} ${what}. What was changed for it is left out. "agy-runner diff --task ${task.id}" shows it.`,
    );
    return;
  }
  const where = repository ? `in ${workspaceOf({ lanes }, task).path}, and is yours to commit` : 'in the workspace';
  log.notice(repository ? 'warning' : 'info', `${quote(task)} ${what}. What was changed for it is still ${where}.`);
}
