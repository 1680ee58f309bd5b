// `pr`: the only thing that pushes.

import { join } from 'node:path';
import type { Disk, Project } from '../checklist/project.ts';
import { UserError } from '../errors.ts';
import { startOfRun } from '../land/base-branch.ts';
import { commitIds, verifiedCommits } from '../land/merge-state.ts';
import type { History, ListedCommit } from '../land/ports.ts';
import { runPaths } from '../land/run-paths.ts';
import { runFolder } from '../log/file-names.ts';
import { allRecords } from '../log/queries.ts';
import type { RunState } from '../log/state.ts';
import { oneLine } from '../text/clean.ts';
import { plural } from '../text/format.ts';
import { relativePath } from '../text/paths.ts';
import type { GitHub, Remotes } from './ports.ts';
import type { PushTarget } from './target.ts';
import { chooseRemote } from './target.ts';

const BODY_FILE = 'pull-request.md';
const MAX_COMMITS_NAMED = 10;

export interface PublishPorts {
  disk: Disk;
  history: History;
  remotes: Remotes;
  gitHub: GitHub;
  say(line: string): void;
  /** Tells the person what else a push would publish, and throws if they do not want that. */
  confirm(lines: string[]): Promise<void>;
}

/** Pushes the run's branch, and returns its commit. All that goes beyond the run's own commits is said first. */
export async function pushBranch(
  ports: PublishPorts,
  project: Project,
  state: RunState,
  target: PushTarget,
): Promise<string> {
  const { disk, history, remotes, say } = ports;
  const { top, branch, remote } = target;
  const tip = await history.tipOf(top, branch);
  if (tip === null) throw new UserError(`The branch ${branch} no longer exists.`);
  const verified = new Set(commitIds(verifiedCommits(state)));
  const others = (await unpublishedCommits(remotes, state, target, tip)).filter(({ id }) => !verified.has(id));
  const start = await startOfRun(history, top, state);
  const inSubmodules = start === null ? [] : await remotes.unpublishedInSubmodules(top, start, tip);
  const nameOf = (folder: string): string => relativePath(top, folder);
  const besides = [
    ...describeOthers(others, remote),
    ...inSubmodules.map(
      ({ folder }) => `The submodule ${nameOf(folder)} has new commits, which go to its own remote as ${branch}.`,
    ),
  ];
  if (besides.length > 0) await ports.confirm(besides);

  for (const { folder, commit } of inSubmodules) {
    const problem = await pushSubmodule(remotes, folder, commit, branch);
    if (problem !== null)
      say(
        `Nobody else can check the branch out until you push ${commit.slice(0, 7)} of the submodule ${nameOf(folder)}: ${problem}`,
      );
  }
  const push = remotes.push(top, remote, tip, branch);
  if (!push.hasSucceeded) throw new UserError(`Git could not push ${branch} to ${remote}: ${push.printed}`);
  say(`Pushed ${branch} to ${remote}.`);

  const unchecked = (await history.latestOn(top, branch)).findIndex((id) => verified.has(id));
  if (unchecked > 0) say(`No check has seen its last ${plural(unchecked, 'commit')}.`);
  const { runId = '', worktree = null } = state.started ?? {};
  const { tasksFile } = runPaths(disk, project, runId, worktree);
  const pushed = await history.textAt(top, tip, project.tasksFile);
  if (pushed !== null && pushed !== (disk.readTextIfThere(tasksFile) ?? pushed))
    say(`${tasksFile} has changes that are in no commit, so the branch lacks them.`);
  return tip;
}

function unpublishedCommits(
  remotes: Remotes,
  state: RunState,
  { top, remote, parents }: PushTarget,
  tip: string,
): Promise<ListedCommit[]> {
  const ofBase = state.started?.worktree?.base;
  const fetched = allRecords(state).flatMap(({ update }) => (update && update.branch !== ofBase ? update.commit : []));
  return remotes.unpublished(top, tip, [remote, ...parents.map(({ name }) => name)], fetched);
}

function describeOthers(commits: ListedCommit[], remote: string): string[] {
  if (commits.length === 0) return [];
  const named = commits
    .slice(0, MAX_COMMITS_NAMED)
    .map(({ id, subject }) => `  ${id.slice(0, 7)} ${oneLine(subject, 100)}`);
  const rest = commits.length > named.length ? [`  and ${commits.length - named.length} more`] : [];
  return [
    `The push also publishes ${plural(commits.length, 'commit')} that the run did not make, and that ${remote} lacks:`,
    ...named,
    ...rest,
  ];
}

/** Null if it is pushed. The submodule may well be somebody else's, so that need not stop the pull request. */
async function pushSubmodule(remotes: Remotes, folder: string, commit: string, branch: string): Promise<string | null> {
  try {
    const { hasSucceeded, printed } = remotes.push(folder, await chooseRemote(remotes, folder, branch), commit, branch);
    return hasSucceeded ? null : printed;
  } catch (error) {
    if (error instanceof UserError) return error.message;
    throw error;
  }
}

/** Call it once the branch is pushed. Returns the address, also if a pull request was open already. */
export function openPullRequest(
  { gitHub, say }: Pick<PublishPorts, 'gitHub' | 'say'>,
  { stateFolder }: Project,
  { started }: RunState,
  { top, branch, remote, owner }: PushTarget,
  request: { title: string; body: string; isDraft: boolean },
): string {
  const bodyFile = join(runFolder(stateFolder, started?.runId ?? ''), BODY_FILE);
  const head = owner === null ? branch : `${owner}:${branch}`;
  const { hasSucceeded, printed } = gitHub.createPullRequest(top, {
    ...request,
    head,
    base: started?.worktree?.base,
    bodyFile,
  });
  if (!hasSucceeded && !printed.includes('already exists'))
    throw new UserError(`${branch} is pushed to ${remote}, but gh opened no pull request: ${printed}`);
  const address = /https?:\/\/\S+/.exec(printed)?.[0] ?? printed;
  say(`${hasSucceeded ? 'Opened a pull request' : 'Its pull request was open already'}: ${address}`);
  return address;
}
