// Commits go on the branch that a task began on. Nothing is worked on or committed while another is checked out.

import { haltToResume, unfinishedTasks } from '../log/queries.ts';
import type { TaskPorts } from './ports.ts';

/** At the start of a launch. Between tasks, the branch is the user's to choose. */
export async function chooseBranch(ports: Pick<TaskPorts, 'log' | 'repository'>): Promise<void> {
  const { state } = ports.log;
  const isBound = state.commitsOn !== null && (state.started?.worktree || unfinishedTasks(state).length > 0);
  if (!isBound) await followBranch(ports);
}

/** Takes the branch that is checked out now for the one that commits go on. */
export async function followBranch({ log, repository }: Pick<TaskPorts, 'log' | 'repository'>): Promise<void> {
  if (!repository) return;
  const { name } = await repository.look();
  if (log.state.commitsOn?.branch !== name) log.record({ type: 'branch.chosen', branch: name });
}

export async function assertOnChosenBranch({ log, repository }: Pick<TaskPorts, 'log' | 'repository'>): Promise<void> {
  const chosen = log.state.commitsOn;
  if (!repository || !chosen) return;
  const { name, operation } = await repository.look();
  if (operation !== null) {
    const reason = `A ${operation} is under way in the repository, so no task can be committed.`;
    throw haltToResume(log.state, 'CommitFailed', reason, 'Finish or abort it, then run:');
  }
  if (name === chosen.branch) return;
  const reason = `The run commits on ${describe(chosen.branch)}, but ${describe(name)} is checked out now.`;
  const advice = `Nothing is lost. Switch back to ${describe(chosen.branch)}, then run:`;
  throw haltToResume(log.state, 'CommitFailed', reason, advice);
}

const describe = (branch: string | null): string =>
  branch === null ? 'a detached HEAD' : `the branch ${branch.replace(/^refs\/heads\//, '')}`;
