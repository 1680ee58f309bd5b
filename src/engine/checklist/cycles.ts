import { UserError } from '../errors.ts';
import { listSome } from '../text/format.ts';
import type { Checklist, ChecklistItem, Needs } from './model.ts';

/** A task, or a place in the list that stands for all the tasks before it. */
type Node = ChecklistItem | number;

const MAX_IDS_NAMED = 10;

/** Throws if some tasks could never start, because each needs the next. */
export function assertNoCycle({ path, tasks }: Checklist, byKey: Map<string, Needs>): void {
  const needsALaterTask = ({ key }: ChecklistItem): boolean => {
    const { given = [], index = 0 } = byKey.get(key) ?? {};
    return given.some((other) => (byKey.get(other.key)?.index ?? 0) >= index);
  };
  const canBeImplied = ({ optional, status, options }: ChecklistItem): boolean =>
    !optional && status !== 'skipped' && options.manual !== 'later';
  function neededBy(node: Node): Node[] {
    if (typeof node === 'number')
      return node === 0 ? [] : [...tasks.slice(node - 1, node).filter(canBeImplied), node - 1];
    const { given = [], implied = [], allBefore = 0 } = byKey.get(node.key) ?? {};
    return [...given, ...implied.filter(canBeImplied), allBefore];
  }

  const cycle = findCycle(tasks.filter(needsALaterTask), neededBy).filter((node) => typeof node !== 'number');
  const [first] = cycle;
  if (!first) return;
  if (cycle.length === 1) throw new UserError(`${path}:${first.line}: task ${first.id} names itself in "after".`);
  const unstated = cycle.find(({ options }) => !options.after);
  const remedy = unstated
    ? `Task ${unstated.id} has no "after", so it needs tasks before it. Give it <!-- runner after: [] -->, or move it.`
    : 'Take one of them out of an "after".';
  const ids = cycle.map(({ id }) => id);
  throw new UserError(
    `${path}:${first.line}: the tasks ${listSome(ids, MAX_IDS_NAMED)} need each other in a cycle. ${remedy}`,
  );
}

/** Empty if there is none. It keeps its own stack, since a chain may be as long as the list. */
function findCycle(starts: Node[], neededBy: (node: Node) => Node[]): Node[] {
  const cleared = new Set<Node>();
  const onPath = new Set<Node>();
  const toVisit = [...starts].reverse();
  const stack: { node: Node; left: Node[] }[] = [];
  while (stack.length + toVisit.length > 0) {
    const top = stack.at(-1);
    const next = (top?.left ?? toVisit).pop();
    if (next === undefined && top) {
      stack.pop();
      onPath.delete(top.node);
      cleared.add(top.node);
    }
    if (next === undefined || cleared.has(next)) continue;
    if (onPath.has(next)) return [...onPath].slice([...onPath].indexOf(next));
    onPath.add(next);
    stack.push({ node: next, left: neededBy(next) });
  }
  return [];
}
