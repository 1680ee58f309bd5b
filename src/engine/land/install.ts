import type { TaskRecord } from '../log/state.ts';
import type { Workspace } from '../task/ports.ts';
import type { ProtectServices } from '../task/protect.ts';
import { WorkspaceCheckRunner } from './check-runner.ts';

/**
 * Each worktree has its own dependencies, which an agent or a git hook needs before any check has run there. Returns
 * whether an install ran. One that fails is tried again with the checks, which report it.
 */
export async function installIfDue(
  services: ProtectServices,
  workspace: Workspace,
  task: TaskRecord,
  signal: AbortSignal,
): Promise<boolean> {
  const installs = workspace.checks.detect().filter(({ dependencies }) => dependencies?.missing);
  if (installs.length === 0) return false;
  const options = { task, previous: null, outputFile: `${task.folder}/install.log`, signal };
  const runner = new WorkspaceCheckRunner(services, workspace, await workspace.snapshots.take(), options);
  await runner.run(installs);
  await runner.collect();
  return true;
}
