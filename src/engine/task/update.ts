import type { ChecklistItem, Section } from '../checklist/model.ts';
import { plainItem } from '../checklist/model.ts';
import { permissionsFor } from '../checklist/permissions.ts';
import type { Settings } from '../config/schema.ts';
import type { Permission } from '../config/task-options.ts';
import type { Update } from '../log/events.ts';
import { allRecords, attemptUnderWay, isAtGitsMerge, isByHand } from '../log/queries.ts';
import type { RunState, TaskRecord } from '../log/state.ts';
import { escapeRegExp, joined } from '../text/clean.ts';
import { listSome, plural } from '../text/format.ts';
import { countMatches } from '../text/patterns.ts';
import { pathsOf, undoing } from '../verify/changes.ts';
import { LOCK_FILE } from '../verify/file-kinds.ts';
import type { Policy } from '../verify/judgement.ts';
import type { Snapshots } from './ports.ts';
import { touchedPaths } from './task-changes.ts';

// An update is worked on as a task is, although it has no box: git's merge is its first attempt, and any others are
// sessions of the role `resolve`, or the person's edits.

/** Stands in for its item of the checklist. */
export function itemOfUpdate({
  key,
  branch,
  commitsAhead,
  conflicts,
}: Pick<Update, 'key' | 'branch' | 'commitsAhead' | 'conflicts'>): ChecklistItem {
  const text = `Bring in ${plural(commitsAhead, 'new commit')} of ${branch}`;
  const details = joined([
    `The files hold this plan's work, merged with what others have since committed to ${branch}. Make the two work together, ` +
      'and keep all that each of them does. Every test that passes on either side must pass, under the same name.',
    conflicts.length > 0 &&
      `Git could not merge ${listSome(conflicts, 50)}. Resolve the conflict markers there. A file that has none is binary, ` +
        'or was deleted or moved on one side, so decide what becomes of it. Have the package manager write a lock file.',
  ]);
  const section: Section = { headings: [], prose: '', line: 0, level: 0, hasBoxes: true };
  return {
    ...plainItem({ text, line: 0, section, options: { allow: ['docs', 'no-change'] } }),
    key,
    id: 'update',
    details,
  };
}

/** Nothing is inferred from its words. */
export function policyOfUpdate(
  update: Parameters<typeof itemOfUpdate>[0],
  settings: Settings,
  allow: Permission[],
): Policy {
  const task = itemOfUpdate(update);
  return { task, settings, permissions: permissionsFor(task, allow, null) };
}

const MARKER = /^(?:<{7,}|\|{7,}|={7,}|>{7,})(?: |\r?$)/gm;
const MARKERS_OF_CONFLICT = 4;

/** Names the files that still hold conflict markers of this update's, and those that conflict and that nobody has looked at. */
export async function findUnresolved(
  state: RunState,
  snapshots: Snapshots,
  task: TaskRecord,
  tree: string,
): Promise<string[]> {
  const { update } = task;
  if (!update) return [];
  if (isAtGitsMerge(task)) return update.conflicts;
  // Where a conflict has no markers, an agent may decide to keep what is there. A person may not have seen it.
  const edited = isByHand(task, attemptUnderWay(task))
    ? new Set(pathsOf(await snapshots.changes(update.start, tree)))
    : null;
  const opening = new RegExp(`^<{7,} ${escapeRegExp(state.started?.worktree?.branch ?? '')}`, 'gm');
  const unresolved: string[] = [];
  for (const path of await touchedPaths(snapshots, task)) {
    const text = (await snapshots.read(tree, path)) ?? '';
    // A document may have such lines of its own, as under a heading.
    const atStart = update.conflicts.includes(path) ? await snapshots.read(update.start, path) : null;
    const ownLines =
      atStart === null
        ? Number.POSITIVE_INFINITY
        : countMatches(atStart, MARKER) - MARKERS_OF_CONFLICT * countMatches(atStart, opening);
    if (countMatches(text, opening) > 0 || countMatches(text, MARKER) > ownLines)
      unresolved.push(`${path} (${describeMarker(text)})`);
    else if (edited && update.conflicts.includes(path) && !edited.has(path)) unresolved.push(path);
  }
  return unresolved;
}

/** A row of `=` comes last, since it may be a document's own. */
function describeMarker(text: string): string {
  const markers = [...text.matchAll(MARKER)];
  const { 0: marker = '', index = 0 } = markers.find(([each]) => !each.startsWith('=')) ?? markers[0] ?? {};
  return `${marker.trim()} on line ${text.slice(0, index).split('\n').length}`;
}

/** A conflict as git writes it: the run's lines, those of the fork, and those of the base branch. */
const CONFLICT = /^<{7,} [^\n]*\n(.*?)^\|{7,}[^\n]*\n(.*?)^={7,}\r?\n(.*?)^>{7,} /gms;

/** Names each side of a conflict that was thrown away, with its file. The tests may well pass without it. */
export async function findDroppedSides(snapshots: Snapshots, { update }: TaskRecord, tree: string): Promise<string[]> {
  if (!update) return [];
  const dropped = new Set<string>();
  const linesIn = (text = ''): string[] => text.split('\n').flatMap((line) => (/\w/.test(line) ? line.trim() : []));
  for (const path of update.conflicts.filter((each) => !LOCK_FILE.test(each))) {
    const marked = (await snapshots.read(update.start, path)) ?? '';
    const result = new Set(linesIn((await snapshots.read(tree, path)) ?? ''));
    const elsewhere = new Set(linesIn(marked.replace(CONFLICT, '')));
    for (const [, ...sides] of marked.matchAll(CONFLICT)) {
      const [ofRun = [], ofFork = [], ofBase = []] = sides.map(linesIn);
      const isDropped = (side: string[], other: string[]): boolean => {
        const own = side.filter((line) => !ofFork.includes(line) && !other.includes(line) && !elsewhere.has(line));
        return own.length > 0 && !own.some((line) => result.has(line)) && other.every((line) => result.has(line));
      };
      if (isDropped(ofBase, ofRun)) dropped.add(`those of ${update.branch} in ${path}`);
      if (isDropped(ofRun, ofBase)) dropped.add(`the run's in ${path}`);
    }
  }
  return [...dropped];
}

/** `tree` from before some updates, with what they have brought in, so that this is not taken for the plan's own work. */
export async function withUpdates(snapshots: Snapshots, state: RunState, tree: string): Promise<string> {
  let updated = tree;
  for (const { update, baseline } of allRecords(state).filter((task) => task.state === 'done')) {
    if (!update) continue;
    const { tree: merged } = await snapshots.mergeTrees(update.baseline.tree, updated, baseline.tree);
    updated = await withTheirVersions(snapshots, update, merged);
  }
  return updated;
}

/** `tree`, with the other branch's version of each file that conflicted. What a resolution adds to that is the plan's work. */
export async function withTheirVersions(snapshots: Snapshots, update: Update, tree: string): Promise<string> {
  if (update.conflicts.length === 0) return tree;
  return snapshots.editTree(tree, undoing(await snapshots.changes(update.theirs, update.baseline.tree)));
}
