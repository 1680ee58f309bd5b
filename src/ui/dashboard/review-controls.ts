import { tasksNotDone } from '../../engine/log/needs.ts';
import { allRecords } from '../../engine/log/queries.ts';
import { plural } from '../../engine/text/format.ts';
import { lastJudgedAttempt } from '../report/overview.ts';
import type { Controls } from './controls.ts';
import { commentPurpose } from './field-purposes.ts';

// What the keys of a review do.

export function moveToFile(controls: Controls, by: 1 | -1): void {
  if (!controls.review?.moveFile(by, controls.scroll.toLine)) moveToTask(controls, by);
}

/** It passes over the tasks that this run has not worked on. */
export function moveToTask({ state, selection, say }: Controls, by: 1 | -1): void {
  for (let index = selection.index + by; index >= 0 && index < state.listing.length; index += by) {
    const task = state.tasks.get(state.listing[index]?.key ?? '');
    if (task && lastJudgedAttempt(task)) {
      selection.moveTask(index - selection.index);
      return;
    }
  }
  say(`There is no ${by > 0 ? 'later' : 'earlier'} diff.`);
}

export function startComment({ review, selection, field, say }: Controls): void {
  if (!review?.place) {
    say('There is no file here to comment on.');
    return;
  }
  selection.pin();
  field.open(commentPurpose(review.place, review.comment));
}

export function askToSendComments({ state, comments, questions, choose, selection, view }: Controls): void {
  questions.confirm(
    `Send ${plural(comments.length, 'comment')} to the agent, as ${state.merged ? 'the task of a new run' : 'one more task'}?`,
    () => {
      selection.follow();
      view.open(null);
      choose?.('revise');
    },
  );
}

/** Null if the run can be merged. */
export function whyNotMerge({ state, isOver }: Controls): string | null {
  if (!state.started?.worktree) return 'This run works in your own checkout, so there is nothing to merge.';
  if (!isOver) return 'The run is still at work. It can be merged once it has ended or is stopped.';
  if (state.merged) return 'The run is merged already.';
  return allRecords(state).some(({ commit }) => commit !== null) ? null : 'The run has no commit to merge.';
}

export function askToMerge(controls: Controls): void {
  const { state, comments, questions, choose, say } = controls;
  const objection = whyNotMerge(controls);
  const { length: left } = tasksNotDone(state);
  const despite = [
    comments.length > 0 && `${plural(comments.length, 'comment')} not sent`,
    left > 0 && `${plural(left, 'task')} not done`,
  ].filter(Boolean);
  const question = `Merge the run into ${state.started?.worktree?.base}${despite.length > 0 ? `, with ${despite.join(' and ')}` : ''}?`;
  if (objection === null) questions.confirm(question, () => choose?.('merge'));
  else say(objection);
}
