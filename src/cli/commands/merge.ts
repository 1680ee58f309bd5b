import { resolve } from 'node:path';
import { fastForward, isMerged } from '../../adapters/git/worktree.ts';
import { findRunId, readRun } from '../../adapters/store/runs.ts';
import { readIfThere, replaceFile } from '../../adapters/store/text-file.ts';
import { withMarks } from '../../engine/checklist/marks.ts';
import { parseChecklist } from '../../engine/checklist/parse.ts';
import { UserError } from '../../engine/errors.ts';
import type { RunState } from '../../engine/run/state.ts';
import { plainText } from '../../engine/text/clean.ts';
import { printLines } from '../../ui/plain/print.ts';
import { Hold } from '../hold.ts';
import { checklistAsCopied, type Place, placeOf } from '../place.ts';
import { type Flags, loadProject, type Project } from '../project.ts';

export default async function merge(flags: Flags, wanted: string | undefined): Promise<number> {
  const given = loadProject(flags);
  const runId = findRunId(given.stateFolder, wanted);
  return Hold.during(given, async (hold) => {
    const reader = readRun(given.stateFolder, runId);
    const { started, tasks } = reader.state;
    if (!started?.worktree)
      throw new UserError(`Run ${runId} did not use --worktree: its work is in your checkout already.`);
    const { worktree } = started;
    const verified = [...tasks.values()].findLast(({ commit }) => commit !== null);
    if (!verified) throw new UserError(`Run ${runId} has no verified commit to merge.`);
    const project = { ...given, tasksFile: resolve(given.workspace, started.tasksFile) };
    const place = placeOf(project, runId, worktree);
    const wasMerged = await isMerged(worktree);
    const isUntouched = readIfThere(project.tasksFile) === readIfThere(checklistAsCopied(place));
    const commit = wasMerged ? verified.commit : await fastForward(worktree, isUntouched ? project.tasksFile : null);
    tickMerged(project, place, reader.state, isUntouched);
    hold.openJournal(place, reader).append({ type: 'run.merged', commit: commit ?? '' });
    const done = wasMerged
      ? `${worktree.base} already has the commits of ${worktree.branch}.`
      : `Fast-forwarded ${worktree.base} to ${commit?.slice(0, 7)}.`;
    printLines([plainText(`${done} "agy-runner clean" removes the worktree.`)]);
    return 0;
  });
}

/** A checklist that git ignores, or that lies outside the repository, does not get its ticks from the merge. */
function tickMerged({ tasksFile, settings }: Project, place: Place, { tasks }: RunState, isUntouched: boolean): void {
  const [users, ours] = [readIfThere(tasksFile), readIfThere(place.tasksFile)];
  if (users === null || ours === null) return;
  const checklist = parseChecklist(users, tasksFile, settings.checklist);
  const { byKey } = parseChecklist(ours, tasksFile, settings.checklist);
  const ticked = checklist.boxes.filter(
    ({ key, status, isGroup }) =>
      status !== 'done' && byKey.get(key)?.status === 'done' && (isGroup || tasks.get(key)?.state === 'done'),
  );
  const text = withMarks(
    checklist,
    ticked.map((box) => ({ box, mark: 'x' })),
  );
  if (text !== users) replaceFile(tasksFile, text);
  if (isUntouched) replaceFile(checklistAsCopied(place), text, 0o600);
}
