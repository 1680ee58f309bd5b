import { isFinished } from '../log/queries.ts';
import { oneLine } from '../text/clean.ts';
import { OUR_REASON } from './box-line.ts';
import { ancestorsOf, type Checklist, type ChecklistItem, type MarkChange } from './model.ts';

/** The checklist's text with these marks changed, and every other byte as it was. */
export const withMarks = (checklist: Checklist, changes: readonly MarkChange[]): string =>
  checklist.format.write(checklist, changes);

export function withBoxesMarked({ source }: Checklist, changes: readonly MarkChange[]): string {
  const bom = source.startsWith('\ufeff') ? '\ufeff' : '';
  const lines = source.slice(bom.length).split('\n');
  // A later change to a box replaces an earlier one.
  const byLine = new Map(changes.flatMap(changesToBoxes).map((change) => [change.item.line, change]));
  for (const { item, mark, reason } of byLine.values()) {
    if (!item.markAt) continue;
    const line = lines[item.line - 1] ?? '';
    const rest = line.slice(item.markAt.end).replace(OUR_REASON, '');
    lines[item.line - 1] = line.slice(0, item.markAt.start) + mark + (reason ? withReason(rest, reason) : rest);
  }
  return bom + lines.join('\n');
}

/** A tick goes on every step. Any other mark goes on the task's own box or, if it has none, on its first open step. */
function changesToBoxes(change: MarkChange): MarkChange[] {
  const { item, mark } = change;
  const own = item.markAt ? [change] : [];
  if (change.isOwnBoxOnly) return own;
  const unfinished = item.steps.filter((step) => !isFinished(step));
  if (/x/i.test(mark)) return [...own, ...unfinished.map((step) => ({ item: step, mark }))];
  const toOpen =
    item.status === 'done'
      ? item.steps.filter(({ status }) => status === 'done')
      : unfinished.filter(({ status }) => status !== 'open');
  const [first] = item.status === 'done' ? toOpen : unfinished;
  const carrier = item.markAt || !first ? own : [{ ...change, item: first }];
  return [...toOpen.map((step) => ({ item: step, mark: ' ' })), ...carrier];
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

/** Opens a finished task, and the groups around it. */
export function reopenChanges(task: ChecklistItem): MarkChange[] {
  const boxes = task.optional ? [task] : [task, ...ancestorsOf(task)];
  return boxes.filter(({ status }) => status === 'done').map((item) => ({ item, mark: ' ' }));
}

function withReason(rest: string, { kind, message }: NonNullable<MarkChange['reason']>): string {
  // Nothing in the message may close the reason, open a comment or start Markdown of its own.
  const short = oneLine(message.replace(/(?<=\w)\((?=\w)/g, ' ').replace(/[()<>`|]/g, ''), 80);
  const lastComment = rest.lastIndexOf('<!--');
  const endsInsideComment = lastComment > rest.lastIndexOf('-->');
  const end = (endsInsideComment ? rest.slice(0, lastComment) : rest).trimEnd().length;
  return `${rest.slice(0, end)} (Reason: ${kind}: ${short})${rest.slice(end)}`;
}
