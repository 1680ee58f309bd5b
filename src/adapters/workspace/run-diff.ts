// What a run's tasks changed, read from its snapshots. It takes no lock, and changes nothing that a run relies on.

import { isUtf8 } from 'node:buffer';
import { join } from 'node:path';
import type { Project } from '../../engine/checklist/project.ts';
import { withChecklistOf } from '../../engine/land/run-paths.ts';
import { runFolder } from '../../engine/log/file-names.ts';
import { lastTreeOf } from '../../engine/log/queries.ts';
import type { RunState, TaskRecord } from '../../engine/log/state.ts';
import { otherPlanMatcher } from '../../engine/manage/find-plans.ts';
import { changesOfTask } from '../../engine/task/task-changes.ts';
import { withTheirVersions } from '../../engine/task/update.ts';
import type { Change } from '../../engine/verify/changes.ts';
import { findAddedSecrets } from '../../engine/verify/gates/secrets.ts';
import { isPrivate, protectionFor } from '../../engine/verify/protected.ts';
import { byPath, type PathChange } from '../git/entries.ts';
import { type Location, locateRepository } from '../git/locate.ts';
import { exactPatch, joinChanges, treesOf } from '../git/patches.ts';
import type { WorkspaceSnapshots } from '../git/subfolder-snapshots.ts';
import { openSnapshots, pathFromRoot, renamed } from '../git/subfolder-snapshots.ts';
import { SecretKeeper } from '../secrets/keeper.ts';
import { planStore } from '../store/plan-records.ts';
import { runStore } from '../store/run-store.ts';

export interface RunDiff {
  /** Edits that the user made between tasks are not among them, so a file may come more than once. */
  changes: Change[];
  /** The patch, in pieces that end with a line. `isMasked` says that a secret was covered in the piece. */
  patch(): AsyncIterable<{ bytes: Buffer; isMasked: boolean }>;
}

/** For reading a run's trees. It takes no snapshot. */
export async function readSnapshots(
  { workspace, stateFolder }: Project,
  state: RunState,
): Promise<{ snapshots: WorkspaceSnapshots; location: Location | null }> {
  const location = await locateRepository(workspace);
  const prefix = state.started?.prefix ?? '';
  const snapshots = openSnapshots(
    {
      // A run's worktree may be gone, and no file is read from it.
      workspace: join(stateFolder, prefix),
      stateFolder,
      index: join(runFolder(stateFolder, state.started?.runId ?? ''), 'index'),
      location,
      rules: { excluded: [], watched: [], own: [] },
    },
    prefix,
  );
  return { snapshots, location };
}

export async function readRunDiff(project: Project, state: RunState, tasks: TaskRecord[]): Promise<RunDiff> {
  const { workspace, settings } = project;
  const { snapshots, location } = await readSnapshots(project, state);
  const context = {
    log: { state },
    rules: {
      ...protectionFor(settings.gates, null),
      isOtherPlan: otherPlanMatcher({ runs: runStore, plans: planStore }, withChecklistOf(project, state)),
    },
  };
  let ofTasks: PathChange[] = [];
  for (const task of tasks) {
    const { update, baseline } = task;
    // Alone, an update is shown from git's merge on, conflict markers included.
    let tree = update?.start ?? baseline.tree;
    if (update && tasks.some((other) => !other.update)) {
      // A file that conflicted is shown once, against the other branch's version, whose lines are no task's work.
      tree = await withTheirVersions(snapshots, update, baseline.tree);
      ofTasks = ofTasks.filter(({ path }) => !update.conflicts.includes(path));
    }
    const changes = await changesOfTask(
      context,
      snapshots,
      { ...task, baseline: { ...baseline, tree } },
      lastTreeOf(task),
    );
    ofTasks = ofTasks.concat(changes.filter(({ path }) => !isPrivate(path)).flatMap(byPath));
  }
  const prefix = state.started?.prefix ?? '';
  const rounds = joinChanges(ofTasks.map((change) => renamed(change, (path) => pathFromRoot(prefix, path))));
  const changes: Change[] = [];
  for (const round of rounds) changes.push(...(await snapshots.changes(...(await treesOf(snapshots.shadow, round)))));

  async function* patch(): ReturnType<RunDiff['patch']> {
    const secrets = new SecretKeeper(workspace, settings);
    await findAddedSecrets(changes, snapshots, secrets, []);
    for (const round of rounds) {
      // Git reads a patch's paths from the top of the repository, in whichever folder it is applied.
      const above = prefix === '' ? (location?.prefix ?? '') : '';
      const fromTop = round.map((change) => ({ ...change, path: above + change.path }));
      const trees = await treesOf(snapshots.shadow, fromTop);
      for await (const piece of exactPatch(snapshots.shadow, trees)) {
        // Latin-1 gives each byte back as it was.
        const encoding = isUtf8(piece) ? 'utf8' : 'latin1';
        const bytes = Buffer.from(secrets.mask(piece.toString(encoding)), encoding);
        yield { bytes, isMasked: !bytes.equals(piece) };
      }
    }
  }
  return { changes, patch };
}
