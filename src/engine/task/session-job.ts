import { posix } from 'node:path';
import { keepOriginal } from '../checklist/copies.ts';
import { reviewEdits } from '../checklist/edit-review.ts';
import { allows } from '../checklist/permissions.ts';
import type { Settings } from '../config/schema.ts';
import { approachFile, nextAttemptFolder } from '../log/file-names.ts';
import {
  activeTasks,
  currentAttempt,
  holdsSessionsBack,
  isWork,
  nextAttemptNumber,
  sessionsOf,
  taskOf,
  unseenMoves,
} from '../log/queries.ts';
import { gaveApproach, stageOf } from '../log/stage.ts';
import type { SessionRecord, TaskRecord } from '../log/state.ts';
import type { SessionJob } from '../session/job.ts';
import { readReviewAnswer, readTaskAnswer, withoutMarkers } from '../session/markers.ts';
import { targetsFor } from '../session/targets.ts';
import { type Assignment, isAssignmentCurrent } from './assignment.ts';
import { assertOnChosenBranch } from './branch.ts';
import type { Surroundings } from './collect.ts';
import { collectWork } from './collect.ts';
import type { TaskPorts } from './ports.ts';
import { hintsFor, lateHintsPrompt, personSection } from './prompts/from-person.ts';
import { promptFor, type TaskRole } from './prompts/prompt-for.ts';
import { protectionMode } from './protect.ts';
import { captureOutsideFiles, documentsOf, lendChecklist, takeChecklistEdits } from './side-lane.ts';
import { keepUserFiles } from './user-files.ts';

/** The task's next session: what the session machine needs to know, and what it calls back. */
export function taskSessionJob(ports: TaskPorts, assignment: Assignment): SessionJob {
  const { log, files, checklist, secrets, settings } = ports;
  const { item, policy, workspace } = assignment;
  const task = taskOf(log.state, item.key);
  const role = nextRole(task, settings);
  const mayUseGit = isWork({ role }) && allows(policy.permissions, 'git');
  const { readingCopy } = workspace;
  let before: Surroundings | undefined;
  return {
    role,
    task: { key: item.key, id: item.id, lane: workspace.lane },
    workspace: isWork({ role }) ? workspace.path : readingCopy.path,
    targets: targetsFor(role, item, settings),
    timeoutMinutes: item.options.timeoutMinutes,
    mayUseGit,
    findFullDisk: workspace.findFullDisk,
    mayOpenSecretFile: (path) =>
      protectionMode(ports, task) !== 'block' ||
      `${policy.task.text} ${policy.task.details}`.includes(posix.basename(path)),
    readAnswer: (reply) => (role === 'review' ? readReviewAnswer(reply) : readTaskAnswer(reply, settings.completion)),
    mayStart: () => isAssignmentCurrent(ports, assignment) && !holdsSessionsBack(log.state),

    async prepare(signal) {
      const { attempt, files: sessionFiles } = nameNextSession(task, role);
      const [tree] = await Promise.all([workspace.snapshots.take(), assertOnChosenBranch(ports)]);
      const isInPlace = isWork({ role });
      // A confined agent cannot write in the user's checkout.
      const mayStray = isInPlace && !log.state.sandbox?.isOn;
      // A reviewer sees the hints too, and cannot act on them.
      const hints = role === 'review' ? [] : hintsFor(log.state, item).map((hint) => log.state.hints.indexOf(hint));
      const [listing, refs, checkout, text] = await Promise.all([
        workspace.snapshots.takeListing(),
        isInPlace && settings.git.guard && !mayUseGit ? workspace.readRefs() : null,
        (mayStray && workspace.worktree?.lookAtUsersCheckout()) || null,
        promptFor(ports, assignment, { role, attempt, tree }),
      ]);
      before = { refs, checkout };
      if (isInPlace) await keepUserFiles(ports, workspace, signal);
      const prompt = secrets.mask(text);
      signal.throwIfAborted();
      keepOriginal(ports);
      // A session in another lane may have edited the checklist just now, and that must not be accepted unseen.
      const isInQuestion = reviewEdits(ports);
      checklist.markTask(item.key, '/');
      // Nor must the tick of a task whose commit may yet be refused.
      const isAnyUncommitted = activeTasks(log.state).some(({ state }) => state === 'verified');
      if (!isInQuestion && !isAnyUncommitted) checklist.accept();
      lendChecklist(log, workspace);
      if (!isInPlace) await readingCopy.make(tree, documentsOf(checklist, workspace));
      const outsideFiles = captureOutsideFiles(log.state, workspace);
      const reminder = secrets.mask([`The task is: ${item.text}`, personSection(log.state, item)].join('\n\n').trim());
      const past = { sessions: sessionsToCarryOn(task), exchanges: task.exchanges, reminder };
      return { prompt, files: sessionFiles, attempt, tree, listing, outsideFiles, hints, past };
    },

    lateHints(given) {
      const { hints } = log.state;
      const late = isWork({ role })
        ? hintsFor(log.state, item).filter((hint) => !given.includes(hints.indexOf(hint)))
        : [];
      if (late.length === 0) return null;
      return { hints: late.map((hint) => hints.indexOf(hint)), prompt: secrets.mask(lateHintsPrompt(late)) };
    },
    keepReply(reply) {
      if (role === 'plan')
        files.writeMasked(
          approachFile(task),
          withoutMarkers(reply, settings.completion).replaceAll(readingCopy.path, () => workspace.path),
        );
    },
    async collect() {
      await collectWork(ports, workspace, task, before);
      await takeChecklistEdits(log, workspace);
    },
  };
}

function nextRole(task: TaskRecord, { phases }: Settings): TaskRole {
  if (stageOf(task) === 'reviewing') return 'review';
  if (task.update) return 'resolve';
  const isPastApproach = sessionsOf(task).some((session) => gaveApproach(session) || isWork(session));
  return phases.plan && !isPastApproach ? 'plan' : 'implement';
}

/** None for a new attempt, or if its files have been moved onto other work. */
function sessionsToCarryOn(task: TaskRecord): SessionRecord[] {
  const attempt = currentAttempt(task);
  return attempt && !attempt.failure && unseenMoves(task).length === 0 ? attempt.sessions : [];
}

function nameNextSession(task: TaskRecord, role: TaskRole): { attempt: number; files: string } {
  const last = currentAttempt(task);
  const attempt = nextAttemptNumber(task);
  if (last && !last.failure) return { attempt, files: `${last.folder}/${last.sessions.length + 1}-${role}` };
  return { attempt, files: `${nextAttemptFolder(task)}/1-${role}` };
}
