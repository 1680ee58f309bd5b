import { activityOf } from '../log/queries.ts';
import type { RunLog } from '../log/run-log.ts';
import type { TaskRecord } from '../log/state.ts';
import type { Workspace } from '../task/ports.ts';
import {
  offendingPaths,
  type ProtectServices,
  protectedAmong,
  protectionMode,
  putBack,
  stateAfter,
} from '../task/protect.ts';
import { captureOutsideFiles } from '../task/side-lane.ts';
import { withoutCheckOutput } from '../task/task-changes.ts';
import { listSome } from '../text/format.ts';
import { newCheckOutput } from '../verify/by-products.ts';
import { type Change, pathsOf } from '../verify/changes.ts';

export interface ChecksEffect {
  /** What the workspace holds now. */
  tree: string;
  /** Protected files that changed while they ran, and that the checks do not change at a baseline too. */
  offending: string[];
  restored: string[];
}

/** Call it before the checks, or a commit's hooks, run in a workspace that holds `tree`. `task` is null for a baseline. */
export function logChecksBegin(log: RunLog, workspace: Workspace, task: TaskRecord | null, tree: string): void {
  const outsideFiles = captureOutsideFiles(log.state, workspace);
  log.record({ type: 'checks.began', task: task?.key ?? null, lane: workspace.lane, tree, outsideFiles });
}

/** Notes what changed since `logChecksBegin`, and takes back changes to protected files. Null if no checks have begun. */
export async function collectChecks(
  services: ProtectServices,
  workspace: Workspace,
  task: TaskRecord | null,
): Promise<ChecksEffect | null> {
  const { log, protection } = services;
  const { state } = log;
  const { snapshots, outsideFiles } = workspace;
  const key = task?.key ?? null;
  const before = activityOf(state, key).unseenChecks;
  if (!before) return null;
  const after = await stateAfter(services, workspace, before);
  const changes = await snapshots.changes(before.tree, after.tree);

  const mode = protectionMode(services, task);
  const offences = {
    inTree: protectedAmong(changes, protection, (path) => state.checkOutput.has(path)),
    outside: outsideFiles.changed(before.outsideFiles, after.outsideFiles),
  };
  const offending = mode === 'off' ? [] : offendingPaths(offences);
  const isPutBack = mode === 'block' && offending.length > 0;
  const span = {
    before,
    after,
    listing: task?.attempts.at(-1)?.sessions.at(-1)?.listing ?? null,
    culprit: 'the checks',
  };
  const tree = isPutBack ? await putBack(services, workspace, span, offences) : after.tree;

  const kept = isPutBack ? changes.filter((change) => !offences.inTree.includes(change)) : changes;
  const output = await noteOutput(log, workspace, task, before.tree, withoutCheckOutput(kept, state));
  // `noteOutput` has added to the known output, and what is left now is source.
  const rewritten = withoutCheckOutput(kept, state);
  workspace.checks.remember(output, rewritten);
  const seen = after.isFromWatchdog ? after.tree : tree;
  log.record({ type: 'checks.seen', task: key, tree: seen, rewritten: pathsOf(rewritten), offending });
  const blamedOnTask = offending.filter((path) => !state.protectedChangedAtBaseline.has(path));
  return { tree, offending: blamedOnTask, restored: isPutBack ? offending : [] };
}

async function noteOutput(
  log: RunLog,
  { snapshots, checks }: Workspace,
  task: TaskRecord | null,
  givenTree: string,
  changes: Change[],
): Promise<string[]> {
  const added = changes.filter(({ kind }) => kind === 'added' || kind === 'renamed');
  if (changes.length === 0) return [];
  // A file that first appears when the same work is checked again was not generated from that work.
  const timesRejudged = task?.attempts.at(-1)?.rejudgedFor.length;
  const followsWork = timesRejudged === 0;
  const given = followsWork && added.length > 0 ? await snapshots.paths(givenTree) : [];
  const made = newCheckOutput(added, { known: log.state.checkOutput, given, followsWork });
  const paths = [...new Set([...made, ...checks.madeEarlier(pathsOf(changes))])];
  if (paths.length === 0) return [];
  log.record({ type: 'checks.left', task: task?.key ?? null, paths });
  if (log.state.commitsOn)
    log.notice(
      'info',
      `${listSome(paths)} appeared while the checks ran, so it counts as their output and is not committed.`,
    );
  return paths;
}
