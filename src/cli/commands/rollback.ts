import { join } from 'node:path';
import { FATAL, git, NO } from '../../adapters/git/git.ts';
import { stagedAmong } from '../../adapters/git/questions.ts';
import { rootOf } from '../../adapters/git/subfolder-snapshots.ts';
import { isLive } from '../../adapters/store/lock.ts';
import { runIds } from '../../adapters/store/runs.ts';
import { quote } from '../../engine/checklist/edits.ts';
import type { ChecklistItem } from '../../engine/checklist/model.ts';
import { UserError } from '../../engine/errors.ts';
import { runFolder } from '../../engine/log/file-names.ts';
import { allRecords, unfinishedRecord } from '../../engine/log/queries.ts';
import { assertAcceptable } from '../../engine/manage/commands.ts';
import { workspaceOf } from '../../engine/manage/ports.ts';
import { planRollback } from '../../engine/manage/rollback.ts';
import { describeRestored } from '../../engine/task/user-files.ts';
import { listSome, plural, showCommand } from '../../engine/text/format.ts';
import { askYesOrNo } from '../ask.ts';
import { type Flags, loadProject } from '../project.ts';
import { howToGoOn, reopenTask, taskCalled, withStoppedRun } from '../stopped-run.ts';
import { type ChosenRun, messageFrom, runToTell, say, tellLiveRun } from '../tell-run.ts';

type RollbackFlags = Flags & { note?: string };

const MAX_NAMED = 20;

export async function rollback(flags: RollbackFlags): Promise<number> {
  if (runIds(loadProject(flags).stateFolder).length === 0)
    throw new UserError('There is no run, so there is nothing to roll back.');
  const run = await runToTell(flags);
  if (!run.state.started) throw new UserError('No run has an unfinished task here, so there is nothing to roll back.');
  const item = flags.task === undefined ? null : taskCalled(run, flags.task);
  if (item && !unfinishedRecord(run.state, item.key)) return undoFinished(run, item, flags);
  if (flags.note !== undefined)
    throw new UserError('--note is for a finished task; for this one, use "agy-runner hint".');
  return say(...(await rollBackUnfinished(run, item, flags)));
}

async function undoFinished(run: ChosenRun, item: ChecklistItem, flags: RollbackFlags): Promise<number> {
  const { stateFolder } = run.project;
  const command = { type: 'undo', task: item.key, text: messageFrom(flags.note ?? '') } as const;
  if (await isLive(stateFolder, run.runId)) {
    assertAcceptable(command, run.state);
    await confirm(flags, `${quote(item)} is finished, and the run is still going.`);
    if (await tellLiveRun(run, command))
      return say(`${quote(item)} will be undone as soon as no task is under way, unless later work is in the way.`);
  }
  const state = await reopenTask(run, command, (paths) => confirm(flags, describeChanges(item, paths)));
  const rounds = allRecords(state).flatMap(({ key, undone }) => (key === item.key && undone) || []);
  return say(
    `Rolled back ${quote(item)}, and opened it again.`,
    ...rounds.flatMap(({ commit }) => (commit ? `Commit ${commit.slice(0, 7)} reverts it.` : [])),
    ...rounds.map(
      ({ patch }) =>
        `Its changes are saved in ${join(runFolder(stateFolder, state.started?.runId ?? run.runId), patch)}`,
    ),
    howToGoOn(run),
  );
}

function rollBackUnfinished(run: ChosenRun, item: ChecklistItem | null, flags: RollbackFlags): Promise<string[]> {
  return withStoppedRun(run.project, run.runId, { isInCheckout: false, commits: false }, async (ports) => {
    const chosen = item ? unfinishedRecord(ports.log.state, item.key) : undefined;
    const { task, paths, apply } = await planRollback(ports, chosen);
    const { path: workspace, prefix } = workspaceOf(ports.lanes, task);
    await confirm(flags, describeChanges(task, paths));

    const { patch, conflicts, savedAt, tooLarge, ignored, unrestorable } = await apply();
    // Git reads a patch's paths from the top of the repository.
    const root = rootOf(workspace, prefix);
    const { text: above } = await git(root, ['rev-parse', '--show-prefix'], { allow: [NO, FATAL] });
    const directory = above ? [`--directory=${above}`] : [];
    const applyPatch = showCommand(['git', '-C', root, 'apply', ...directory, patch]);
    const changed = paths.length > 0 ? `, which had changed ${listSome(paths, MAX_NAMED)}` : '';
    const lines = [`Rolled back ${quote(task)}${changed}.`, ...describeRestored(ignored)];
    const addLineIfAny = (names: string[], text: string): void => {
      if (names.length > 0) lines.push(`${text}: ${listSome(names, MAX_NAMED)}`);
    };
    addLineIfAny(conflicts, "Left alone, because your own edits overlap the task's");
    addLineIfAny(
      unrestorable,
      'Left as the task wrote them, because git ignored them and no copy has their old content',
    );
    addLineIfAny(await stagedAmong(workspace, paths), 'Still staged, so your next commit would hold it');
    if (savedAt) lines.push(`Copies of the files that were replaced or deleted are in ${savedAt}`);
    addLineIfAny(tooLarge, 'Too large for the patch, so saved only among those copies');
    if (paths.length > tooLarge.length + unrestorable.length) {
      lines.push(`Its changes are saved. To bring them back: ${applyPatch}`);
    }
    if (task.update)
      lines.push(
        `To do it by hand, merge ${task.update.branch} in ${workspace}, commit the result, and type: agy-runner merge`,
      );
    return lines;
  });
}

const describeChanges = (task: { text: string }, paths: string[]): string =>
  `${quote(task)} changed ${plural(paths.length, 'file')}${paths.length > 0 ? `: ${listSome(paths, MAX_NAMED)}` : ''}.`;

async function confirm({ yes }: RollbackFlags, what: string): Promise<void> {
  if (yes) return;
  if (!process.stdin.isTTY) throw new UserError(`${what} To undo that, pass --yes.`);
  if (!(await askYesOrNo(`${what}\nSave that and undo it?`))) throw new UserError('Nothing was changed.');
}
