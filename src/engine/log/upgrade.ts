import { type BaselineSummary, type RunEvent, runEventSchema } from './events.ts';
import type { Format1Event } from './format-1.ts';

/** What an upgrade must remember from one event to the next. Format 1 left these to be inferred from the order. */
export interface UpgradeMemory {
  /** The task that was worked on last, until it is done, released or rolled back. */
  lastTask: string | null;
  /** The task of the check that started last. Null for a baseline. */
  checkedTask: string | null;
}

export const NO_UPGRADE_MEMORY: UpgradeMemory = { lastTask: null, checkedTask: null };

type Format1Of<Type> = Extract<Format1Event, { type: Type }>;

/** One event of format 1 as an event of format 2. */
export function upgradeEvent(old: Format1Event, before: UpgradeMemory): { event: RunEvent; memory: UpgradeMemory } {
  const memory = remember(old, before);
  return { event: runEventSchema.parse({ ...old, ...newFields(old, memory) }), memory };
}

/** The content of a baseline's file under the names of format 2. These files are upgraded only in memory. */
export function upgradeBaselineFile(content: Record<string, unknown>): Record<string, unknown> {
  if (!('owed' in content)) return content;
  return { ...content, expectedFailures: content.owed, excludedTestFiles: content.setAside };
}

function remember(old: Format1Event, memory: UpgradeMemory): UpgradeMemory {
  if (old.type === 'check.started') {
    const isBaseline = old.file.startsWith('baselines/');
    return { ...memory, checkedTask: isBaseline ? null : memory.lastTask };
  }
  if (!('task' in old)) return memory;
  const isOver = ['task.completed', 'task.released', 'task.rolledBack'].includes(old.type);
  return { ...memory, lastTask: isOver ? null : old.task };
}

function newFields(old: Format1Event, { lastTask, checkedTask }: UpgradeMemory): object {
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

function upgradeBaseline({ owed, ...rest }: Format1Of<'baseline.taken'>['baseline']): BaselineSummary {
  return { ...rest, expectedFailures: owed };
}

/** In format 1, what was to be typed was an option comment, or a command at the end after a colon. */
function upgradeHalt(halt: Format1Of<'task.failed'>['halt']): object {
  const toType = halt.nextAction.match(/<!-- runner .*? -->(?: to line \d+)?|(?<=: )agy-runner.*$/g) ?? [];
  return { ...halt, toType };
}
