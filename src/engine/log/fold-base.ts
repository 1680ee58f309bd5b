import type { EventOf } from './events.ts';
import type { RunState } from './state.ts';

type BaseEvent = EventOf<'base.compared' | 'commit.measured' | 'update.began' | 'run.merged'>;

/** The part of the fold for a run's way to its base branch. */
export function applyBaseEvent(state: RunState, event: BaseEvent): void {
  switch (event.type) {
    case 'base.compared':
      state.base = event.comparison;
      break;
    case 'commit.measured':
      state.measuredCommits.set(event.commit, event.baseline);
      state.baselinesTaken++;
      break;
    case 'update.began':
      state.updateToOpen = event.update;
      state.baselinesTaken++;
      // No model is asked what kind of work it is.
      state.kinds.set(event.update.key, []);
      if (state.launch) state.launch.updatesBegun++;
      break;
    case 'run.merged':
      state.merged = true;
      state.base = null;
      state.hasUnmergedAdditions = false;
      state.undoneSinceMerge.clear();
  }
}
