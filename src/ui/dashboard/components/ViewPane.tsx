import type { ReactElement } from 'react';
import { isWork } from '../../../engine/log/queries.ts';
import type { RunState } from '../../../engine/log/state.ts';
import { oneLine } from '../../../engine/text/clean.ts';
import { agentLabel, titleOf } from '../../report/overview.ts';
import { printable, widthOf } from '../../text/fit.ts';
import { bold, cyan, dim, yellow } from '../../text/style.ts';
import type { Review } from '../hooks/use-review.ts';
import type { Viewport } from '../hooks/use-scroll.ts';
import type { Selection } from '../hooks/use-selection.ts';
import type { View } from '../hooks/use-view.ts';
import type { Layout } from '../layout.ts';
import { Frame } from './Frame.tsx';

interface ViewPaneProps {
  readonly state: RunState;
  readonly selection: Selection;
  readonly view: View;
  readonly review: Review | null;
  readonly viewport: Viewport;
  readonly layout: Layout;
}

export function ViewPane({ state, selection, view, review, viewport, layout }: ViewPaneProps): ReactElement {
  const isBesideList = layout.listWidth > 0;
  const listed = state.listing[selection.index];
  const captions: string[] = [];
  if (viewport.hasMoreBelow) captions.push(yellow(viewport.hasMoreAbove ? '↑↓ more' : '↓ more'));
  if (!view.isDocument) {
    const whichTask = listed && !isBesideList ? [titleOf(listed, 40)] : [];
    captions.push(
      ...[...whichTask, ...(review ? [review.caption] : []), ...aboutAttempt(selection)].map((text) =>
        dim(printable(text)),
      ),
    );
  }
  return (
    <Frame
      title={tabBar(view, layout.viewWidth)}
      caption={captions.join(dim(' · '))}
      rows={viewport.rows}
      width={layout.viewWidth}
      height={layout.height}
      side={isBesideList ? 'right' : 'alone'}
    />
  );
}

/** All the tabs if they fit, and otherwise only the one that is shown. */
function tabBar({ tabs, shown }: View, width: number): string {
  const current = bold(cyan(`[${shown}]`));
  if (shown === 'Help' || shown === 'Question') return current;
  const all = tabs.map((tab) => (tab === shown ? current : dim(tab))).join('  ');
  return widthOf(all) <= width - 2 ? all : current;
}

/** Which attempt this is, how it ended and who made it. */
function aboutAttempt({ task, attempt }: Selection): string[] {
  if (!task || !attempt) return [];
  const facts: string[] = [];
  // Fresh attempts count from 1 again.
  const retries = task.attempts
    .slice(1, task.attempts.indexOf(attempt) + 1)
    .filter(({ number }, indexBefore) => number === 1 && !task.attempts[indexBefore]?.failure?.isFree).length;
  const ofRetry = retries > 0 ? ` of retry ${retries}` : '';
  const outOf = task.attemptsBeforeRetry === 0 ? `/${task.attempts.at(-1)?.number}` : ofRetry;
  if (task.attempts.length > 1) facts.push(`attempt ${attempt.number}${outOf}`);
  if (attempt.failure) facts.push(attempt.failure.kind);
  const session = attempt.sessions.findLast(isWork);
  if (session && attempt.endedAt !== null) facts.push(oneLine(agentLabel(session)));
  return facts;
}
