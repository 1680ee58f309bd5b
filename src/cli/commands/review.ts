import { prefixOfTrees, requireRepository } from '../../adapters/git/locate.ts';
import { committedTree, dirtyInTrees } from '../../adapters/git/questions.ts';
import { withCommitted } from '../../adapters/git/sha256.ts';
import { pathFromRoot } from '../../adapters/git/subfolder-snapshots.ts';
import { CHECKOUT } from '../../adapters/store/lock.ts';
import { LiveOutputs } from '../../adapters/store/output-feed.ts';
import { withScratchFolder } from '../../adapters/store/runs.ts';
import { WorkspaceLock } from '../../adapters/workspace/workspace-lock.ts';
import { reviewChanges } from '../../engine/run/standalone-review.ts';
import { isOutside } from '../../engine/text/paths.ts';
import { printLines } from '../../ui/plain/print.ts';
import { linesOf } from '../../ui/text/fit.ts';
import { green, red } from '../../ui/text/style.ts';
import { complain, stopSignal } from '../exit.ts';
import { type Flags, loadProject } from '../project.ts';
import { wireAgents, wireHead, withSandbox } from '../wire.ts';

const EXIT_CODE_FOR_FINDINGS = 2;

export async function review(flags: Flags): Promise<number> {
  const project = loadProject(flags);
  const { workspace, tasksFile, settings } = project;
  if (flags.model !== undefined) settings.phases.reviewModel = flags.model;
  const location = await requireRepository(workspace, 'review');
  const prefix = prefixOfTrees(location);
  const dirty = (await dirtyInTrees(workspace, prefix, location)).filter((path) => !isOutside(path));
  const committed = await committedTree(workspace, prefix === '' ? location.prefix : '');
  const signal = stopSignal('The review');

  const verdict = await WorkspaceLock.during(project, [CHECKOUT], (lock) =>
    withScratchFolder(project.stateFolder, async (runFolder) => {
      lock.supervisor.startWatchdog();
      const paths = { runId: '', runFolder, workspace, tasksFile, worktree: null };
      const wiring = await withSandbox(
        { project, paths, prefix, lock, monitor: new LiveOutputs(), isWatched: () => false },
        { signal },
      );
      if (wiring.confinement.whyOff) complain(wiring.confinement.whyOff);
      const folders = await wireHead(wiring);
      const ports = { ...folders, agents: wireAgents(wiring, [folders.head]) };
      const { shadow, snapshots } = folders.head;
      const inTrees = dirty.map((path) => pathFromRoot(prefix, path));
      const base =
        location.objectFormat === 'sha1'
          ? committed
          : await withCommitted(shadow, await snapshots.take(), inTrees, { top: location.top, committed });
      return reviewChanges({ ports, settings, base, dirty, signal });
    }),
  );
  if (!verdict) printLines(['There are no uncommitted changes to review.']);
  else printLines([...linesOf(verdict.reply), '', verdict.approved ? green('✓ Approved') : red('✗ Not approved')]);
  return verdict && !verdict.approved ? EXIT_CODE_FOR_FINDINGS : 0;
}
