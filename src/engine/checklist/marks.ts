import type { HaltKind } from '../run/kinds.ts';
import { oneLine } from '../text/clean.ts';
import { OUR_REASON } from './box-line.ts';
import { ancestorsOf, type Box, type Checklist, isFinished } from './model.ts';

export interface MarkChange {
  box: Box;
  mark: string;
  reason?: { kind: HaltKind; message: string };
}

/** The checklist's text with these marks changed, and every other byte as it was. */
export function withMarks({ source }: Checklist, changes: readonly MarkChange[]): string {
  const bom = source.startsWith('\ufeff') ? '\ufeff' : '';
  const lines = source.slice(bom.length).split('\n');
  for (const { box, mark, reason } of changes) {
    const line = lines[box.line - 1] ?? '';
    const rest = line.slice(box.markColumn + box.mark.length).replace(OUR_REASON, '');
    lines[box.line - 1] = line.slice(0, box.markColumn) + mark + (reason ? withReason(rest, reason) : rest);
  }
  return bom + lines.join('\n');
}

/** Ticks `task`, and each group around it that has nothing else left to do. */
export function tickChanges(task: Box): MarkChange[] {
  const settled = (box: Box): boolean =>
    box.isGroup ? box.children.every((child) => child.starred || settled(child)) : box === task || isFinished(box);
  const groups: Box[] = [];
  let inner = task;
  for (const group of ancestorsOf(task).reverse()) {
    if (inner.starred || !settled(group)) break;
    groups.push(group);
    inner = group;
  }
  return [task, ...groups].filter((box) => box.status !== 'done').map((box) => ({ box, mark: 'x' }));
}

function withReason(rest: string, { kind, message }: NonNullable<MarkChange['reason']>): string {
  // Nothing in the message may close the reason, open a comment or start Markdown of its own.
  const short = oneLine(message.replace(/[()<>`|]/g, ''), 80);
  const openComment = rest.lastIndexOf('<!--') > rest.lastIndexOf('-->') ? rest.lastIndexOf('<!--') : undefined;
  const end = rest.slice(0, openComment).trimEnd().length;
  return `${rest.slice(0, end)} (Reason: ${kind}: ${short})${rest.slice(end)}`;
}
