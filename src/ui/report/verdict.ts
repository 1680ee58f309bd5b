import { failsOnBase, listNeeds, tasksNotDone, verdictOfRun } from '../../engine/log/needs.ts';
import { unfinishedUpdate } from '../../engine/log/queries.ts';
import type { RunState } from '../../engine/log/state.ts';
import { plural } from '../../engine/text/format.ts';

/** The line that the summary and the report open with: the verdict, and the total of the diff. */
export function verdictLine(state: RunState): string {
  const diff = state.total;
  const total = diff ? ` ${plural(diff.files, 'file')} changed, +${diff.added} -${diff.removed}.` : '';
  return `${describeVerdict(state)}.${total}`;
}

function describeVerdict(state: RunState): string {
  switch (verdictOfRun(state)) {
    case 'ready':
      return 'Ready: nothing needs you';
    case 'read-first': {
      const { length } = listNeeds(state);
      return `Read first: ${plural(length, 'thing')} ${length === 1 ? 'needs' : 'need'} you`;
    }
    case 'not-ready':
      return `Not ready: ${whyNotReady(state)}`;
  }
}

function whyNotReady(state: RunState): string {
  const { length } = tasksNotDone(state);
  if (length > 0) return `${plural(length, 'task')} ${length === 1 ? 'is' : 'are'} not done`;
  if (failsOnBase(state) || unfinishedUpdate(state))
    return `the work does not fit ${unfinishedUpdate(state)?.update?.branch ?? state.started?.worktree?.base} yet`;
  if (state.audits.verdicts.at(-1)?.approved === false) return 'the audit has rejected the result';
  if (state.baseline?.expectedFailures.length) return 'tests that were written first are still red';
  return state.ended?.halt ? 'the run has halted' : 'the run has not reached its end';
}
