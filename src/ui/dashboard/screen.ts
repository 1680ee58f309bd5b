import type { Command } from '../../engine/log/commands.ts';
import { activeTasks, haltedTask, isFinished, progressOf, runWait } from '../../engine/log/queries.ts';
import type { RunState } from '../../engine/log/state.ts';
import type { Preview } from '../../engine/run/preview.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { asShown } from '../report/phases.ts';

export type ScreenKind = 'preview' | 'running' | 'halt' | 'summary';

/** What the operator does that takes a while, or leaves the screen. A command has a run that has no runner go on. */
export type Choice = 'start' | 'retry' | 'revise' | 'update' | 'merge' | 'background' | 'quit' | Command;

export function screenKindOf({ ended }: RunState, preview: Preview | null): ScreenKind {
  if (preview) return 'preview';
  if (!ended) return 'running';
  return ended.halt ? 'halt' : 'summary';
}

/** The place in the list of the task that has halted, is running or would run next; or else of the last. */
export function liveIndexOf(state: RunState, preview: Preview | null): number {
  const live = haltedTask(state) ?? activeTasks(state)[0];
  const index = state.listing.findIndex((task) => {
    if (preview) return task.line === preview.data.next?.line;
    return live ? task.key === live.key : !task.optional && !isFinished(task);
  });
  return index === -1 ? state.listing.length - 1 : index;
}

export function windowTitleOf(state: RunState, kind: ScreenKind, title: string): string {
  const { finished, total } = progressOf(asShown(state));
  return oneLine(`${finished}/${total} ${phaseWord(state, kind)} · ${title} · agy-runner`, 120);
}

function phaseWord(state: RunState, kind: ScreenKind): string {
  if (state.ended) return state.ended.outcome;
  if (state.awaitingSince !== null) return 'question';
  if (runWait(state)) return 'waiting';
  return state.pausedAt === null ? kind : 'paused';
}
