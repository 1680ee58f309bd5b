// Words for a run whose tasks go side by side.

import { activeTasks, HEAD_LANE } from '../../engine/log/queries.ts';
import { integratorQueue } from '../../engine/log/stage.ts';
import type { RunState, TaskRecord } from '../../engine/log/state.ts';
import type { Parallelism } from '../../engine/run/parallelism.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { listSome, plural } from '../../engine/text/format.ts';

const MAX_WAVES_SHOWN = 12;
const MAX_IDS_SHOWN = 16;

/** What a line about this task starts with. Empty if no other task's lines can come between. */
export const labelOf = (task: TaskRecord | undefined): string =>
  task && task.lane !== HEAD_LANE ? `[task ${oneLine(task.id)}] ` : '';

/** `text` is whole lines of the output that is saved as `file`. */
export function labelOutput(state: RunState, file: string, text: string): string {
  const label = labelOf(activeTasks(state).find(({ folder }) => file.startsWith(`${folder}/`)));
  return label === '' ? text : text.replace(/.*\n/g, (line) => label + line);
}

/** The lanes that the launch uses, or that hold a task. Empty with one lane. */
export function sideLanesOf(state: RunState): number[] {
  const jobs = state.launch?.jobs ?? 1;
  const held = [...state.lanes.keys()];
  const count = Math.max(jobs > 1 ? jobs : 0, ...held);
  const lanes = Array.from({ length: count }, (_, index) => index + 1);
  return count > 0 && held.includes(HEAD_LANE) ? [HEAD_LANE, ...lanes] : lanes;
}

export function describeQueue(state: RunState): string {
  const { checking, waiting } = integratorQueue(state);
  const ids = (state.ended ? [] : [...checking, ...waiting]).map(({ id }) => oneLine(id));
  if (ids.length === 0) return state.own.check?.running ? 'taking the baseline' : 'idle';
  const now = ids.splice(0, Math.max(1, checking.length));
  return `checking ${now.length > 1 ? 'tasks' : 'task'} ${now.join(', ')}${ids.length > 0 ? `; then ${ids.join(', ')}` : ''}`;
}

/** For the preview. Empty if no two tasks can run together. */
export function parallelismLines({ jobs, waves, longestChain }: Parallelism & { jobs: number }): string[] {
  const widest = waves.reduce((most, wave) => Math.max(most, wave.length), 0);
  if (widest < 2) return [];
  const shown = waves.slice(0, MAX_WAVES_SHOWN);
  const chain = longestChain.slice(0, MAX_IDS_SHOWN).join(' → ') + (longestChain.length > MAX_IDS_SHOWN ? ' → …' : '');
  return [
    ...shown.map((ids, index) => `${index === 0 ? 'First' : 'Then'}: ${listSome(ids, MAX_IDS_SHOWN)}`),
    ...(waves.length > shown.length ? [`and ${plural(waves.length - shown.length, 'more step')}`] : []),
    `The longest chain has ${plural(longestChain.length, 'task')}: ${chain}`,
    jobs === 1 ? 'They run one at a time unless you pass --jobs.' : `Up to ${Math.min(jobs, widest)} run at once.`,
  ].map((line) => oneLine(line, 1000));
}
