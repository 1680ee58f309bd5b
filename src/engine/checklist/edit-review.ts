// An agent can write to the checklist. While one may have done so, new tasks are accepted, ticks are taken back, and
// any edit that would let work go undone waits for a person.

import { isDeepStrictEqual } from 'node:util';
import { UserError } from '../errors.ts';
import { activeTasks } from '../log/queries.ts';
import type { RunLog } from '../log/run-log.ts';
import type { RunState, TaskRecord } from '../log/state.ts';
import { listSome } from '../text/format.ts';
import { compareChecklists, type Edits, findAnnotations, quote } from './edits.ts';
import type { ChecklistKeeper } from './keeper.ts';
import { ancestorsOf, type Checklist } from './model.ts';

const MAX_QUESTIONS = 50;

export interface ChecklistAccess {
  log: RunLog;
  checklist: ChecklistKeeper;
}

export const isChecklistWatched = (state: RunState): boolean =>
  state.checklistQuestion !== null || activeTasks(state).some((task) => task.watchesChecklist);

/**
 * Deals with the edits made since the session began. Returns true if one of them waits for a person's decision.
 * After a crash, `textAtCrash` is judged in place of the file, since later edits are the user's.
 */
export function reviewEdits(access: ChecklistAccess, textAtCrash: string | null = null): boolean {
  const { log, checklist } = access;
  if (!isChecklistWatched(log.state)) return false;
  const edits = findEdits(access, textAtCrash);
  logAdded(log, edits);
  reopenTicked(access, edits);
  logQuestions(access, edits.questions);
  if (edits.questions.length > 0) return true;
  announceAdded(log, edits);
  // The copy must not take in the tick of a task whose commit may yet be refused.
  if (verifiedTasks(log.state).length === 0) checklist.accept();
  return false;
}

/** While an agent is at work, the dashboard asks as soon as it sees an edit, but the file is not written to. */
export function askAboutEdits(access: ChecklistAccess): void {
  if (isChecklistWatched(access.log.state)) logQuestions(access, findEdits(access, null).questions);
}

export function acceptEdits(access: ChecklistAccess): void {
  const { log, checklist } = access;
  const edits = findEdits(access, null);
  logAdded(log, edits);
  reopenTicked(access, edits);
  announceAdded(log, edits);
  checklist.accept();
  log.record({ type: 'checklist.decided', accepted: true });
}

export function restoreChecklist({ log, checklist }: ChecklistAccess): void {
  const saved = checklist.restore();
  log.notice('info', `The earlier checklist is back.${saved ? ` The edited one is saved at ${saved}.` : ''}`);
  log.record({ type: 'checklist.decided', accepted: false });
}

const verifiedTasks = (state: RunState): TaskRecord[] => activeTasks(state).filter((task) => task.state === 'verified');

function findEdits({ log, checklist }: ChecklistAccess, text: string | null): Edits {
  const before = checklist.accepted();
  const read = (): Checklist => (text === null ? checklist.read() : checklist.parse(text));
  try {
    const ownKeys = activeTasks(log.state).map(({ key }) => key);
    for (const note of before ? findAnnotations(before, read(), ownKeys) : [])
      log.record({ type: 'checklist.annotated', ...note });
    const after = read();
    return compareChecklists(before ?? after, after);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const [firstSentence] = error.message.split(/\.\s/);
    return { added: [], ticked: [], questions: [`it can no longer be read (${firstSentence})`] };
  }
}

function reopenTicked({ log, checklist }: ChecklistAccess, { ticked }: Edits): void {
  if (ticked.length === 0) return;
  const { byKey } = checklist.read();
  const verified = verifiedTasks(log.state).flatMap(({ key }) => byKey.get(key) ?? []);
  const tickedByRunner = verified.flatMap((item) => [item, ...ancestorsOf(item)]);
  const isOwn = ({ key }: { key: string }): boolean => activeTasks(log.state).some((task) => task.key === key);
  const changes = ticked.flatMap(({ key, mark, step }) => {
    const task = byKey.get(key);
    const item = step === undefined ? task : task?.steps[step];
    const isReopened = task && item?.status === 'done' && !tickedByRunner.includes(task);
    return isReopened ? [{ task, item, mark, isOwnBoxOnly: item.markAt !== null }] : [];
  });
  if (changes.length === 0) return;
  checklist.mark(() => changes);
  // An agent that follows its plan's method ticks its own steps. The runner will, once they are verified.
  const others = new Set(
    changes.filter(({ task }) => task.steps.length === 0 || !isOwn(task)).map(({ task }) => quote(task)),
  );
  if (others.size > 0)
    log.notice('warning', `Reopened ${listSome([...others])}: ticked during a session, and not by the runner.`);
}

function logQuestions({ log, checklist }: ChecklistAccess, all: string[]): void {
  const questions = all.slice(0, MAX_QUESTIONS);
  if (isDeepStrictEqual(questions, log.state.checklistQuestion?.questions ?? [])) return;
  if (questions.length === 0) log.record({ type: 'checklist.decided', accepted: false });
  else log.record({ type: 'checklist.questioned', questions, copy: checklist.copyPath });
}

function logAdded(log: RunLog, { added }: Edits): void {
  const tasks = added.map(({ key }) => key).filter((key) => !log.state.addedDuringSessions.has(key));
  if (tasks.length > 0) log.record({ type: 'checklist.grew', tasks });
}

function announceAdded(log: RunLog, { added }: Edits): void {
  if (added.length > 0) log.notice('info', `New in the checklist: ${listSome(added.map(quote))}.`);
}
