// Commits go on the branch that a task began on. Nothing is worked on or committed while another is checked out.

import { HaltError, haltWithCommand } from '../log/halt.ts';
import { unfinishedTasks } from '../log/queries.ts';
import type { TaskServices } from './assignment.ts';

type BranchServices = Pick<TaskServices, 'log' | 'branch' | 'resumeCommand'>;

/** At the start of a launch. Between tasks, the branch is the user's to choose. */
export async function chooseBranch(services: BranchServices): Promise<void> {
  const { state } = services.log;
  const isBound = state.commitsOn !== null && (state.started?.worktree || unfinishedTasks(state).length > 0);
  if (!isBound) await followBranch(services);
}

/** Takes the branch that is checked out now for the one that commits go on. */
export async function followBranch({ log, branch }: Pick<TaskServices, 'log' | 'branch'>): Promise<void> {
  if (!branch) return;
  const { name } = await branch.look();
  if (log.state.commitsOn?.branch !== name) log.record({ type: 'branch.chosen', branch: name });
}

export async function assertOnChosenBranch({ log, branch, resumeCommand }: BranchServices): Promise<void> {
  const chosen = log.state.commitsOn;
  if (!branch || !chosen) return;
  const { name, operation } = await branch.look();
  if (operation !== null) {
    const reason = `A ${operation} is under way in the repository, so no task can be committed.`;
    throw new HaltError(haltWithCommand('CommitFailed', reason, 'Finish or abort it, then run:', resumeCommand));
  }
  if (name === chosen.branch) return;
  const reason = `The run commits on ${describe(chosen.branch)}, but ${describe(name)} is checked out now.`;
  const advice = `Nothing is lost. Switch back to ${describe(chosen.branch)}, then run:`;
  throw new HaltError(haltWithCommand('CommitFailed', reason, advice, resumeCommand));
}

const describe = (branch: string | null): string =>
  branch === null ? 'a detached HEAD' : `the branch ${branch.replace(/^refs\/heads\//, '')}`;
