import type { RunEvent } from './events.ts';
import { taskKeyOf } from './events.ts';
import type { RunState, TimeSpan } from './state.ts';

/** The part of the fold that notes what each task was doing when. `state` has taken the event in. */
export function extendTimeline(state: RunState, event: RunEvent, at: number): void {
  const { timeline, elapsedMs: now } = state;
  const end = (key: string | null): void => {
    const span = timeline.open.get(key);
    if (span) span.to = now;
    timeline.open.delete(key);
  };
  if (event.type === 'run.launched') timeline.launches.push({ from: now, at });
  if (event.type === 'run.launched' || event.type === 'run.ended') {
    for (const key of [...timeline.open.keys()]) end(key);
    return;
  }
  // A merge or a commit that follows the run is no part of its night.
  const kind = state.ended || state.isOffline ? undefined : kindAfter(event, state);
  if (kind === undefined) return;
  const key = event.type === 'command.accepted' && 'task' in event.command ? event.command.task : taskKeyOf(event);
  if (timeline.open.get(key)?.kind === kind) return;
  end(key);
  if (key !== null && state.awaitingSince === null && timeline.open.get(null)?.kind === 'asking') end(null);
  if (kind === null) return;
  const task = key === null ? undefined : state.tasks.get(key);
  const span: TimeSpan = {
    kind,
    task: task ? { lane: task.lane, folder: task.folder } : null,
    from: now,
    to: null,
  };
  timeline.spans.push(span);
  timeline.open.set(key, span);
}

/** Null if the event ends what was being done, and undefined if it says nothing of that. */
function kindAfter(event: RunEvent, { openTrials }: RunState): TimeSpan['kind'] | null | undefined {
  switch (event.type) {
    case 'session.started':
      return ['review', 'gate', 'audit'].includes(event.role) ? 'review' : 'agent';
    case 'trial.started':
      return 'checks';
    case 'trial.ended':
      return [...openTrials.values()].some(({ task }) => task === event.task) ? 'checks' : null;
    case 'attempt.inspected':
      return 'queued';
    case 'wait.started':
      return 'waiting';
    case 'task.asked':
    case 'run.awaiting':
      return 'asking';
    case 'run.paused':
      return 'paused';
    case 'command.accepted':
      return event.command.type === 'answer' ? null : undefined;
    case 'session.ended':
    case 'wait.ended':
    case 'run.unpaused':
    case 'attempt.failed':
    case 'task.setAside':
    case 'task.released':
    case 'task.failed':
    case 'task.completed':
      return null;
    default:
      return undefined;
  }
}
