// The commands that give a run one more task.

import { resolve } from 'node:path';
import { SecretKeeper } from '../../adapters/secrets/keeper.ts';
import { dropComments, readComments } from '../../adapters/store/comments-file.ts';
import { checklistName } from '../../engine/checklist/project.ts';
import { UserError } from '../../engine/errors.ts';
import { commandOn } from '../../engine/goal/approval.ts';
import type { CommandOf } from '../../engine/log/commands.ts';
import { MAX_COMMENTS_CHARACTERS } from '../../engine/log/commands.ts';
import { runFolder } from '../../engine/log/file-names.ts';
import { EXIT_CODE } from '../../engine/log/halt.ts';
import { resumeCommandOf } from '../../engine/log/queries.ts';
import { revisionOfComments } from '../../engine/manage/comments.ts';
import { describeStrangers, openComments, revisionOf, takenUp } from '../../engine/pr/feedback.ts';
import { findPullRequest, findTarget } from '../../engine/pr/target.ts';
import { withLineFeeds } from '../../engine/text/clean.ts';
import { adapters } from '../adapters.ts';
import { exitCodeFor } from '../background.ts';
import { complain } from '../exit.ts';
import { addToStoppedRun, flagsForAddedTask } from '../later-launch.ts';
import type { Flags } from '../project.ts';
import { startRun } from '../start-run.ts';
import type { ChosenRun } from '../tell-run.ts';
import { messageFrom, runToTell, say, tellLiveRun } from '../tell-run.ts';

export async function add(flags: Flags, typed = ''): Promise<number> {
  const run = await runToTell(flags);
  const command = { type: 'add', text: messageFrom(typed) } as const;
  if (await tellLiveRun(run, command)) return say(`Run ${run.runId} has the task, and will do it after the others.`);
  const { isForNextRun } = await addToStoppedRun(run, command);
  const resume = run.state.started?.goal ? commandOn(run.project) : resumeCommandOf(run.state);
  const where =
    run.state.started?.worktree && !isForNextRun
      ? "the run's checklist, and reaches yours with the merge"
      : checklistName(run.project);
  return say(`The task is in ${where}. To have the agent work on it, type: ${resume}`);
}

type ReviseFlags = Flags & { from?: string; pr?: boolean };

export async function revise(flags: ReviseFlags, typed = ''): Promise<number> {
  const run = await runToTell(flags);
  const folder = runFolder(run.project.stateFolder, run.runId);
  const ways = [typed.trim() !== '', flags.from !== undefined, flags.pr].filter(Boolean).length;
  const kept = ways === 0 ? readComments(folder) : [];
  if (ways !== 1 && kept.length === 0)
    throw new UserError(
      "Give the comments in one way: as text, with --from FILE, with --pr, or in the dashboard's Diff view.",
    );
  if (run.state.started?.goal) throw new UserError('The plan has not been run yet, so there is no work to revise.');
  const command = flags.pr
    ? await revisionOfPullRequest(run)
    : ways === 0
      ? revisionOfComments(kept)
      : ({ type: 'revise', text: readGivenComments(flags.from, typed) } as const);
  const added = (await tellLiveRun(run, command)) ? null : await addToStoppedRun(run, command);
  dropComments(folder, kept);
  if (!added) return say(`Run ${run.runId} has the comments, and will deal with them after its other tasks.`);
  const result = await startRun(flagsForAddedTask(flags, run, added));
  if (flags.pr && result === EXIT_CODE.done && !flags.json)
    say('To push that and answer the comments, type: agy-runner pr');
  return exitCodeFor(result);
}

function readGivenComments(file: string | undefined, typed: string): string {
  const remedy = '--from takes a text file of comments.';
  const text =
    file === undefined ? typed : withLineFeeds(adapters.disk.readUserFile(resolve(file), 'file', 1, remedy).text);
  if (text.length <= MAX_COMMENTS_CHARACTERS) return text;
  throw new UserError(
    `The comments have over ${MAX_COMMENTS_CHARACTERS} characters, so split them into several rounds.`,
  );
}

async function revisionOfPullRequest({ project, state }: ChosenRun): Promise<CommandOf<'revise'>> {
  const target = await findTarget(adapters, project, state);
  const address = await findPullRequest(adapters.gitHub, target, state);
  if (address === null)
    throw new UserError(`The branch ${target.branch} has no pull request, which "agy-runner pr" would open.`);
  const pullRequest = adapters.gitHub.open(target.top, address);
  const { comments, strangers } = await openComments(
    pullRequest,
    await pullRequest.conversation(),
    takenUp(state, 'done'),
  );
  if (strangers.length > 0) complain(describeStrangers(strangers));
  if (comments.length === 0) throw new UserError(`No comment on ${address} waits for an answer.`);
  return revisionOf(new SecretKeeper(project.workspace, project.settings), comments, []);
}
