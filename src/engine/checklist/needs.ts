import { suggest } from '../config/problems.ts';
import { UserError } from '../errors.ts';
import { isFinished } from '../log/queries.ts';
import { listSome } from '../text/format.ts';
import { ancestorsOf, type Checklist, type ChecklistItem, type Needs } from './model.ts';
import { requiredIn } from './select.ts';

// Which tasks each task needs: by the option `after`, or else by its format, its wording or its place in the list.

export interface PlanNeeds {
  byKey: Map<string, Needs>;
  warnings: string[];
}

/** spec-kit marks a task that can run beside others with `[P]`. */
const PARALLEL_TAG = /^[^[]{0,24}(?:\[[^\]]{1,20}\][\s*]*)*\[P\]/;
/** cc-sdd marks it with `(P)`, after the task's number or at the end of its line. */
const PARALLEL_IN_GROUP = /^[\d.\s*_]*\(P\)|\(P\)[\s*_]*$/;
/**
 * Letters of other scripts may touch an id, since some languages have no spaces. The group looks ahead at a short part
 * after a dash, which may end the id, as in `T014-2`, or a range, as in `1-3`.
 */
const WORD_WITH_DIGIT =
  /(?<![A-Za-z\d])(?:[A-Za-z]{1,6}[-.]?)?\d+(?:\.\d+)*[A-Za-z]?(?![A-Za-z\d])(?=(-[A-Za-z\d]{1,2}(?![A-Za-z\d]))?)/g;
/** The words before a later task's id, when it is that one which has to wait. */
const GOES_FIRST =
  /(?:\b(?:before|(?:un)?blocks|enables|(?:used|needed|required) (?:by|in)|for|antes|vor|avant)\b|→)[^.;()\n]*$/i;
/** Kiro's numbers of requirements look like the ids of tasks. */
const REQUIREMENT_NUMBERS =
  /(?:(?<![a-z])(?:Requirements?|Reqs?|Requisitos?|Anforderungen|Exigences)|要件|需求)[:：*\s]+[\d.,、\s–-]+/gi;
const ID = String.raw`#?[A-Z]{0,4}-?\d+(?:\.\d+)*(?:-?[a-z])?\b`;
const BETWEEN_IDS = String.raw`\s*(?:,\s*and|,|and|&|\+|[-–]|to|through)\s*(?:tasks?\s+)?`;
const DEPENDS_ON = new RegExp(
  String.raw`\bdepends? on[:*\s]+(tasks?\s+)?(${ID}(?:${BETWEEN_IDS}${ID})*)(\s+\w)?`,
  'gi',
);
const ID_OR_RANGE = new RegExp(String.raw`(?<=^|[^\w.-]|\d-)(?!-)(${ID})(?:\s*(?:[-–]|to|through)\s*(${ID}))?`, 'gi');

const known = new WeakMap<Checklist, PlanNeeds>();

/** Throws if `after` names an unknown task, or if tasks need each other. */
export function needsOf(checklist: Checklist): PlanNeeds {
  const needs = known.get(checklist) ?? new NeedsReader(checklist).read();
  known.set(checklist, needs);
  return needs;
}

/** How many open tasks need this one, themselves or through others. */
export function countWaitingFor(checklist: Checklist, key: string): number {
  const { byKey } = needsOf(checklist);
  const held = new Set([key]);
  let firstHeld = byKey.get(key)?.index ?? Number.POSITIVE_INFINITY;
  let open = checklist.tasks.filter((task) => task.key !== key && !task.optional && !isFinished(task));
  // A task may need one that stands later in the list, which takes a further pass.
  for (let before = 0; before < held.size; open = open.filter((task) => !held.has(task.key))) {
    before = held.size;
    for (const task of open) {
      const { given = [], implied = [], allBefore = 0, index = 0 } = byKey.get(task.key) ?? {};
      if (allBefore <= firstHeld && ![...given, ...implied].some((need) => held.has(need.key))) continue;
      held.add(task.key);
      firstHeld = Math.min(firstHeld, index);
    }
  }
  return held.size - 1;
}

const isParallel = ({ text }: ChecklistItem): boolean => PARALLEL_TAG.test(text) || PARALLEL_IN_GROUP.test(text);

/** `(P)` holds within a group, unless the groups have it too. */
function mayRunBeside(task: ChecklistItem, previous: ChecklistItem): boolean {
  if (!isParallel(task) || !isParallel(previous)) return false;
  const groups = [task.parent, previous.parent];
  return (
    PARALLEL_TAG.test(task.text) || groups[0] === groups[1] || groups.every((group) => !group || isParallel(group))
  );
}

