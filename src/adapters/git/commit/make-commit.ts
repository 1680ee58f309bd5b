import { accessSync, constants, createWriteStream, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { GitError } from '../../../engine/errors.ts';
import type { CommitRequest } from '../../../engine/land/ports.ts';
import { oneLine } from '../../../engine/text/clean.ts';
import { listSome } from '../../../engine/text/format.ts';
import type { Change } from '../../../engine/verify/changes.ts';
import type { Environment } from '../../process/child.ts';
import type { Confinement } from '../../process/spawn.ts';
import { withTemporaryFolder } from '../../store/folders.ts';
import type { UserFiles } from '../../store/user-files.ts';
import { readChanges } from '../entries.ts';
import type { Shadow } from '../shadow.ts';
import { type Contents, type Staged, stage } from './stage.ts';
import type { CommitTarget, Head } from './target.ts';
import { advanceUsersIndex } from './users-index.ts';

const HOOKS_ON_MESSAGE = ['prepare-commit-msg', 'commit-msg'] as const;

export interface CommitJob
  extends Pick<
    CommitRequest,
    'messages' | 'merges' | 'othersIgnoreRules' | 'skipsPreCommit' | 'tryHooks' | 'confirm' | 'notice'
  > {
  target: CommitTarget;
  shadow: Shadow;
  hooks: Hooks;
  signs: boolean;
  contents: Contents;
  /** False for a submodule, which gets no commit that would change nothing. */
  mayBeEmpty: boolean;
  /** Saves a version that the user has staged, if it overlaps the commit. */
  displaced: UserFiles;
  /** Saves uncommitted edits of the user's that the task removed. */
  dropped: UserFiles;
}

/** `moved`: the user changed HEAD meanwhile, and nothing was committed. */
export type Attempt = { commit: string } | 'moved' | 'givenUp';

/** Commits on `head` and nowhere else. The tree is fixed before any hook runs, so a hook can refuse it but not change it. */
export async function makeCommit(job: CommitJob, head: Head, isFollowingOwnCommit: boolean): Promise<Attempt> {
  const { target, hooks } = job;
  const staged = await stage(target, job.shadow, job.merges?.tree ?? head.commit, job.contents, job.othersIgnoreRules);
  const { tree } = staged;
  // The workspace was looked at a moment ago, and nothing suggests that anybody has been at it since.
  const isUndisturbed = isFollowingOwnCommit && staged.isDiskAsVerified;
  if (!isUndisturbed && !(await job.confirm())) return 'givenUp';
  if (!job.mayBeEmpty && head.commit !== null) {
    if (tree === (await target.run(['rev-parse', `${head.commit}^{tree}`])).text) return { commit: head.commit };
  }

  const hasHooks = [...hooksOnFiles(job), ...HOOKS_ON_MESSAGE].some((name) => hooks.has(name));
  const message = hasHooks
    ? await withTemporaryFolder('commit', (folder) => askHooks(job, tree, join(folder, 'index')))
    : (job.messages[0] ?? '');
  if (message === null) return 'givenUp';
  const parents = [head.commit, job.merges?.commit].flatMap((id) => (id ? ['-p', id] : []));
  const options = [...parents, ...(job.signs ? ['-S'] : [])];
  const parent = head.commit ?? (await target.emptyTree());
  const [{ text: commit }, changes, headNow] = await Promise.all([
    target.run(['commit-tree', ...options, tree], { input: message }),
    changesInCommits(target, parent, tree),
    target.head(),
  ]);
  if (!isSameHead(head, headNow)) return 'moved';
  await tellOfUsersFiles(job, staged);
  if (!(await publish(job, head, { commit, message, changes }))) return 'moved';
  // As in git, it comes too late to refuse.
  if (hooks.has('post-commit')) await refusalOf(job, () => hooks.run('post-commit', []));
  return { commit };
}

/** As in git, a merge that nobody has had to edit has a hook of its own. */
function hooksOnFiles({ skipsPreCommit, merges, contents }: CommitJob): HookName[] {
  if (skipsPreCommit) return [];
  return merges && contents.files.length === 0 ? ['pre-merge-commit'] : ['pre-commit'];
}

/** `from` and `to` are commits or trees. */
async function changesInCommits(target: CommitTarget, from: string, to: string): Promise<Change[]> {
  // Git would read the whole index, and has no use for it here.
  const noIndex = { index: join(target.location.gitFolder, 'no-index') };
  return readChanges(await target.run(['diff-tree', '-r', '-z', '-M', '--raw', '--numstat', from, to], noIndex));
}

async function tellOfUsersFiles({ shadow, notice, dropped }: CommitJob, staged: Staged): Promise<void> {
  if (staged.leftOut.length > 0) {
    notice(`The commit lacks ${listSome(staged.leftOut)}, which you have not committed. The checks ran with it.`);
  }
  for (const { oldPath, verified } of staged.dropped) {
    const earlier = shadow.stream(['cat-file', 'blob', `${verified.before}`]);
    await pipeline(earlier, createWriteStream(dropped.placeFor(oldPath)));
  }
  if (dropped.savedAt) {
    const names = listSome(staged.dropped.map(({ oldPath }) => oldPath));
    notice(`The task removed what you had not committed of ${names}. That is saved in ${dropped.savedAt}.`);
  }
}

/** Returns the message as the hooks leave it, or null if they changed files, so that the verdict no longer stands. */
async function askHooks(job: CommitJob, tree: string, index: string): Promise<string | null> {
  await job.target.run(['read-tree', tree], { index });
  const messageFile = join(job.target.location.gitFolder, 'COMMIT_EDITMSG');
  const refusal = await refusalOf(job, async () => {
    for (const name of hooksOnFiles(job)) await job.hooks.run(name, [], index);
    await offerMessages(job, messageFile, index);
  });
  // Some hooks refuse because they have reformatted, and accept the result.
  if (!(await job.confirm())) return null;
  if (refusal) throw refusal;
  return readFileSync(messageFile, 'utf8');
}

async function refusalOf(job: CommitJob, runHooks: () => Promise<unknown>): Promise<HookRefusal | undefined> {
  let refusal: HookRefusal | undefined;
  await job.tryHooks(async () => {
    await runHooks().catch((error: unknown) => {
      if (!(error instanceof HookRefusal)) throw error;
      refusal = error;
    });
    return refusal === undefined;
  });
  return refusal;
}

/** Leaves the first message that the hooks accept in `file`. */
async function offerMessages({ hooks, messages, notice }: CommitJob, file: string, index: string): Promise<void> {
  let refusal: HookRefusal | null = null;
  for (const message of messages) {
    writeFileSync(file, message);
    try {
      await hooks.run('prepare-commit-msg', [file, 'message'], index);
      await hooks.run('commit-msg', [file], index);
      if (refusal) notice(`A git hook refused a commit's body, so it has none: ${oneLine(refusal.message, 200)}`);
      return;
    } catch (error) {
      if (!(error instanceof HookRefusal)) throw error;
      refusal = error;
    }
  }
  throw refusal;
}

/** The index moves first. A commit that the user makes in between then holds the task's changes, and does not undo them. */
async function publish(
  job: CommitJob,
  head: Head,
  { commit, message, changes }: { commit: string; message: string; changes: Change[] },
): Promise<boolean> {
  const { target } = job;
  await advanceUsersIndex(target, changes, job.displaced);
  const reason = `commit: ${message.slice(0, message.indexOf('\n'))}`;
  try {
    // With the old value, git moves the branch only if nobody else has.
    await target.run(['update-ref', '-m', reason, head.branch ?? 'HEAD', commit, head.commit ?? '']);
    return true;
  } catch (error) {
    if (error instanceof GitError && !isSameHead(head, await target.head())) return false;
    throw error;
  }
}

const isSameHead = (one: Head, other: Head): boolean =>
  one.commit === other.commit && one.branch === other.branch && one.operation === other.operation;

// The commit is made by plumbing, which runs no hooks, so that nothing but the verified tree can get into it.

export type HookName =
  'pre-commit' | 'pre-merge-commit' | 'prepare-commit-msg' | 'commit-msg' | 'post-commit' | 'post-checkout';

/** An alias that runs its arguments, with their output on stderr. Unlike `git hook run`, every git has aliases. */
const RUN_ALIAS = 'alias.agy-runner-hook=!exec 1>&2;';

export interface HookSandbox {
  /** `index` is the one that the hook is given. */
  forHook(top: string, index: string | undefined, caches: string[]): Confinement;
}

/** Hooks run the project's code, so they get what its checks get. */
export interface HookSurroundings {
  sandbox: HookSandbox | null;
  environment(): Environment;
  /** Folders outside the repository in which they have to write. */
  caches: string[];
}

export class HookRefusal extends Error {
  constructor(
    readonly hook: HookName,
    message: string,
  ) {
    super(message);
  }
}

export class Hooks {
  /** `configured` are the hooks that git's settings name, which only `git hook run` knows how to start. */
  constructor(
    private readonly target: CommitTarget,
    private readonly configured: ReadonlySet<string>,
    private readonly surroundings: HookSurroundings,
  ) {}

  has(name: HookName): boolean {
    if (this.configured.has(name)) return true;
    try {
      accessSync(this.fileOf(name), constants.X_OK);
      return true;
    } catch {
      return false;
    }
  }

  /** Throws a `HookRefusal` with what the hook printed. */
  async run(name: HookName, args: string[], index?: string): Promise<void> {
    if (!this.has(name)) return;
    const command = this.configured.has(name)
      ? ['hook', 'run', '--ignore-missing', name, '--']
      : ['-c', RUN_ALIAS, 'agy-runner-hook', this.fileOf(name)];
    const { sandbox, environment, caches } = this.surroundings;
    const confinement = sandbox?.forHook(this.target.location.top, index, caches);
    const env = { ...environment(), GIT_EDITOR: ':', GIT_OPTIONAL_LOCKS: process.env.GIT_OPTIONAL_LOCKS };
    try {
      await this.target.run([...command, ...args], { index, confinement, env });
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      throw new HookRefusal(name, error.printed || `the ${name} hook exited ${error.exitCode}`);
    }
  }

  private fileOf(name: HookName): string {
    return join(this.target.location.hooksFolder, name);
  }
}
