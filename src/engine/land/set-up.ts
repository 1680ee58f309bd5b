import { UserError } from '../errors.ts';
import { hasAnyTaskBegun, MERGE_LANE } from '../log/queries.ts';
import type { TaskRecord } from '../log/state.ts';
import { sandboxAdvice } from '../session/sandbox-advice.ts';
import { allEnded } from '../steps.ts';
import type { Workspace } from '../task/ports.ts';
import { joined, oneLine, tailOf } from '../text/clean.ts';
import { type Check, type CheckResult, describeResult, lastLineOf, STAGE_MINUTES } from '../verify/checks.ts';
import type { LandPorts } from './ports.ts';
import { isConfinedUnasked, runTrial, SET_UP, type TrialPorts, tryChecks } from './trial.ts';

// What a worktree needs before an agent, a check or a git hook can work in it.

/** Runs `git.setup`, the installs and the `post-checkout` hook in each worktree that is new, in all of them at once. */
export async function setUpWorktrees(
  ports: TrialPorts & Pick<LandPorts, 'secrets'>,
  lanes: Workspace[],
  signal: AbortSignal,
): Promise<void> {
  const { setup } = ports.settings.git;
  const fresh = lanes.filter(({ worktree }) => worktree?.needsSetUp(setup));
  const firstTries = await allEnded(
    fresh.map(async (workspace) => {
      await runSetUpCommand(ports, workspace, signal);
      const installs = workspace.checks.installs().filter(({ dependencies }) => dependencies?.missing ?? true);
      return { workspace, installs, results: await runAsSetUp(ports, workspace, installs, signal) };
    }),
  );
  for (const { workspace, installs, results } of firstTries) {
    // Installs that run together can get in each other's way, as when each writes git's settings for its hooks.
    const hasHooks = await workspace.worktree?.findHooks();
    const isWorthRetrying = fresh.length > 1 && (results.some(({ outcome }) => outcome === 'failed') || !hasHooks);
    warnOfFailedInstall(ports, isWorthRetrying ? await runAsSetUp(ports, workspace, installs, signal) : results);
  }
  await allEnded(fresh.map((workspace) => runCheckoutHook(ports, workspace, signal)));
  for (const { worktree } of fresh) worktree?.markSetUp(setup);
  // The command may have brought secrets from anywhere.
  for (const { worktree, path } of lanes) if (worktree && setup !== null) ports.secrets.learnFrom(path);
}

async function runSetUpCommand(ports: TrialPorts, workspace: Workspace, signal: AbortSignal): Promise<void> {
  const command = ports.settings.git.setup;
  if (command === null) return;
  const timeoutMinutes = STAGE_MINUTES.install;
  const check: Check = { name: 'git.setup', stage: 'install', folder: '', command, timeoutMinutes, isSetUp: true };
  const [result] = await runAsSetUp(ports, workspace, [check], signal);
  if (!result || result.outcome === 'passed') return;
  const paragraphs = [
    `The command of git.setup ${describeResult(result)} in a new worktree.`,
    tailOf(result.output, 2000).trimEnd(),
    `${sandboxAdvice(ports.log.state, result.output)}Correct the setting.`,
  ];
  throw new UserError(joined(paragraphs));
}

const logFileOf = ({ lane }: Workspace): string => `baselines/set-up-${lane}.log`;

async function runAsSetUp(
  ports: TrialPorts,
  workspace: Workspace,
  checks: Check[],
  signal: AbortSignal,
): Promise<CheckResult[]> {
  if (checks.length === 0) return [];
  const tree = await workspace.snapshots.take();
  // The base branch is the user's own code, and so is a lane until an agent has worked. That may need their SSH keys, Docker, or git's settings.
  const isUsersCode = workspace.lane === MERGE_LANE || !hasAnyTaskBegun(ports.log.state);
  const isUnconfined = isConfinedUnasked(ports) && isUsersCode;
  const running = { previous: null, outputFile: logFileOf(workspace), signal, isUnconfined };
  const plan = { purpose: SET_UP, task: null, tree, workspace, takesBack: 'lockFiles', ...running } as const;
  return (await tryChecks(ports, plan, (runner) => runner.run(checks))).judged;
}

async function runCheckoutHook(ports: TrialPorts, workspace: Workspace, signal: AbortSignal): Promise<void> {
  const runHook = await workspace.worktree?.checkoutHook(signal);
  if (!runHook) return;
  const tree = await workspace.snapshots.take();
  const plan = { purpose: SET_UP, task: null, tree, workspace, takesBack: 'lockFiles' } as const;
  const { judged: printed } = await runTrial(ports, plan, async () => {
    const judged = await runHook();
    signal.throwIfAborted();
    return { judged, isGreen: judged === null, hasRun: true };
  });
  if (printed !== null)
    ports.log.notice('warning', `Your post-checkout hook failed in a new worktree: ${oneLine(printed, 200)}`);
}

/**
 * Brings a workspace's dependencies up to its files, and leaves its lock files as they are. An install that fails is
 * tried again with the checks, which report it. Returns whether any was run.
 */
export async function installIfDue(
  ports: TrialPorts,
  { workspace, task }: { workspace: Workspace; task: TaskRecord | null },
  signal: AbortSignal,
  isWanted: (install: Check) => boolean = () => true,
): Promise<boolean> {
  const installs = workspace.checks.installs().filter((check) => check.dependencies?.missing && isWanted(check));
  if (installs.length === 0) return false;
  const tree = await workspace.snapshots.take();
  const running = { previous: null, outputFile: task ? `${task.folder}/install.log` : logFileOf(workspace), signal };
  const plan = { purpose: 'install', task, tree, workspace, takesBack: 'lockFiles', ...running } as const;
  warnOfFailedInstall(ports, (await tryChecks(ports, plan, (runner) => runner.run(installs))).judged);
  return true;
}

function warnOfFailedInstall({ log }: Pick<TrialPorts, 'log'>, results: CheckResult[]): void {
  for (const result of results.filter(({ outcome }) => outcome !== 'passed'))
    log.notice(
      'warning',
      `Dependencies may be missing, because "${result.name}" ${describeResult(result)}.${lastLineOf(result)}`,
    );
}
