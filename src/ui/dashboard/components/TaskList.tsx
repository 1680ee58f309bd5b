import type { ReactElement } from 'react';
import type { ListedTask } from '../../../engine/log/events.ts';
import { currentAttempt, kindsOf, openQuestion, progressOf } from '../../../engine/log/queries.ts';
import type { RunState, TaskRecord } from '../../../engine/log/state.ts';
import { formatDuration } from '../../../engine/text/format.ts';
import { titleOf } from '../../report/overview.ts';
import { printable, spaceBetween } from '../../text/fit.ts';
import { stageLabel } from '../../text/heartbeat.ts';
import { STATUS_MARKS } from '../../text/outcome.ts';
import { bold, cyan, dim, inverse, withoutStyle, yellow } from '../../text/style.ts';
import type { Layout } from '../layout.ts';
import { Frame } from './Frame.tsx';

const MIN_WIDTH_FOR_TIMES = 31;

interface Props {
  readonly state: RunState;
  readonly selected: number;
  /** In a preview, the line of the task that would run first. */
  readonly next: number | undefined;
  readonly layout: Layout;
}

/** A task, or the heading above it. */
interface Entry {
  kind: 'heading' | 'task';
  task: ListedTask;
  index: number;
}

/** Only the rows around the selection are made, so a list of any length costs the same. */
export function TaskList({ state, selected, next, layout }: Props): ReactElement {
  const { listWidth: width, height } = layout;
  const entries = entriesAround(state.listing, selected, height);
  const selectedRow = entries.findIndex(({ kind, index }) => kind === 'task' && index === selected);
  const firstRow = Math.max(0, Math.min(selectedRow - Math.floor(height / 2), entries.length - height));
  const rows = entries.slice(firstRow, firstRow + height).map(({ kind, task, index }) => {
    if (kind === 'heading') return headingRow(state, index, width);
    return taskRow(state, task, { isSelected: index === selected, isNext: task.line === next, width });
  });
  return (
    <Frame
      title={bold(state.started?.goal ? 'Planning' : 'Tasks')}
      caption={entries.length > height ? dim(`${selected + 1} of ${state.listing.length}`) : ''}
      rows={rows}
      width={width}
      height={height}
      side={layout.viewWidth > 0 ? 'left' : 'alone'}
    />
  );
}

function entriesAround(listing: ListedTask[], selected: number, distance: number): Entry[] {
  const start = Math.max(0, selected - distance);
  const entries: Entry[] = [];
  for (const [offset, task] of listing.slice(start, selected + distance + 1).entries()) {
    const index = start + offset;
    const opensSection = task.heading !== '' && task.heading !== listing[index - 1]?.heading;
    if (opensSection) entries.push({ kind: 'heading', task, index });
    entries.push({ kind: 'task', task, index });
  }
  return entries;
}

function headingRow(state: RunState, start: number, width: number): string {
  const heading = state.listing[start]?.heading ?? '';
  let end = start;
  while (state.listing[end]?.heading === heading) end++;
  const { finished, total } = progressOf({ ...state, listing: state.listing.slice(start, end) });
  return spaceBetween(bold(printable(titleOf({ text: heading }))), dim(`${finished}/${total}`), width);
}

function taskRow(
  state: RunState,
  task: ListedTask,
  { isSelected, isNext, width }: { isSelected: boolean; isNext: boolean; width: number },
): string {
  const record = state.tasks.get(task.key);
  const isLeftOut = task.optional && !record;
  const notes = record ? notesOn(state, record, width) : [];
  // Most tasks are plain code, and the room is better spent on their text.
  const kinds = kindsOf(state, task.key).filter((kind) => kind !== 'code');
  if (kinds.length > 0) notes.unshift(dim(kinds.join('+')));
  if (isNext) notes.push(cyan('next'));
  if (isLeftOut) notes.push(dim('opt'));
  const title = printable(titleOf(task, width * 2));
  const text = task.status === 'skipped' || isLeftOut ? dim(title) : title;
  const row = spaceBetween(STATUS_MARKS[task.status] + (isSelected ? '›' : ' ') + text, notes.join(' '), width);
  return isSelected ? inverse(withoutStyle(row)) : row;
}

function notesOn(state: RunState, task: TaskRecord, width: number): string[] {
  const notes = task.flags.length > 0 ? [yellow('⚑')] : [];
  if (task.state === 'done' && width >= MIN_WIDTH_FOR_TIMES) notes.push(dim(formatDuration(task.workedMs)));
  if (openQuestion(task)) return [...notes, yellow('asks')];
  if (task.state !== 'open') return notes;
  // The rows below the panes tell of one task only.
  const isOneOfSeveral = state.lanes.size > 1 && state.lanes.get(task.lane) === task && !state.ended;
  if (isOneOfSeveral) notes.push(cyan(task.wait ? 'Waiting' : stageLabel(state, task)));
  const attempt = currentAttempt(task);
  if (attempt && attempt.number > 1) notes.push(yellow(`${attempt.number}/${state.launch?.maxAttempts}`));
  return notes;
}
