import { type EventOf, type ListedTask, PHASES, type Phase } from '../../engine/log/events.ts';
import { isAtGitsMerge, unfinishedUpdate } from '../../engine/log/queries.ts';
import type { RunState, TaskRecord } from '../../engine/log/state.ts';

const PHASE_TITLES: Record<Phase, string> = {
  requirements: 'Requirements',
  research: 'Research',
  checklist: 'Checklist',
  gate: 'Plan review',
};

/** The phases of a run that writes its plan, in the form of a list of tasks. */
function phaseListing({ planning, ended }: RunState): ListedTask[] {
  const current = planning.phase === 'written' ? PHASES.length : PHASES.indexOf(planning.phase);
  const hasFailed = Boolean(ended?.halt) && ended?.halt?.kind !== 'NeedsInput';
  const statusAt = (index: number): ListedTask['status'] => {
    if (index === current) return hasFailed ? 'failed' : 'running';
    return index < current ? 'done' : 'open';
  };
  return PHASES.map((phase, index) => ({
    key: phase,
    number: String(index + 1),
    line: index + 1,
    text: PHASE_TITLES[phase],
    status: statusAt(index),
    optional: false,
    heading: '',
  }));
}

/** The state as a list shows it. While a plan is being written, its phases stand in for the tasks. */
export function asShown(state: RunState): RunState {
  if (state.started?.goal) return { ...state, listing: phaseListing(state) };
  const update = unfinishedUpdate(state);
  return update ? withRowsOf([update], state) : state;
}

/** As `asShown`, with a row too for each finished update that git could not make alone, so that its diff can be read. */
export function asShownOnDashboard(state: RunState): RunState {
  const resolved = [...state.tasks.values()].filter(
    (task) => task.update && task.state === 'done' && !isAtGitsMerge(task),
  );
  return asShown(resolved.length > 0 ? withRowsOf(resolved, state) : state);
}

function withRowsOf(updates: TaskRecord[], state: RunState): RunState {
  const rows = updates.map(({ key, id: number, line, text, state: progress }): ListedTask => {
    const status = progress === 'failed' || progress === 'done' ? progress : 'running';
    return { key, number, line, text, status, optional: false, heading: '' };
  });
  return { ...state, listing: [...state.listing, ...rows] };
}

type SendingBack = Pick<EventOf<'plan.sentBack'>, 'by' | 'to'>;

const SENDERS: Record<SendingBack['by'], string> = { runner: 'The runner', gate: "The plan's review", person: 'You' };

/** Who wants which document of a generated plan to be written again. */
export const describeSendingBack = ({ by, to }: SendingBack): string => `${SENDERS[by]} sent the ${to} back`;
