import type { ReactElement } from 'react';
import type { ListedTask } from '../../../engine/log/events.ts';
import { currentAttempt } from '../../../engine/log/queries.ts';
import { formatDuration } from '../../../engine/text/format.ts';
import { titleOf } from '../../report/overview.ts';
import { printable, spread } from '../../text/fit.ts';
import { STATUS_MARKS } from '../../text/outcome.ts';
import { bold, cyan, dim, inverse, withoutStyle, yellow } from '../../text/style.ts';
import type { Model } from '../model.ts';
import { Frame } from './Frame.tsx';

/** Only the rows around the selection are made, so a list of any length costs the same. */
export function TaskList({ model }: { readonly model: Model }): ReactElement {
  const { listing } = model.source.state;
  const { listWidth: width, viewWidth, rows: height } = model.layout;
  const { selected, liveIndex } = model;
  const rows: (() => string)[] = [];
  let selectedRow = 0;
  for (let index = Math.max(0, selected - height); index < Math.min(listing.length, selected + height + 1); index++) {
    const task = listing[index];
    if (!task) continue;
    if (task.heading !== '' && task.heading !== listing[index - 1]?.heading)
      rows.push(() => headingRow(listing, index, width));
    if (index === selected) selectedRow = rows.length;
    rows.push(() => taskRow(model, task, index === selected, index === liveIndex));
  }
  const first = Math.max(0, Math.min(selectedRow - Math.floor(height / 2), rows.length - height));
  const shown = rows.slice(first, first + height).map((row) => row());
  const caption = rows.length > height ? dim(`${selected + 1} of ${listing.length}`) : '';
  return (
    <Frame
      title={bold('Tasks')}
      caption={caption}
      rows={shown}
      width={width}
      height={height}
      side={viewWidth > 0 ? 'left' : 'alone'}
    />
  );
}

function headingRow(listing: ListedTask[], first: number, width: number): string {
  const heading = listing[first]?.heading ?? '';
  let [finished, total] = [0, 0];
  for (let index = first; listing[index]?.heading === heading; index++) {
    const { status, optional } = listing[index] ?? {};
    if (!optional || status !== 'open') total++;
    if (status === 'done' || status === 'skipped') finished++;
  }
  return spread(bold(printable(titleOf({ text: heading }))), dim(`${finished}/${total}`), width);
}

function taskRow(model: Model, task: ListedTask, isSelected: boolean, isLive: boolean): string {
  const { tasks, launch } = model.source.state;
  const width = model.layout.listWidth;
  const record = tasks.get(task.key);
  const attempt = record?.state === 'open' ? currentAttempt(record) : undefined;
  const time = record?.state === 'done' && width > 30 ? dim(formatDuration(record.workedMs)) : '';
  const notes = [
    record?.flags.length ? yellow('⚑') : '',
    attempt && attempt.number > 1 ? yellow(`${attempt.number}/${launch?.maxAttempts}`) : time,
    model.preview?.data.next && isLive ? cyan('next') : '',
    task.optional && !record ? dim('opt') : '',
  ];
  const title = printable(titleOf(task, width * 2));
  const text = task.status === 'skipped' || (task.optional && !record) ? dim(title) : title;
  const row = spread(
    `${STATUS_MARKS[task.status]}${isSelected ? '›' : ' '}${text}`,
    notes.filter(Boolean).join(' '),
    width,
  );
  return isSelected ? inverse(withoutStyle(row)) : row;
}