class NeedsReader {
  private readonly places: Map<ChecklistItem, number>;
  private readonly warnings: string[] = [];
  private readonly namedLater: { task: ChecklistItem; later: ChecklistItem; goesFirst: boolean }[] = [];
  private byId: Map<string, ChecklistItem> | undefined;

  constructor(private readonly checklist: Checklist) {
    this.places = new Map(checklist.tasks.map((task, index) => [task, index]));
  }

  read(): PlanNeeds {
    const { tasks } = this.checklist;
    const byKey = new Map<string, Needs>();
    let sectionStart = 0;
    let parallelStart = 0;
    for (const [index, task] of tasks.entries()) {
      const previous = tasks[index - 1];
      const isUnderSameHeading = previous?.section === task.section;
      if (!isUnderSameHeading) sectionStart = index;
      if (!isUnderSameHeading || !mayRunBeside(task, previous)) parallelStart = index;
      byKey.set(task.key, {
        index,
        given: [],
        implied: [],
        ...this.needsOfTask(task, { sectionStart, parallelStart }),
      });
    }
    this.orderNamedLater(byKey);
    assertNoCycle(this.checklist, byKey);
    return { byKey, warnings: this.warnings };
  }

  private needsOfTask(
    task: ChecklistItem,
    { sectionStart, parallelStart }: { sectionStart: number; parallelStart: number },
  ): Partial<Needs> & Pick<Needs, 'allBefore'> {
    const { after } = task.options;
    if (after) {
      const given = after.flatMap((id) => this.givenTasks(task, id));
      return { given, implied: this.predecessorInGroup(task), allBefore: 0 };
    }
    if (task.listedNeeds)
      return { implied: task.listedNeeds.flatMap((id) => this.tasksCalled(id) ?? []), allBefore: 0 };
    const inWords = this.neededInWords(task);
    const allBefore = inWords ? sectionStart : parallelStart;
    const named = isParallel(task) ? this.namedBy(task, allBefore) : [];
    return { implied: [...new Set([...(inWords ?? []), ...named])], allBefore };
  }

  /**
   * The earlier tasks, from the place `start` on, whose ids stand in this one's text. The words around an id may be in any
   * language, and two ids may be the ends of a range, so the tasks between them count too.
   */
  private namedBy(task: ChecklistItem, start: number): ChecklistItem[] {
    const place = this.placeOf(task);
    const ownGroups = ancestorsOf(task).map(({ id }) => id);
    const text = `${task.text}\n${task.details}`.replace(REQUIREMENT_NUMBERS, '');
    let [first, last] = [place, -1];
    for (const { 0: start, 1: end = '', index } of text.matchAll(WORD_WITH_DIGIT)) {
      const word = this.tasksCalled(start + end) ? start + end : start;
      for (const other of (ownGroups.includes(word) ? null : this.tasksCalled(word)) ?? []) {
        const at = this.placeOf(other);
        if (at < place) [first, last] = [Math.min(first, at), Math.max(last, at)];
        if (at > place)
          this.namedLater.push({
            task,
            later: other,
            goesFirst: GOES_FIRST.test(text.slice(Math.max(0, index - 40), index)),
          });
      }
    }
    return this.checklist.tasks.slice(Math.max(first, start), last + 1);
  }

  /** A task waits for a later neighbour that it names. The list's order stays if it says so, or if a cycle might come of it. */
  private orderNamedLater(byKey: Map<string, Needs>): void {
    const neighbours = this.namedLater.flatMap(({ task, later, goesFirst }) => {
      const [ofTask, ofLater] = [byKey.get(task.key), byKey.get(later.key)];
      const areNeighbours =
        ofTask && ofLater && ofLater.allBefore <= ofTask.index && !later.options.after && !later.listedNeeds;
      return areNeighbours ? { task, later, goesFirst, ofTask, ofLater } : [];
    });
    for (const { task, goesFirst, ofLater } of neighbours) if (goesFirst) ofLater.implied.push(task);
    const free = new Set(neighbours.filter(({ ofLater }) => ofLater.implied.length === 0).map(({ later }) => later));
    for (const { task, later, goesFirst, ofTask, ofLater } of neighbours) {
      if (free.has(later)) ofTask.implied.push(later);
      else if (!goesFirst) ofLater.implied.push(task);
    }
  }

