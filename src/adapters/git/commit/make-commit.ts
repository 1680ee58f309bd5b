import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CommitRequest } from '../../../engine/integrate/ports.ts';
import { withTemporaryFolder } from '../../store/folders.ts';
import type { UserFiles } from '../../store/user-files.ts';
import { GitFailure } from '../plumbing.ts';
import type { Shadow } from '../shadow.ts';
import { HookRefusal, type Hooks } from './hooks.ts';
import { type Contents, Staging } from './stage.ts';
import type { Head, Target } from './target.ts';
import { advanceUsersIndex } from './users-index.ts';

export interface CommitJob extends Pick<CommitRequest, 'beforeHooks' | 'confirm'> {
  target: Target;
  shadow: Shadow;
  hooks: Hooks;
  signs: boolean;
  contents: Contents;
  message: string;
  /** False for a submodule, which gets no commit that would change nothing. */
  mayBeEmpty: boolean;
  displaced: UserFiles;
}

/** `moved`: the user changed HEAD meanwhile, and nothing was committed. */
export type Attempt = { commit: string } | 'moved' | 'givenUp';

/** Commits on `head` and nowhere else. The tree is fixed before any hook runs, so a hook can refuse it but not change it. */
export function makeCommit(job: CommitJob, head: Head): Promise<Attempt> {
  const { target, hooks } = job;
  return withTemporaryFolder('commit', async (folder) => {
    const staging = new Staging(target, job.shadow, join(folder, 'index'));
    await staging.stage(head.commit, job.contents);
    const [differing, treeFromDisk] = await Promise.all([job.confirm(), staging.writeTree()]);
    if (differing === null) return 'givenUp';
    const differingPaths = new Set(differing);
    const wasCorrected = await staging.correct(({ verified }) => differingPaths.has(verified.path));
    const tree = wasCorrected ? await staging.writeTree() : treeFromDisk;
    if (
      !job.mayBeEmpty &&
      head.commit !== null &&
      tree === (await target.line(['rev-parse', `${head.commit}^{tree}`]))
    ) {
      return { commit: head.commit };
    }

    const message = await askHooks(job, staging.index, join(folder, 'COMMIT_EDITMSG'));
    if (message === null) return 'givenUp';
    const options = [...(head.commit === null ? [] : ['-p', head.commit]), ...(job.signs ? ['-S'] : [])];
    const [commit, headNow] = await Promise.all([
      target.line(['commit-tree', ...options, tree], { input: message }),
      target.head(),
    ]);
    if (!isSameHead(head, headNow)) return 'moved';
    if (!(await publish(job, head, commit, staging.leavesEditsOut))) return 'moved';
    if (hooks.has('post-commit')) {
      job.beforeHooks();
      await hooks.run('post-commit', []).catch((error: unknown) => {
        // As in git, it comes too late to refuse.
        if (!(error instanceof HookRefusal)) throw error;
      });
    }
    return { commit };
  });
}

/** Returns the message as the hooks leave it, or null if they changed files, so that the verdict no longer stands. */
async function askHooks(job: CommitJob, index: string, messageFile: string): Promise<string | null> {
  const { hooks, message } = job;
  if (!hooks.has('pre-commit') && !hooks.has('prepare-commit-msg') && !hooks.has('commit-msg')) return message;
  writeFileSync(messageFile, message);
  job.beforeHooks();
  try {
    await hooks.run('pre-commit', [], index);
    await hooks.run('prepare-commit-msg', [messageFile, 'message'], index);
    await hooks.run('commit-msg', [messageFile], index);
  } catch (error) {
    // Some hooks refuse because they have reformatted, and accept the result.
    if (error instanceof HookRefusal && (await job.confirm()) === null) return null;
    throw error;
  }
  return (await job.confirm()) === null ? null : readFileSync(messageFile, 'utf8');
}

/** The index moves first. A commit that the user makes in between then holds the task's changes, and does not undo them. */
async function publish(job: CommitJob, head: Head, commit: string, mayHaveMarks: boolean): Promise<boolean> {
  const { target, message } = job;
  const from = head.commit ?? (await target.emptyTree());
  await advanceUsersIndex(target, { from, to: commit, mayHaveMarks }, job.displaced);
  const reason = `commit: ${message.slice(0, message.indexOf('\n'))}`;
  try {
    // With the old value, git moves the branch only if nobody else has.
    await target.run(['update-ref', '-m', reason, head.branch ?? 'HEAD', commit, head.commit ?? '']);
    return true;
  } catch (error) {
    if (error instanceof GitFailure && !isSameHead(head, await target.head())) return false;
    throw error;
  }
}

const isSameHead = (one: Head, other: Head): boolean =>
  one.commit === other.commit && one.branch === other.branch && one.operation === other.operation;
