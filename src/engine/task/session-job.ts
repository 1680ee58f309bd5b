import { reviewEdits } from '../checklist/edit-review.ts';
import { keepOriginal } from '../checklist/original.ts';
import { allows } from '../checklist/permissions.ts';
import { planFile } from '../log/file-names.ts';
import { activeTasks, currentAttempt, holdsSessionsBack, taskOf } from '../log/queries.ts';
import type { TaskRecord } from '../log/state.ts';
import type { SessionJob } from '../session/job.ts';
import { readReviewAnswer, readTaskAnswer, withoutMarkers } from '../session/markers.ts';
import { targetsFor } from '../session/targets.ts';
import { type Assignment, isAssignmentCurrent, type TaskServices } from './assignment.ts';
import { assertOnChosenBranch } from './branch.ts';
import { collectWork } from './collect.ts';
import type { TaskRole } from './progress.ts';
import { promptFor } from './prompts/prompt-for.ts';
import { captureOutsideFiles, takeChecklistEdits } from './side-lane.ts';

/** A session on a task: what the session machine needs to know, and what it calls back. */
export function taskSessionJob(services: TaskServices, assignment: Assignment, role: TaskRole): SessionJob {
  const { log, files, checklist, secrets, settings } = services;
  const { item, policy, workspace } = assignment;
  const task = taskOf(log.state, item.key);
  return {
    role,
    task: { key: item.key, id: item.id, lane: workspace.lane },
    workspace: workspace.path,
    targets: targetsFor(role, item, settings),
    timeoutMinutes: item.options.timeoutMinutes,
    mayUseGit: role === 'implement' && allows(policy.permissions, 'git'),
    readAnswer: (reply) => (role === 'review' ? readReviewAnswer(reply) : readTaskAnswer(reply, settings.completion)),
    mayStart: () => isAssignmentCurrent(services, assignment) && !holdsSessionsBack(log.state),

    async prepare(knownTree, signal) {
      const { attempt, files: sessionFiles } = nameNextSession(task, role);
      // Somebody may have used git since the workspace was last looked at.
      if (knownTree === null) await assertOnChosenBranch(services);
      const tree = knownTree ?? (await workspace.snapshots.take());
      const [listing, text] = await Promise.all([
        workspace.snapshots.takeListing(),
        promptFor(services, assignment, { role, attempt, tree }),
      ]);
      const prompt = secrets.mask(text);
      signal.throwIfAborted();
      keepOriginal(services);
      // A session in another lane may have edited the checklist just now, and that must not be accepted unseen.
      const isInQuestion = reviewEdits(services);
      checklist.markTask(item.key, '/');
      // Nor must the tick of a task whose commit may yet be refused.
      const isAnyUncommitted = activeTasks(log.state).some(({ state }) => state === 'verified');
      if (!isInQuestion && !isAnyUncommitted) checklist.accept();
      workspace.side?.lendChecklist();
      const outsideFiles = captureOutsideFiles(log.state, workspace);
      return { prompt, files: sessionFiles, attempt, tree, listing, outsideFiles };
    },

    keepReply(reply) {
      if (role === 'plan') files.writeMasked(planFile(task), withoutMarkers(reply, settings.completion));
    },
    async collect() {
      const { tree } = await collectWork(services, workspace, task);
      await takeChecklistEdits(log, workspace);
      return tree;
    },
  };
}

function nameNextSession(task: TaskRecord, role: TaskRole): { attempt: number; files: string } {
  const last = currentAttempt(task);
  if (last && !last.failure) {
    return { attempt: last.number, files: `${last.folder}/${last.sessions.length + 1}-${role}` };
  }
  const attempt = last?.failure?.isFree ? last.number : (last?.number ?? 0) + 1;
  return { attempt, files: `${task.folder}/attempt-${task.attempts.length + 1}/1-${role}` };
}
