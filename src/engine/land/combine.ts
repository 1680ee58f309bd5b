import { UserError } from '../errors.ts';
import type { Failure } from '../log/evidence.ts';
import type { RunLog } from '../log/run-log.ts';
import { endInOneLine, joined, oneLine } from '../text/clean.ts';
import { listSome } from '../text/format.ts';
import { verifiedCommits } from './merge-state.ts';
import type { MergeTrials } from './merge-trials.ts';
import type { BasePorts, ListedCommit, Sides } from './ports.ts';
import { PLAIN_COMMIT } from './ports.ts';

// What `merge` does when the base branch has moved. The commits are made and checked in the merge lane, and no branch
// moves until all have passed.

/** The two do not go together. Nothing has been changed. */
export class CannotCombine extends Error {
  constructor(readonly found: { conflicts: string[]; failure: Failure | null; subject?: string }) {
    super(found.failure?.message ?? `conflicts in ${listSome(found.conflicts)}`);
  }
}

type CombinePorts = Pick<BasePorts, 'run' | 'history' | 'merging'> & {
  log: RunLog;
  trials: MergeTrials;
  signal: AbortSignal;
};

/** One merge commit, on the base branch, of git's tree `tree`. */
export async function makeMergeCommit(
  { run, log, trials, signal }: CombinePorts,
  tree: string,
  sides: Sides,
): Promise<string> {
  const failure = await trials.failureOf(tree, sides);
  if (failure) throw new CannotCombine({ conflicts: [], failure });
  // The checks may have rewritten files, and the hooks are to see the commit's.
  await trials.lane.hold(sides.base, tree);
  const trailer = `Agy-Runner-Merge: ${run.paths.runId}/${sides.work.slice(0, 12)}`;
  const result = await trials.lane.repository.commit({
    ...PLAIN_COMMIT,
    messages: [`Merge branch '${run.worktree.branch}'\n\n${trailer}\n`],
    trailer,
    branch: null,
    merges: { commit: sides.work, tree },
    files: [],
    notice: (message) => log.notice('warning', message),
    signal,
  });
  if (result.outcome === 'committed') return result.commit;
  signal.throwIfAborted();
  const said = result.outcome === 'refused' ? endInOneLine(result.message) : 'it was given up';
  throw new UserError(`Nothing was merged, because git refused the merge commit: ${said}`);
}

/**
 * Copies the run's commits onto the base branch one by one, checks each, and returns the last. Where an update has
 * resolved what keeps one from passing there, that commit gets the resolution.
 */
export async function makeStraightLine(
  ports: CombinePorts,
  { work, base }: Sides,
  excluded: string[],
): Promise<string> {
  const { run, history, merging, trials, log } = ports;
  const { repository } = run.worktree;
  const verified = new Map(verifiedCommits(run.state).map((commit) => [commit.id, commit]));
  const landed = await history.trailersIn(repository, base);
  const line = await history.lineTo(repository, work, [base, ...excluded]);
  const commits = line.filter(({ id }) => !landed.has(verified.get(id)?.trailer ?? ''));
  let parent = base;
  let heldBack: ListedCommit[] = [];

  /** Adds a commit of `tree`, which has just passed, in place of `originals`. */
  const extendLine = async (tree: string, originals: ListedCommit[], author: ListedCommit): Promise<void> => {
    const own = originals.filter((each) => !isMerge(each));
    const trailers = originals.flatMap(({ id }) => verified.get(id)?.trailer ?? []);
    const isPlainCopy = originals.length === 1 && own.length === 1;
    const message = isPlainCopy ? undefined : messageOfJoined(own, run.worktree.base, trailers);
    if (own.length > 1)
      log.notice('info', `These become one commit, as they do not pass apart: ${listSome(own.map(quoteSubject))}.`);
    parent = await merging.copyCommit(repository, author.id, { tree, parent, message });
    trials.noteCommit(parent);
  };

  /** Each commit that was held back is tried as the update's tree, less the commits that came after it. */
  const splitOff = async (update: ListedCommit, tree: string): Promise<void> => {
    const whole = await merging.copyCommit(repository, update.id, { tree, parent });
    // Taking out an earlier update would take out the base branch's own commits.
    for (const commit of heldBack.slice(heldBack.findLastIndex(isMerge) + 1, -1)) {
      const part = await merging.ontoBase(run, { work: commit.id, base: whole, fork: update.parents[0] });
      const sides = { work: commit.id, base: parent, fork: heldBack[0]?.parents[0] };
      if (part.conflicts.length > 0 || (await trials.failureOf(part.tree, sides))) continue;
      await extendLine(part.tree, heldBack.splice(0, heldBack.indexOf(commit) + 1), commit);
    }
  };

  for (const [index, commit] of commits.entries()) {
    const { id, parents, subject } = commit;
    if (!isMerge(commit) && heldBack.length > 0) heldBack.push(commit);
    else if (!isMerge(commit) && parents[0] === parent && verified.has(id)) parent = id;
    else if (heldBack.length > 0 || !verified.get(id)?.isOnlyMerge) {
      // A merge holds all of the work up to it, on top of its second parent.
      const sides = isMerge(commit)
        ? { work: id, base, fork: parents[1] }
        : { work: id, base: parent, fork: parents[0] };
      const { tree, conflicts } = await merging.ontoBase(run, sides);
      if (conflicts.length === 0 && heldBack.length > 1) await splitOff(commit, tree);
      const failure = conflicts.length === 0 ? await trials.failureOf(tree, sides) : null;
      if (conflicts.length > 0 || failure) {
        if (!commits.slice(index + 1).some(isMerge)) throw new CannotCombine({ conflicts, failure, subject });
        heldBack.push(commit);
        continue;
      }
      await extendLine(tree, [...heldBack, commit], commit);
      heldBack = [];
    }
  }
  return parent;
}

export const isMerge = ({ parents }: ListedCommit): boolean => parents.length > 1;
const quoteSubject = ({ subject }: ListedCommit): string => `"${oneLine(subject, 60)}"`;

function messageOfJoined([first, ...others]: ListedCommit[], branch: string, trailers: string[]): string {
  const paragraphs = [
    first?.subject ?? `Fit the work to ${branch}`,
    first && `It is fitted to ${branch}.`,
    others.length > 0 &&
      `These pass there only together with it:\n${others.map(({ subject }) => `- ${subject}`).join('\n')}`,
    trailers.join('\n'),
  ];
  return `${joined(paragraphs)}\n`;
}
