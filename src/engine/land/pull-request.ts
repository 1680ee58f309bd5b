// `pr`: the only thing that pushes.

import { join } from 'node:path';
import type { Disk, Project } from '../checklist/project.ts';
import { UserError } from '../errors.ts';
import { runFolder } from '../log/file-names.ts';
import type { RunState } from '../log/state.ts';
import { commitsMissingFrom, verifiedCommits } from './merge-state.ts';
import type { History, Remotes } from './ports.ts';
import { runPaths } from './run-paths.ts';

const USUAL_DEFAULT_BRANCHES = ['main', 'master'];
const BODY_FILE = 'pull-request.md';

export interface PullRequest {
  title: string;
  body: string;
  isDraft: boolean;
}

export interface Published {
  branch: string;
  remote: string;
  /** How many commits of the branch came after the last one that was verified. */
  uncheckedCommits: number;
  /** The checklist has changed since the last commit, as by a sign-off. */
  uncommittedChecklist: string | null;
  /** What `gh` printed, which is the address. */
  address: string;
  /** The branch had a pull request already, which now has the new commits. */
  wasOpen: boolean;
}

/** Pushes the run's branch and opens a pull request. All that can be found out beforehand is checked before the push. */
export async function publishRun(
  { disk, history, remotes }: { disk: Disk; history: History; remotes: Remotes },
  project: Project,
  state: RunState,
  request: PullRequest,
): Promise<Published> {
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
  if (!(await remotes.hasGitHubCli())) throw new UserError('"pr" needs the GitHub CLI, gh, which is not on the PATH.');

  const push = remotes.push(top, remote, branch);
  if (!push.hasSucceeded) throw new UserError(`Git could not push ${branch} to ${remote}: ${push.printed}`);
  const bodyFile = join(runFolder(project.stateFolder, runId), BODY_FILE);
  const created = remotes.createPullRequest(top, { ...request, branch, base: worktree?.base, bodyFile });
  const wasOpen = !created.hasSucceeded && created.printed.includes('already exists');
  if (!created.hasSucceeded && !wasOpen)
    throw new UserError(`${branch} is pushed to ${remote}, but gh opened no pull request: ${created.printed}`);

  const latestFirst = await history.latestOn(top, branch);
  const verified = new Set(commits.map(({ id }) => id));
  const lastVerified = latestFirst.findIndex((id) => verified.has(id));
  const address = /https?:\/\/\S+/.exec(created.printed)?.[0] ?? created.printed;
  const { tasksFile } = runPaths(disk, project, runId, worktree ?? null);
  const pushed = await history.textAt(top, `refs/heads/${branch}`, project.tasksFile);
  const isBehind = pushed !== null && pushed !== (disk.readTextIfThere(tasksFile) ?? pushed);
  return {
    branch,
    remote,
    uncommittedChecklist: isBehind ? tasksFile : null,
    uncheckedCommits: Math.max(0, lastVerified),
    address,
    wasOpen,
  };
}

/** The remote that `git push` would take for `branch`. */
async function chooseRemote(remotes: Remotes, top: string, branch: string): Promise<string> {
  const names = await remotes.names(top);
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
