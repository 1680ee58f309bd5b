import type { HaltKind } from '../log/halt.ts';
import { isFinished } from '../log/queries.ts';
import { oneLine } from '../text/clean.ts';
import { OUR_REASON } from './box-line.ts';
import { ancestorsOf, type Checklist, type ChecklistItem } from './model.ts';

export interface MarkChange {
  item: ChecklistItem;
  mark: string;
  reason?: { kind: HaltKind; message: string };
}

/** The checklist's text with these marks changed, and every other byte as it was. */
export function withMarks({ source }: Checklist, changes: readonly MarkChange[]): string {
  const bom = source.startsWith('\ufeff') ? '\ufeff' : '';
  const lines = source.slice(bom.length).split('\n');
  for (const { item, mark, reason } of changes) {
    const line = lines[item.line - 1] ?? '';
    const rest = line.slice(item.markColumn + item.mark.length).replace(OUR_REASON, '');
    lines[item.line - 1] = line.slice(0, item.markColumn) + mark + (reason ? withReason(rest, reason) : rest);
  }
  return bom + lines.join('\n');
}

/** Ticks `task`, and each group around it that has nothing else left to do. */
export function tickChanges(task: ChecklistItem): MarkChange[] {
  const hasNothingLeft = (item: ChecklistItem): boolean =>
    item.isGroup
      ? item.children.every((child) => child.starred || hasNothingLeft(child))
      : item === task || isFinished(item);
  const groups: ChecklistItem[] = [];
  let inner = task;
  for (const group of ancestorsOf(task).reverse()) {
    if (inner.starred || !hasNothingLeft(group)) break;
    groups.push(group);
    inner = group;
  }
  return [task, ...groups].filter((item) => item.status !== 'done').map((item) => ({ item, mark: 'x' }));
}

function withReason(rest: string, { kind, message }: NonNullable<MarkChange['reason']>): string {
  // Nothing in the message may close the reason, open a comment or start Markdown of its own.
  const short = oneLine(message.replace(/[()<>`|]/g, ''), 80);
  const lastComment = rest.lastIndexOf('<!--');
  const endsInsideComment = lastComment > rest.lastIndexOf('-->');
  const end = (endsInsideComment ? rest.slice(0, lastComment) : rest).trimEnd().length;
  return `${rest.slice(0, end)} (Reason: ${kind}: ${short})${rest.slice(end)}`;
}
