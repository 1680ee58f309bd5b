// What could run side by side, if every task took as long as every other.

import type { Checklist, ChecklistItem } from '../checklist/model.ts';
import { needsOf } from '../checklist/needs.ts';

export interface Parallelism {
  /** The ids of the tasks that can start at once, then of those that need only these, and so on. */
  waves: string[][];
  /** The ids of the longest line of tasks that each need the one before. */
  longestChain: string[];
}

/** A task, or a place in the list that stands for all the tasks before it. */
type Node = ChecklistItem | number;

interface Chain {
  last: ChecklistItem;
  length: number;
  before: Chain | null;
}

/** `left` are the tasks that are still to be done. */
export function parallelismOf(checklist: Checklist, left: ChecklistItem[]): Parallelism {
  const chains = longestChains(checklist, left);
  const waves: string[][] = [];
  let longest: Chain | null = null;
  for (const task of left) {
    const chain = chains.get(task) ?? null;
    const place = (chain?.length ?? 1) - 1;
    waves[place] ??= [];
    waves[place].push(task.id);
    longest = longerOf(longest, chain);
  }
  const longestChain: string[] = [];
  for (let link = longest; link; link = link.before) longestChain.push(link.last.id);
  return { waves, longestChain: longestChain.reverse() };
}

const longerOf = (one: Chain | null, other: Chain | null): Chain | null =>
  (other?.length ?? 0) > (one?.length ?? 0) ? other : one;

/** The longest chain that ends at each node. It keeps its own stack, since a chain may be as long as the list. */
function longestChains(checklist: Checklist, left: ChecklistItem[]): Map<Node, Chain | null> {
  const { byKey } = needsOf(checklist);
  const pending = new Set(left);
  function neededBy(node: Node): Node[] {
    if (node === 0) return [];
    if (typeof node === 'number')
      return [node - 1, ...checklist.tasks.slice(node - 1, node).filter((task) => pending.has(task))];
    const { given = [], implied = [], allBefore = 0 } = byKey.get(node.key) ?? {};
    return [allBefore, ...[...given, ...implied].filter((task) => pending.has(task))];
  }

  const chains = new Map<Node, Chain | null>();
  const entered = new Set<Node>();
  const stack: Node[] = [...left].reverse();
  for (let node = stack.pop(); node !== undefined; node = stack.pop()) {
    if (chains.has(node)) continue;
    const needs = neededBy(node);
    if (!entered.has(node)) {
      entered.add(node);
      stack.push(node, ...needs.filter((need) => !entered.has(need)));
      continue;
    }
    const before = needs.map((need) => chains.get(need) ?? null).reduce(longerOf, null);
    chains.set(node, typeof node === 'number' ? before : { last: node, length: (before?.length ?? 0) + 1, before });
  }
  return chains;
}

/** It is about the whole plan, since the last tasks of any plan may be a chain. */
export function warningsOnJobs(jobs: number, checklist: Checklist): string[] {
  if (jobs === 1) return [];
  const { waves } = parallelismOf(
    checklist,
    checklist.tasks.filter(({ optional }) => !optional),
  );
  if (waves.length < 2 || waves.some((wave) => wave.length > 1)) return [];
  const remedy = 'A task that needs no other says so with <!-- runner after: [] -->.';
  return [`--jobs ${jobs} gains nothing, because each task needs the one before it. ${remedy}`];
}
