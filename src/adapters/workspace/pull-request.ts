// The only place that pushes.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import which from 'which';
import type { Project } from '../../engine/checklist/project.ts';
import { UserError } from '../../engine/errors.ts';
import type { RunState } from '../../engine/log/state.ts';
import { oneLine, tailOf } from '../../engine/text/clean.ts';
import { relativeInside } from '../../engine/text/paths.ts';
import { git, NO, readRepository, usersEnvironment } from '../git/git.ts';
import { locateRepository } from '../git/locate.ts';
import { tipOf } from '../git/questions.ts';
import { runInForeground } from '../process/spawn.ts';
import { runFolder } from '../store/runs.ts';
import { readTextIfThere } from '../store/text-file.ts';
import { committedChecklist } from './checklist-ticks.ts';
import { runPaths } from './run-paths.ts';
import { commitsMissingFrom, verifiedCommits } from './verified-commits.ts';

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
export async function publishRun(project: Project, state: RunState, request: PullRequest): Promise<Published> {
  const { runId = '', worktree } = state.started ?? {};
  const commits = verifiedCommits(state);
  const branch = worktree?.branch ?? state.commitsOn?.branch?.replace(/^refs\/heads\//, '');
  const top = (await locateRepository(project.workspace))?.top;
  if (branch === undefined || top === undefined)
    throw new UserError(`Run ${runId} has no commit on a branch, which only a run with --worktree or --commit makes.`);
  if (commits.length === 0) throw new UserError(`Run ${runId} has not committed any task yet.`);
  const tip = await tipOf(top, branch);
  const missing = tip && (await commitsMissingFrom(top, tip, commits, relativeInside(top, project.tasksFile)));
  if (missing === null || missing.length > 0)
    throw new UserError(`The branch ${branch} no longer has the commits of run ${runId}.`);
  const remote = await chooseRemote(top, worktree?.base ?? branch);
  if (await isDefaultBranch(top, remote, branch))
    throw new UserError(`Run ${runId} committed on ${branch} itself, and a pull request needs a branch of its own.`);
  const gh = await which('gh', { nothrow: true });
  if (gh === null) throw new UserError('"pr" needs the GitHub CLI, gh, which is not on the PATH.');

  const push = runAttended('git', ['push', '--', remote, `refs/heads/${branch}:refs/heads/${branch}`], top);
  if (!push.hasSucceeded) throw new UserError(`Git could not push ${branch} to ${remote}: ${push.printed}`);
  const bodyFile = join(runFolder(project.stateFolder, runId), BODY_FILE);
  writeFileSync(bodyFile, request.body, { mode: 0o600 });
  const args = ['pr', 'create', '--head', branch, '--title', request.title, '--body-file', bodyFile];
  if (worktree) args.push('--base', worktree.base);
  if (request.isDraft) args.push('--draft');
  const created = runAttended(gh, args, top);
  const wasOpen = !created.hasSucceeded && created.printed.includes('already exists');
  if (!created.hasSucceeded && !wasOpen)
    throw new UserError(`${branch} is pushed to ${remote}, but gh opened no pull request: ${created.printed}`);

  const latestFirst = (await git(top, ['rev-list', '--first-parent', '-n200', `refs/heads/${branch}`])).text.split(
    '\n',
  );
  const verified = new Set(commits.map(({ id }) => id));
  const lastVerified = latestFirst.findIndex((id) => verified.has(id));
  const address = /https?:\/\/\S+/.exec(created.printed)?.[0] ?? created.printed;
  const { tasksFile } = runPaths(project, runId, worktree ?? null);
  const pushed = await committedChecklist(project, top, `refs/heads/${branch}`);
  const isBehind = pushed !== null && pushed !== (readTextIfThere(tasksFile) ?? pushed);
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
async function chooseRemote(top: string, branch: string): Promise<string> {
  const remotes = (await readRepository(top, (repository) => repository.getRemotes())).map(({ name }) => name);
  const [first] = remotes;
  if (first === undefined)
    throw new UserError('The repository has no remote to push to, so add one with "git remote add".');
  for (const setting of [`branch.${branch}.pushRemote`, 'remote.pushDefault', `branch.${branch}.remote`]) {
    const { value: remote } = await readRepository(top, (repository) => repository.getConfig(setting));
    if (remote !== null && remotes.includes(remote)) return remote;
  }
  if (remotes.includes('origin')) return 'origin';
  if (remotes.length === 1) return first;
  throw new UserError('The repository has several remotes, so name one with "git config remote.pushDefault NAME".');
}

async function isDefaultBranch(top: string, remote: string, branch: string): Promise<boolean> {
  const { text: head } = await git(top, ['symbolic-ref', '--quiet', `refs/remotes/${remote}/HEAD`], { allow: [NO] });
  return head === `refs/remotes/${remote}/${branch}` || USUAL_DEFAULT_BRANCHES.includes(branch);
}

function runAttended(program: string, args: string[], cwd: string): { hasSucceeded: boolean; printed: string } {
  const { code, printed } = runInForeground({ argv: [program, ...args], cwd, env: usersEnvironment() });
  return { hasSucceeded: code === 0, printed: oneLine(tailOf(printed, 600), 600) };
}
