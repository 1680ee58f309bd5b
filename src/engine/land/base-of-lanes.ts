import { UserError } from '../errors.ts';
import type { Workspace } from '../task/ports.ts';
import { sourceChangedSince } from '../task/task-changes.ts';
import { listSome } from '../text/format.ts';
import { isPrivate } from '../verify/protected.ts';
import { baselineOfHead } from './baseline.ts';
import type { IntegratorServices } from './ports.ts';

type Base = Awaited<ReturnType<typeof baselineOfHead>>;

/** The head's baseline, and the content of the side lane that is to be brought to it. */
export async function baseAndLane(
  services: IntegratorServices,
  { snapshots }: Workspace,
  signal: AbortSignal,
): Promise<Base & { laneTree: string }> {
  const baselinesBefore = services.log.state.baselinesTaken;
  const [base, laneTree] = await Promise.all([baseOfLanes(services, signal), snapshots.take()]);
  // Checks can take long enough for the lane to change meanwhile.
  const didChecksRun = services.log.state.baselinesTaken !== baselinesBefore;
  return { ...base, laneTree: didChecksRun ? await snapshots.take() : laneTree };
}

/** An edit that is only on the head's disk would pass the checks and be in no commit. */
async function baseOfLanes(services: IntegratorServices, signal: AbortSignal): Promise<Base> {
  const { log, head, repository, planDocuments, settings } = services;
  const { state } = log;
  const tree = await head.snapshots.take();
  const isCopiedIn = (path: string): boolean =>
    planDocuments.includes(path) ||
    settings.git.copyFiles.some((name) => `${path}/`.startsWith(name.replace(/\/?$/, '/')));
  const changed = (await sourceChangedSince(head.snapshots, state, state.baseline?.tree ?? tree, tree)).filter(
    (path) => !isPrivate(path) && !isCopiedIn(path) && !state.rewrittenByChecks.has(path),
  );
  const dirty = changed.length > 0 ? ((await repository?.dirtyPaths()) ?? []) : [];
  const uncommitted = changed.filter((path) => dirty.includes(path));
  if (uncommitted.length === 0) return baselineOfHead(services, tree, signal);
  throw new UserError(
    `The run's worktree ${head.path} has changes that are in no commit: ${listSome(uncommitted)}. Commit them there, or take them back.`,
  );
}
