import { join } from 'node:path';
import { parseIfPossible } from '../checklist/copies.ts';
import type { Disk, Project } from '../checklist/project.ts';
import { UserError } from '../errors.ts';
import { needsApproval } from '../goal/approval.ts';
import { documentsOfGeneratedPlan } from '../goal/generated-plan.ts';
import type { PlanStore } from '../goal/plan-record.ts';
import type { History } from '../land/ports.ts';
import { asWorktreeRun, type RunPaths, withChecklistOf } from '../land/run-paths.ts';
import type { Worktree } from '../log/events.ts';
import type { RunState } from '../log/state.ts';
import { relativeInside } from '../text/paths.ts';
import type { CopiedIn, Worktrees } from './ports.ts';

// What a run's worktree gets from the user's checkout: at each launch, and whenever they edit their checklist.

interface WorktreePorts {
  disk: Disk;
  plans: PlanStore;
  history: History;
  worktrees: Worktrees;
}

/** Does nothing for a run in place. */
export async function enterWorktree(
  { disk, plans, worktrees }: Omit<WorktreePorts, 'history'>,
  project: Project,
  state: RunState,
): Promise<void> {
  const run = asWorktreeRun(disk, project, state);
  if (!run) return;
  const { workspace, notices } = project;
  const isInRepository = (path: string): boolean => relativeInside(run.worktree.repository, path) !== null;
  const documents = documentsOfPlan(disk, project).filter(isInRepository);
  const savedAt = await worktrees.ensure(run, documents);
  // A new worktree has the committed version of a document, and the one that was approved may be newer.
  const approved = state.launch === null && needsApproval(plans, project) ? documents : [];
  // It is the user's own files that are approved, and they may have been edited and approved again.
  const names = new Set([
    ...documentsOfGeneratedPlan(plans, project),
    ...approved.flatMap((path) => relativeInside(workspace, path) ?? []),
  ]);
  const stale = [...names].filter((path) => {
    const users = disk.readTextIfThere(join(workspace, path));
    return users !== null && users !== disk.readTextIfThere(join(run.paths.workspace, path));
  });
  if (stale.length > 0) worktrees.replaceFiles(run, stale);
  const aboutChecklist = describeCopy(await worktrees.copyChecklistIn(run));
  if (savedAt) notices.push(`The worktree was half made, so it is new. Its files are saved in ${savedAt}.`);
  if (aboutChecklist) notices.push(aboutChecklist);
}

export function hasUsersEdits(
  { disk, worktrees }: Pick<WorktreePorts, 'disk' | 'worktrees'>,
  project: Project,
  paths: RunPaths,
  state: RunState,
): boolean {
  const { worktree } = paths;
  if (!worktree || worktrees.isChecklistAsCopied({ project, paths, worktree, state })) return false;
  // A switch of branches or a stash may take the user's file away, and a last task may move the copy to an archive.
  return disk.exists(project.tasksFile) && disk.exists(paths.tasksFile);
}

/** Brings the user's edits of their checklist to a worktree run that is under way. Returns what to tell them. */
export async function takeUsersEdits(
  ports: Omit<WorktreePorts, 'plans'>,
  given: Project,
  paths: RunPaths,
  state: RunState,
): Promise<string | null> {
  const project = withChecklistOf(given, state);
  const { worktree } = paths;
  if (!worktree || !hasUsersEdits(ports, project, paths, state)) return null;
  if (await isOfAnotherBranch(ports, project, worktree)) return null;
  try {
    return describeCopy(await ports.worktrees.copyChecklistIn({ project, paths, worktree, state }));
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return `The run goes on with its own copy of the checklist, because yours cannot be read: ${error.message}`;
  }
}

function describeCopy({ wasEdit, savedAt }: CopiedIn): string | null {
  if (savedAt) return `Your checklist has replaced the worktree's edited copy, which is saved in ${savedAt}.`;
  return wasEdit ? 'Your edits to the checklist have reached the worktree.' : null;
}

/** Then the file differs because git has replaced it, and the user has not edited it. */
async function isOfAnotherBranch(
  { disk, history }: Pick<WorktreePorts, 'disk' | 'history'>,
  { tasksFile }: Project,
  { repository, base }: Worktree,
): Promise<boolean> {
  if ((await history.currentBranch(repository)) === base) return false;
  return (await history.textAt(repository, 'HEAD', tasksFile)) === disk.readTextIfThere(tasksFile);
}

/** The plan's documents may not be committed yet. A plan that cannot be read has none. */
function documentsOfPlan(disk: Disk, project: Project): string[] {
  const { tasksFile, workspace } = project;
  const format = parseIfPossible(project, disk.readTextIfThere(tasksFile) ?? '')?.format;
  return disk.planDocuments(tasksFile, format?.documents ?? [], workspace).map(({ path }) => path);
}
