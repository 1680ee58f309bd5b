import { type FORMAT_1, parseStored, type StoredEvent } from './format-1.ts';
import { FORMAT_2 } from './format-2.ts';

type Event1 = StoredEvent<typeof FORMAT_1>;
type Event1Of<Type> = Extract<Event1, { type: Type }>;

/** What format 1 left to be inferred from the order of its events. */
export interface Memory1 {
  /** The task that was worked on last, until it is done, released or rolled back. */
  lastTask: string | null;
  /** The task of the check that started last. Null for a baseline. */
  checkedTask: string | null;
}

export const NO_MEMORY_1: Memory1 = { lastTask: null, checkedTask: null };

/** One event of format 1 as an event of format 2. */
export function upgradeFrom1(old: Event1, before: Memory1): { event: StoredEvent<typeof FORMAT_2>; memory: Memory1 } {
  const memory = remember(old, before);
  return { event: parseStored(FORMAT_2, { ...old, ...newFields(old, memory) }), memory };
}

function remember(old: Event1, memory: Memory1): Memory1 {
  if (old.type === 'check.started') {
    const isBaseline = old.file.startsWith('baselines/');
    return { ...memory, checkedTask: isBaseline ? null : memory.lastTask };
  }
  if (!('task' in old)) return memory;
  const isOver = ['task.completed', 'task.released', 'task.rolledBack'].includes(old.type);
  return { ...memory, lastTask: isOver ? null : old.task };
}

function newFields(old: Event1, { lastTask, checkedTask }: Memory1): object {
  switch (old.type) {
    case 'run.started':
      return { version: 2 };
    case 'task.opened':
      return { lane: 0, baseline: upgradeBaseline(old.baseline) };
    case 'baseline.taken':
      return { baseline: upgradeBaseline(old.baseline) };
    case 'attempt.checked':
      return { tree: old.baseline.tree, baseline: upgradeBaseline(old.baseline) };
    case 'session.started':
      return { listing: null };
    case 'work.seen':
      return { formerlyIgnored: [] };
    case 'check.started':
    case 'check.ended':
    case 'checks.left':
      return { task: checkedTask };
    case 'wait.ended':
      return { task: lastTask };
    case 'task.failed':
      return { halt: upgradeHalt(old.halt) };
    case 'run.ended': {
      const isAboutTask = old.halt !== null && !['ManualTask', 'CannotStart'].includes(old.halt.kind);
      return { halt: old.halt && upgradeHalt(old.halt), task: isAboutTask ? lastTask : null };
    }
    default:
      return {};
  }
}

function upgradeBaseline({ owed, ...rest }: Event1Of<'baseline.taken'>['baseline']): object {
  return { ...rest, expectedFailures: owed };
}

/** In format 1, what was to be typed was an option comment, or a command at the end after a colon. */
function upgradeHalt(halt: Event1Of<'task.failed'>['halt']): object {
  const toType = halt.nextAction.match(/<!-- runner .*? -->(?: to line \d+)?|(?<=: )agy-runner.*$/g) ?? [];
  return { ...halt, toType };
}
