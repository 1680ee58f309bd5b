import { UserError } from '../errors.ts';
import type { Failure } from '../log/evidence.ts';
import type { RunLog } from '../log/run-log.ts';
import { joined, oneLine, tailOf } from '../text/clean.ts';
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
  const said = result.outcome === 'refused' ? oneLine(tailOf(result.message, 600), 600) : 'it was given up';
  throw new UserError(`Nothing was merged, because git refused the merge commit: ${said}`);
}

/**
 * Copies the run's commits onto the base branch one by one, checks each, and returns the last. Where an update has
 * resolved what keeps one from passing there, that commit and those up to the update become one.
 */
export async function makeStraightLine(
  ports: CombinePorts,
  { work, base }: Sides,
  excluded: string[],
): Promise<string> {
  const { run, history, merging, trials } = ports;
  const { repository } = run.worktree;
  const verified = new Map(verifiedCommits(run.state).map((commit) => [commit.id, commit]));
  const landed = await history.trailersIn(repository, base);
  const line = await history.lineTo(repository, work, [base, ...excluded]);
  const commits = line.filter(({ id }) => !landed.has(verified.get(id)?.trailer ?? ''));
  const isMerge = ({ parents }: ListedCommit): boolean => parents.length > 1;
  let parent = base;
  let heldBack: ListedCommit[] = [];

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
      const failure = conflicts.length === 0 ? await trials.failureOf(tree, sides) : null;
      if (conflicts.length > 0 || failure) {
        if (!commits.slice(index + 1).some(isMerge)) throw new CannotCombine({ conflicts, failure, subject });
        heldBack.push(commit);
        continue;
      }
      const trailers = [...heldBack, commit].flatMap((each) => verified.get(each.id)?.trailer ?? []);
      const message = isMerge(commit)
        ? messageOfJoined(
            heldBack.filter((each) => !isMerge(each)),
            run.worktree.base,
            trailers,
          )
        : undefined;
      parent = await merging.copyCommit(repository, id, { tree, parent, message });
      trials.noteCommit(parent);
      heldBack = [];
    }
  }
  return parent;
}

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