  private givenTasks(task: ChecklistItem, id: string): ChecklistItem[] {
    const isOwnStep = task.steps.some((step) => step.id === id || `line:${step.line}` === id);
    const found = isOwnStep ? [] : this.tasksCalled(id);
    if (found) return found;
    const { path, items } = this.checklist;
    const ids = items.map((item) => item.id);
    throw new UserError(
      `${path}:${task.line}: "after" names "${id}", and no task has that id.${suggest(id, ids)} The ids are ${listSome(ids, 10)}.`,
    );
  }

  /** A group's `after` says when the group may start. Its own tasks stay in order. */
  private predecessorInGroup(task: ChecklistItem): ChecklistItem[] {
    const group = ancestorsOf(task).find(({ options }) => options.after === task.options.after);
    for (let index = this.placeOf(task) - 1; group && index >= 0; index--) {
      const earlier = this.checklist.tasks[index];
      if (!earlier || !ancestorsOf(earlier).includes(group)) break;
      if (!earlier.optional && !isFinished(earlier) && earlier.options.manual !== 'later') return [earlier];
    }
    return [];
  }

  /** Null unless the task says "depends on" of earlier tasks, and of nothing that cannot be found. */
  private neededInWords(task: ChecklistItem): ChecklistItem[] | null {
    const needed: ChecklistItem[] = [];
    for (const [, saysTask, list = '', nextWord] of `${task.text}\n${task.details}`.matchAll(DEPENDS_ON)) {
      // "Depends on 3 services" names no task.
      if (!saysTask && nextWord && /^\d/.test(list)) continue;
      for (const [written, first = '', last = first] of list.matchAll(ID_OR_RANGE)) {
        const tasks = this.tasksFromTo(first, last);
        const isEarlier = tasks?.every((other) => this.placeOf(other) < this.placeOf(task));
        if (!tasks || !isEarlier) {
          const problem = tasks ? 'which does not come before it' : 'and no task has that id';
          if (!isFinished(task))
            this.warnings.push(
              `Line ${task.line} depends on ${written}, ${problem}. It waits for all tasks before it.`,
            );
          return null;
        }
        needed.push(...tasks);
      }
    }
    return needed.length > 0 ? needed : null;
  }

  private tasksFromTo(firstId: string, lastId: string): ChecklistItem[] | null {
    const first = this.tasksCalled(firstId)?.at(0);
    const last = this.tasksCalled(lastId)?.at(-1);
    return first && last ? this.checklist.tasks.slice(this.placeOf(first), this.placeOf(last) + 1) : null;
  }

  /** A group stands for its tasks, and a step for the task that it is part of. Null for an unknown id. */
  private tasksCalled(id: string): ChecklistItem[] | null {
    this.byId ??= indexById(this.checklist.items);
    const item = this.byId.get(
      id
        .trim()
        .replace(/^#|\.$/g, '')
        .toLowerCase(),
    );
    return item ? requiredIn(item) : null;
  }

  private placeOf(task: ChecklistItem): number {
    return this.places.get(task) ?? 0;
  }
}

const LETTERED_NAME = /^[*_[]*([A-Z]{1,6}-?\d+[-.][A-Za-z\d]{1,2})[*_\]]*\s/;

function indexById(items: ChecklistItem[]): Map<string, ChecklistItem> {
  const byId = new Map<string, ChecklistItem>();
  const add = ({ id, line }: ChecklistItem, owner: ChecklistItem): void => {
    if (id !== '') byId.set(id.toLowerCase(), owner);
    byId.set(`line:${line}`, owner);
  };
  // A first word such as `T014.1` is no id, as it would make a group of T014, but other tasks still call the task that.
  for (const item of items) {
    const name = LETTERED_NAME.exec(item.text)?.[1];
    if (name) byId.set(name.toLowerCase(), item);
  }
  // An item's own id wins over that of a step.
  for (const item of items) for (const step of item.steps) add(step, item);
  for (const item of items) add(item, item);
  return byId;
}

/** A task, or a place in the list that stands for all the tasks before it. */
type Node = ChecklistItem | number;

const MAX_IDS_NAMED = 10;

/** Throws if some tasks could never start, because each needs the next. */
function assertNoCycle({ path, tasks }: Checklist, byKey: Map<string, Needs>): void {
  const needsALaterTask = ({ key }: ChecklistItem): boolean => {
    const { given = [], implied = [], index = 0 } = byKey.get(key) ?? {};
    return [...given, ...implied].some((other) => (byKey.get(other.key)?.index ?? 0) >= index);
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
