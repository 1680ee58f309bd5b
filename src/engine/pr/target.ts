import type { Project } from '../checklist/project.ts';
import { UserError } from '../errors.ts';
import { commitIds, commitsMissingFrom, verifiedCommits } from '../land/merge-state.ts';
import type { History } from '../land/ports.ts';
import type { RunState } from '../log/state.ts';
import type { GitHub, Remotes } from './ports.ts';

// Which branch of a run goes to which remote, and its pull request there.

const USUAL_DEFAULT_BRANCHES = ['main', 'master'];

export interface PushTarget {
  /** Of the repository. */
  top: string;
  branch: string;
  remote: string;
  /** Set if the remote is a fork: the account that it belongs to. */
  owner: string | null;
  /** The remotes of the repositories that it may be a fork of. */
  parents: { name: string; repository: string }[];
}

/** Throws if the run has nothing that could be a pull request, or gh cannot be used. It changes nothing. */
export async function findTarget(
  { history, remotes, gitHub }: { history: History; remotes: Remotes; gitHub: GitHub },
  project: Project,
  state: RunState,
): Promise<PushTarget> {
  const { runId = '', worktree } = state.started ?? {};
  const commits = verifiedCommits(state);
  const branch = worktree?.branch ?? state.commitsOn?.branch?.replace(/^refs\/heads\//, '');
  const top = await history.topOf(project.workspace);
  if (branch === undefined || top === null)
    throw new UserError(`Run ${runId} has no commit on a branch, which only a run with --worktree or --commit makes.`);
  if (commits.length === 0) throw new UserError(`Run ${runId} has not committed any task yet.`);
  const tip = await history.tipOf(top, branch);
  const missing = tip && (await commitsMissingFrom(history, project, top, tip, commits));
  if (missing === null || missing.length > 0)
    throw new UserError(`The branch ${branch} no longer has the commits of run ${runId}.`);
  const remote = await chooseRemote(remotes, top, worktree?.base ?? branch);
  if (USUAL_DEFAULT_BRANCHES.includes(branch) || (await remotes.defaultBranch(top, remote)) === branch)
    throw new UserError(`Run ${runId} committed on ${branch} itself, and a pull request needs a branch of its own.`);
  await gitHub.assertReady(top);

  const hosted = (await remotes.list(top)).flatMap(({ name, addresses }) =>
    addresses.flatMap((address) => {
      const repository = repositoryAt(address);
      return repository === null ? [] : { name, repository };
    }),
  );
  const own = hosted.find(({ name }) => name === remote)?.repository;
  // One remote may fetch from the parent and push to the fork.
  const parents = hosted.filter(({ repository }) => own !== undefined && ownerOf(repository) !== ownerOf(own));
  return { top, branch, remote, owner: own && parents.length > 0 ? own.replace(/\/.*/, '') : null, parents };
}

/** `owner/name`, if the address is that of a repository on a host such as GitHub. */
const repositoryAt = (address: string): string | null =>
  /^(?:(?:https?|ssh|git|git\+ssh):\/\/[^/]+\/|[^/]{2,}:\/?)([\w.-]+\/[\w.-]+?)(?:\.git)?\/?$/.exec(address)?.[1] ??
  null;

const ownerOf = (repository: string): string => repository.replace(/\/.*/, '').toLowerCase();

/** The remote that `git push` would take for `branch`. */
export async function chooseRemote(remotes: Remotes, top: string, branch: string): Promise<string> {
  const names = (await remotes.list(top)).map(({ name }) => name);
  const [first] = names;
  if (first === undefined)
    throw new UserError('The repository has no remote to push to, so add one with "git remote add".');
  for (const setting of [`branch.${branch}.pushRemote`, 'remote.pushDefault', `branch.${branch}.remote`]) {
    const remote = await remotes.setting(top, setting);
    if (remote !== null && names.includes(remote)) return remote;
  }
  if (names.includes('origin')) return 'origin';
  if (names.length === 1) return first;
  throw new UserError('The repository has several remotes, so name one with "git config remote.pushDefault NAME".');
}

/** Its address, or null if there is none. A branch of the user's own may have had others, for earlier work. */
export async function findPullRequest(
  gitHub: GitHub,
  { top, branch, owner }: PushTarget,
  state: RunState,
): Promise<string | null> {
  const all = await gitHub.pullRequestsOf(top, branch);
  const own = all.filter((each) => owner === null || each.owner?.toLowerCase() === owner.toLowerCase());
  const verified = commitIds(verifiedCommits(state));
  const found =
    own.find(({ isOpen }) => isOpen) ?? own.find(({ head }) => state.started?.worktree || verified.includes(head));
  return found?.address ?? null;
}
