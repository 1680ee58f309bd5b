import { CHECKOUT } from '../adapters/store/lock.ts';
import { LiveOutputs } from '../adapters/store/output-feed.ts';
import { readRun } from '../adapters/store/runs.ts';
import { runPaths } from '../adapters/workspace/run-paths.ts';
import { verifiedCommits } from '../adapters/workspace/verified-commits.ts';
import { WorkspaceLock } from '../adapters/workspace/workspace-lock.ts';
import { RunLog } from '../engine/log/run-log.ts';
import { type RunServices, runServices } from '../engine/run/options.ts';
import { complain } from './exit.ts';
import { claimsOfRun } from './saved-run.ts';
import type { ChosenRun } from './tell-run.ts';
import { launchOptions, type Wiring, wireRun } from './wire.ts';

interface Needs {
  /** The run's work is in the user's checkout now, even if it was done in a worktree. */
  isInCheckout?: boolean;
  /** A commit of the run's may have to be reverted. */
  mayRevert?: boolean;
}

/** Gives `action` the lock, and the services of a launch that starts no session. Then the report is written again. */
export function withStoppedRun<T>(
  { project, runId }: ChosenRun,
  { isInCheckout = false, mayRevert = false }: Needs,
  action: (services: RunServices) => Promise<T>,
): Promise<T> {
  const claims = claimsOfRun(project, runId);
  return WorkspaceLock.during(project, claims && isInCheckout ? [...claims, CHECKOUT] : claims, async (lock) => {
    const reader = readRun(project.stateFolder, runId);
    const { state } = reader;
    // Only a revert starts programs of the project's: its checks and its commit hooks.
    const { sandbox } = project.settings;
    sandbox.enabled = mayRevert && (state.launch?.kept?.sandbox ?? sandbox.enabled);
    const paths = runPaths(project, runId, isInCheckout ? null : (state.started?.worktree ?? null));
    const wiring: Wiring = { project, paths, lock, monitor: new LiveOutputs(), attended: false };
    const ports = await wireRun(wiring, reader, mayRevert && verifiedCommits(state).length > 0);
    const log = new RunLog(state, ports.journal, ports.clock, (event) => {
      if (event.type === 'notice') complain(event.message);
    });
    const result = await action(runServices(ports, project.settings, launchOptions(wiring, {}), log));
    ports.writeReport(state);
    return result;
  });
}
