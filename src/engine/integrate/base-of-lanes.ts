import { UserError } from '../errors.ts';
import { sourceChangedSince } from '../task/task-changes.ts';
import { listSome } from '../text/format.ts';
import { isPrivate } from '../verify/protected.ts';
import { baselineOfHead } from './baseline.ts';
import type { IntegratorServices } from './ports.ts';

/** The head's baseline, for a side lane. An edit that is only on the head's disk would pass the checks and be in no commit. */
export async function baseOfLanes(
  services: IntegratorServices,
  signal: AbortSignal,
): ReturnType<typeof baselineOfHead> {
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
