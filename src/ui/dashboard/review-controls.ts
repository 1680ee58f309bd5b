import { failsOnBase, tasksNotDone } from '../../engine/log/needs.ts';
import { allRecords } from '../../engine/log/queries.ts';
import { listSome, plural } from '../../engine/text/format.ts';
import { lastJudgedAttempt } from '../report/overview.ts';
import { asShownOnDashboard } from '../report/phases.ts';
import type { Controls } from './controls.ts';
import { commentPurpose } from './field-purposes.ts';

// What the keys of a review do.

export function moveToFile(controls: Controls, by: 1 | -1): void {
  if (!controls.review?.moveFile(by, controls.scroll.toLine)) moveToTask(controls, by);
}

/** It passes over the tasks that this run has not worked on. */
export function moveToTask({ state, selection, say }: Controls, by: 1 | -1): void {
  const { listing } = asShownOnDashboard(state);
  for (let index = selection.index + by; index >= 0 && index < listing.length; index += by) {
    const task = state.tasks.get(listing[index]?.key ?? '');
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
  const base = state.started?.worktree?.base;
  const butWith = despite.length > 0 ? `, with ${despite.join(' and ')}` : '';
  const conflicts = state.base?.conflicts ?? [];
  const misfit = conflicts.length > 0 ? `conflicts with ${base} in ${listSome(conflicts, 1)}` : `has failed on ${base}`;
  // The person may have merged the two by hand, or know that the failure was chance.
  const question = failsOnBase(state)
    ? `The work ${misfit}, which U has the agent mend. Try to merge all the same${butWith}?`
    : `Merge the run into ${base}${butWith}?`;
  if (objection === null) questions.confirm(question, () => choose?.('merge'));
  else say(objection);
}

export function askToUpdate(controls: Controls): void {
  const { state, questions, choose, say } = controls;
  const objection = whyNotMerge(controls);
  const base = state.started?.worktree?.base;
  if (objection !== null) say(objection);
  else if (state.base === null) say(`The run has every commit of ${base}, so there is nothing to bring in.`);
  else
    questions.confirm(`Bring ${base} into the run's branch, and have the agent mend what does not fit?`, () =>
      choose?.('update'),
    );
}
