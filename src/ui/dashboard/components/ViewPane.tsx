import type { ReactElement } from 'react';
import { oneLine } from '../../../engine/text/clean.ts';
import { agentLabel, titleOf } from '../../report/overview.ts';
import { printable, widthOf } from '../../text/fit.ts';
import { bold, cyan, dim, yellow } from '../../text/style.ts';
import type { Model } from '../model.ts';
import { Frame } from './Frame.tsx';

export function ViewPane({ model }: { readonly model: Model }): ReactElement {
  const { listWidth, viewWidth: width, rows: height } = model.layout;
  const { rows, moreAbove, moreBelow } = model.window();
  const current = bold(cyan(`[${model.helping ? 'Help' : model.tab}]`));
  const tabs = model.tabs.map((tab) => (tab === model.tab ? current : dim(tab))).join('  ');
  const more = moreBelow ? yellow(`${moreAbove ? '↑' : ''}↓ more`) : '';
  const caption = [more, ...(model.isReport ? [] : whereabouts(model))].filter(Boolean).join(dim(' · '));
  const title = model.helping || widthOf(tabs) > width - 2 ? current : tabs;
  return (
    <Frame
      title={title}
      caption={caption}
      rows={rows}
      width={width}
      height={height}
      side={listWidth > 0 ? 'right' : 'alone'}
    />
  );
}

/** Which attempt this is and who made it; and which task, when the list is not there to say. */
function whereabouts({ task, attempt, layout, source, selected }: Model): string[] {
  const listed = source.state.listing[selected];
  const session = attempt?.sessions.findLast(({ role }) => role === 'implement');
  const parts = [
    layout.listWidth === 0 && listed ? titleOf(listed, 40) : '',
    task && attempt && task.attempts.length > 1
      ? `attempt ${task.attempts.indexOf(attempt) + 1}/${task.attempts.length}`
      : '',
    attempt?.failure?.kind ?? '',
    session && attempt?.endedAt ? oneLine(agentLabel(session)) : '',
  ];
  return parts.map((part) => dim(printable(part)));
}
