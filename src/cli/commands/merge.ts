import { readComments } from '../../adapters/store/comments-file.ts';
import { CHECKOUT } from '../../adapters/store/lock.ts';
import { WorkspaceLock } from '../../adapters/workspace/workspace-lock.ts';
import type { HowMerged, Merged } from '../../engine/land/merge.ts';
import type { EventOf, RunEvent } from '../../engine/log/events.ts';
import { runFolder } from '../../engine/log/file-names.ts';
import { EXIT_CODE } from '../../engine/log/halt.ts';
import { CHECKS_WERE_OFF } from '../../engine/log/queries.ts';
import type { RunState } from '../../engine/log/state.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { listSome, plural } from '../../engine/text/format.ts';
import { printLines } from '../../ui/plain/print.ts';
import { describeEvent } from '../../ui/text/events.ts';
import { unsentCommentsLines } from '../../ui/text/needs.ts';
import { stopSignal } from '../exit.ts';
import { mergeLocked } from '../merge-run.ts';
import type { Flags } from '../project.ts';
import { claimsOfRun } from '../saved-run.ts';
import { runToTell, say } from '../tell-run.ts';

const MAX_NAMED = 10;

export async function merge(flags: Flags & { rebase?: boolean }, wanted: string | undefined): Promise<number> {
  const chosen = await runToTell(flags, wanted, (run) => run.hasWorktree);
  const { project } = chosen;
  const ofRun = claimsOfRun(project, chosen.runId);
  const lastResults = new Map<string, EventOf<'check.ended'>>();
  const merged = await WorkspaceLock.during(project, ofRun && [...ofRun, CHECKOUT], (lock) =>
    mergeLocked(project, lock, chosen.runId, {
      wantsLine: Boolean(flags.rebase),
      signal: stopSignal('The merge'),
      onEvent(event, state) {
        if (event.type === 'check.ended') lastResults.set(event.name, event);
        printProgress(event, state);
      },
    }),
  );
  say(...describeMerge(merged, project.settings.build.enabled), ...describeFailedChecks([...lastResults.values()]));
  printLines(unsentCommentsLines(readComments(runFolder(project.stateFolder, chosen.runId)).length));
  return EXIT_CODE.done;
}

function printProgress(event: RunEvent, state: RunState): void {
  const line = describeEvent(event, state);
  if (line !== null) printLines([line]);
}

/** Those that did not pass, and did not stop the merge. */
function describeFailedChecks(results: EventOf<'check.ended'>[]): string[] {
  const failed = results.filter(({ outcome }) => outcome === 'failed');
  const missing = failed.filter(({ isMissingLinter }) => isMissingLinter).map(({ name }) => name);
  const red = failed.filter(({ isMissingLinter }) => !isMissingLinter).map(({ name }) => name);
  return [
    ...(red.length > 0 ? [`Nothing new fails in ${listSome(red)}, which had failures before the merge.`] : []),
    ...missing.map((name) => `The check "${name}" did not run, because its program is not installed.`),
  ];
}

function describeMerge(merged: Merged, hasChecks: boolean): string[] {
  const { worktree, commit, how, innerRepositories, commitsLeft, tasksLeft, filesLeft, savedAt } = merged;
  const { base, branch, path } = worktree;
  const id = commit.slice(0, 7);
  const checked = (words: string): string => (hasChecks ? words : CHECKS_WERE_OFF);
  const headlines: Record<HowMerged, string> = {
    already: `${base} already has the commits of ${branch}.`,
    fastForward: `Fast-forwarded ${base} to ${id}.`,
    handMade: `Fast-forwarded ${base} to ${id}. ${checked('It has passed the checks.')}`,
    mergeCommit: `Merged ${branch} into ${base} as ${id}. ${checked('The two have passed the checks together.')}`,
    straightLine: `Put the run's commits on top of ${base}, up to ${id}. ${checked('Each has passed the checks there.')}`,
  };
  const lines = [headlines[how]];
  if (innerRepositories.length > 0)
    lines.push(`Brought the run's commits in ${listSome(innerRepositories, MAX_NAMED)} too.`);
  if (savedAt) lines.push(`The run had changed the checklist's text. Yours is saved in ${savedAt}.`);
  if (merged.archivedTo)
    lines.push(
      `The checklist is archived at ${merged.archivedTo}. Your own file was in no commit, so it is still there.`,
    );
  if (commitsLeft > 0)
    lines.push(
      `Left out ${plural(commitsLeft, 'commit')} that no check has seen. To take all of the branch: git merge ${branch}`,
    );
  if (filesLeft.length > 0)
    lines.push(`These files are in no commit, so they are still only in ${path}: ${listSome(filesLeft, MAX_NAMED)}`);
  if (tasksLeft.length > 0)
    lines.push(`Not done, and so not merged: ${listSome(tasksLeft.map((text) => `"${oneLine(text, 60)}"`))}.`);
  else if (commitsLeft === 0 && filesLeft.length === 0) lines.push('"agy-runner clean" removes the worktree.');
  return lines;
}
