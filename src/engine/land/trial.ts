import type { EventOf } from '../log/events.ts';
import { lastSession, taskOf, USERS_CHECKOUT } from '../log/queries.ts';
import type { RunLog } from '../log/run-log.ts';
import type { RunState, TaskRecord, Trial } from '../log/state.ts';
import { assertDiskIsNotFull } from '../task/failures.ts';
import type { CopyToRunIn, Workspace } from '../task/ports.ts';
import { offendingPaths, protectedAmong, protectionMode, putBack, stateAfter } from '../task/protect.ts';
import { captureOutsideFiles } from '../task/side-lane.ts';
import { withoutCheckOutput } from '../task/task-changes.ts';
import { keepUserFiles, pruneIgnoredCopies, saveLostUserFiles } from '../task/user-files.ts';
import { listSome } from '../text/format.ts';
import { newCheckOutput } from '../verify/by-products.ts';
import { type Change, pathsOf } from '../verify/changes.ts';
import {
  type Check,
  type CheckResult,
  describeResult,
  failedWithoutTestNames,
  isDue,
  isMissingLinter,
} from '../verify/checks.ts';
import { LOCK_FILE } from '../verify/file-kinds.ts';
import type { CheckRunner } from '../verify/ports.ts';
import type { LandPorts } from './ports.ts';

export type TrialPorts = Pick<LandPorts, 'log' | 'files' | 'settings' | 'checklist' | 'rules'>;

// Every run of the checks is a trial, whatever it is for. So is every run of a commit's hooks, which often run the tests.

/** The purpose of the trials that ready a new worktree. They may write its hooks and its files of credentials. */
export const SET_UP = 'set-up';

export interface TrialPlan {
  /** A lower-case word or two, such as `baseline`, `verdict` or `replay`. */
  purpose: string;
  /** Null if no task is answerable for the tree. */
  task: TaskRecord | null;
  tree: string;
  workspace: Workspace;
  takesBack?: EventOf<'trial.started'>['takesBack'];
  /** Unset if the workspace itself holds `tree`. */
  copy?: {
    /** Completes "In a temporary copy, ..." above the checks' output. */
    description: string;
    /** What the workspace holds meanwhile. Null inside another trial, which watches it already. */
    watchedTree: string | null;
    /** The root of a proof's copy, which holds `tree` already. */
    proofRoot?: string;
  };
}

/** The results of checks on one tree, in one workspace. */
export type KnownResults = Map<string, CheckResult>;

export interface ChecksPlan extends TrialPlan {
  /** The checks of the last run, which tell whether dependencies have changed. */
  previous: Check[] | null;
  /** A check that has a result here is not run again. Each new result is added. */
  known?: KnownResults;
  /** They run outside the sandbox, so they must be the user's own code. */
  isUnconfined?: boolean;
  outputFile: string;
  signal: AbortSignal;
}

/** What a trial has done to its workspace. */
export interface Effect {
  /** What that holds now. */
  tree: string;
  /** Protected files that changed while it ran, and that the checks do not change at a baseline too. */
  offending: string[];
  restored: string[];
  /** The files whose changes were taken back, as the trial's plan asked. */
  takenBack: string[];
}

type PutBack = EventOf<'trial.ended'>['putBack'];
type Result = EventOf<'trial.ended'>['result'];

/** Runs a trial in which `judge` has the checks run that it needs, and returns what it makes of them. */
export async function tryChecks<Judged>(
  ports: TrialPorts,
  plan: ChecksPlan,
  judge: (runner: CheckRunner) => Promise<Judged>,
): Promise<{ judged: Judged; trial: number; left: Effect }> {
  const results: CheckResult[] = [];
  let hasUsedCopy = false;
  const runner: CheckRunner = {
    async run(checks) {
      const latest = await runInPlace(ports, plan, checks);
      results.push(...latest);
      return latest;
    },
    async runInCopy({ purpose, description, overrides }, checks) {
      hasUsedCopy = true;
      const tree = await plan.workspace.snapshots.editTree(plan.tree, overrides);
      const inCopy = {
        ...plan,
        purpose,
        tree,
        takesBack: undefined,
        known: undefined,
        copy: { description, watchedTree: null },
      };
      return (await tryChecks(ports, inCopy, (inner) => inner.run(checks))).judged;
    },
  };
  return runTrial(ports, plan, async () => ({
    judged: await judge(runner),
    isGreen: results.every(({ outcome }) => outcome === 'passed' || outcome === 'empty'),
    hasRun: results.length > 0 || hasUsedCopy,
  }));
}

/** Logs a trial around `run`. If that throws, the trial is ended with the launch, once its processes are dead. */
export async function runTrial<Judged>(
  ports: TrialPorts,
  { purpose, task, tree, workspace, copy, takesBack }: TrialPlan,
  run: () => Promise<{ judged: Judged; isGreen: boolean; hasRun: boolean }>,
): Promise<{ judged: Judged; trial: number; left: Effect }> {
  const { log } = ports;
  const watchedTree = copy ? copy.watchedTree : tree;
  if (watchedTree !== null && workspace.ignoredFiles) await keepUserFiles(ports, workspace);
  const trial = log.state.trialsStarted + 1;
  const watched =
    watchedTree === null ? null : { tree: watchedTree, outsideFiles: captureOutsideFiles(log.state, workspace) };
  const place = { lane: workspace.lane, isCopy: copy !== undefined };
  log.record({ type: 'trial.started', trial, task: task?.key ?? null, purpose, tree, place, takesBack, watched });
  const { judged, isGreen, hasRun } = await run();
  return {
    judged,
    trial,
    left: await endTrial(ports, workspace, trial, { result: isGreen ? 'green' : 'red', hasRun }),
  };
}

/** Notes what has changed in the trial's workspace, and takes back changes to protected files. */
export async function endTrial(
  ports: TrialPorts,
  workspace: Workspace,
  id: number,
  { result, hasRun = true, wasKilled = false }: { result: Result; hasRun?: boolean; wasKilled?: boolean },
): Promise<Effect> {
  const { log, rules } = ports;
  const { state } = log;
  const { snapshots, outsideFiles } = workspace;
  const trial = state.openTrials.get(id);
  if (!trial) throw new Error(`the trial ${id} is not under way`);
  const logEnd = (tree: string, rewritten: string[], offending: string[], putBack?: PutBack): void =>
    log.record({ type: 'trial.ended', trial: id, task: trial.task, result, tree, rewritten, offending, putBack });
  const before = trial.watched;
  if (!before || !hasRun) {
    const { tree } = before ?? trial;
    logEnd(tree, [], []);
    return { tree, offending: [], restored: [], takenBack: [] };
  }

  const task = trial.task === null ? null : taskOf(state, trial.task);
  const after = await stateAfter(ports.files, workspace, before);
  const all = await snapshots.changes(before.tree, after.tree);
  // Without the watchdog's note, the user's edits since the kill cannot be told from the checks'.
  const unwanted = wasKilled && !after.isFromWatchdog ? [] : unwantedAmong(all, trial, workspace, state);
  const takenBack = pathsOf(unwanted);
  const { tree: left, putBack: inCheckout } =
    unwanted.length > 0 ? await takeBack(workspace, trial, unwanted) : { tree: after.tree };
  if (workspace.lane === USERS_CHECKOUT) {
    await saveLostUserFiles(ports, workspace, { task, by: 'checks', after, changes: [] });
    logEnd(left, [], [], inCheckout);
    pruneIgnoredCopies(ports, workspace);
    return { tree: left, offending: [], restored: [], takenBack };
  }

  const changes = all.filter((change) => !unwanted.includes(change));
  const isSetUp = trial.purpose === SET_UP;
  const mode = protectionMode(ports, task);
  const offences = {
    inTree: protectedAmong(changes, rules, (path) => isSetUp || state.checkOutput.has(path)),
    outside: outsideFiles
      .changed(before.outsideFiles, after.outsideFiles)
      .filter((path) => !(isSetUp && workspace.worktree?.holds(path))),
  };
  const offending = mode === 'off' ? [] : offendingPaths(offences);
  const isPutBack = mode === 'block' && offending.length > 0;
  const span = { before, after, listing: (task && lastSession(task)?.listing) ?? null, culprit: 'the checks' };
  const tree = isPutBack ? await putBack(log, workspace, span, offences) : left;
  const kept = isPutBack ? changes.filter((change) => !offences.inTree.includes(change)) : changes;
  await saveLostUserFiles(ports, workspace, { task, by: 'checks', after, changes: kept });
  const output = await noteOutput(log, workspace, task, before.tree, withoutCheckOutput(kept, state));
  // `noteOutput` has added to the known output, and what is left now is source.
  const rewritten = withoutCheckOutput(kept, state);
  workspace.checks.remember(output, rewritten);
  logEnd(after.isFromWatchdog ? after.tree : tree, pathsOf(rewritten), offending, inCheckout);
  const blamedOnTask = offending.filter((path) => !state.protectedChangedAtBaseline.has(path));
  return { tree, offending: blamedOnTask, restored: isPutBack ? offending : [], takenBack };
}

/** For a trial whose workspace has been thrown away. */
export function abandonTrial(log: RunLog, id: number): void {
  const { task = null, tree = '' } = log.state.openTrials.get(id) ?? {};
  log.record({ type: 'trial.ended', trial: id, task, result: 'interrupted', tree, rewritten: [], offending: [] });
}

function unwantedAmong(changes: Change[], { takesBack }: Trial, { checks }: Workspace, state: RunState): Change[] {
  if (takesBack === 'lockFiles') return changes.filter(({ path }) => LOCK_FILE.test(path));
  if (takesBack !== 'changes') return [];
  const output = new Set(checks.madeEarlier(pathsOf(changes)));
  return withoutCheckOutput(changes, state).filter(({ path, before }) => before !== null && !output.has(path));
}

async function takeBack(
  { snapshots, worktree }: Workspace,
  { takesBack }: Trial,
  changes: Change[],
): Promise<{ tree: string; putBack?: PutBack }> {
  if (worktree && takesBack === 'lockFiles') {
    const held = await snapshots.take();
    const earlier = changes.map(({ path, before }) => [path, before === null ? null : { blob: before }]);
    return { tree: await snapshots.checkOut(held, await snapshots.editTree(held, Object.fromEntries(earlier))) };
  }
  const { savedAt } = await snapshots.undo([{ changes, listing: null }], 'put-back');
  const mayBeUsers = !worktree && takesBack === 'changes' && savedAt !== null;
  return { tree: await snapshots.take(), putBack: mayBeUsers ? { paths: pathsOf(changes), savedAt } : undefined };
}

function runInPlace(ports: Pick<LandPorts, 'log'>, plan: ChecksPlan, checks: Check[]): Promise<CheckResult[]> {
  const { workspace, tree, copy, previous } = plan;
  const due = checks.filter((check) => isDue(check, previous));
  if (!copy) return runInOrder(ports.log, plan, due);
  // The copy shares the workspace's dependencies.
  const withoutInstall = checks.filter(({ stage }) => stage !== 'install');
  const { description, proofRoot } = copy;
  if (proofRoot) return runInOrder(ports.log, plan, withoutInstall, { root: proofRoot, description, isForProof: true });
  return workspace.checks.inCopy(tree, (root) => runInOrder(ports.log, plan, withoutInstall, { root, description }));
}

async function runInOrder(
  log: RunLog,
  { workspace, task: record, outputFile, signal, isUnconfined, known }: ChecksPlan,
  checks: Check[],
  copy?: CopyToRunIn,
): Promise<CheckResult[]> {
  const task = record?.key ?? null;
  async function run(check: Check): Promise<CheckResult> {
    const { name, stage, command } = check;
    log.record({ type: 'check.started', task, name, stage, command, file: outputFile, inCopy: copy !== undefined });
    const result = await workspace.checks.run(check, outputFile, signal, { copy, isUnconfined });
    const { outcome, milliseconds } = result;
    if (outcome !== 'passed') assertDiskIsNotFull(workspace, result.output);
    const missing = isMissingLinter(result) && { isMissingLinter: true };
    log.record({ type: 'check.ended', task, name, outcome, detail: describeResult(result), milliseconds, ...missing });
    return result;
  }

  const results: CheckResult[] = [];
  for (const check of checks) {
    const { name, stage, folder, command, junit } = check;
    const key = JSON.stringify([name, folder, command, junit]);
    const result = known?.get(key) ?? (await run(check));
    known?.set(key, result);
    results.push(result);
    // A type checker objects to much that a proof does, and writes its output all the same.
    if (stage !== 'test' && failedWithoutTestNames(result) && (!copy?.isForProof || result.outcome === 'timeout'))
      break;
  }
  return results;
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
  const notice = `${listSome(paths)} appeared while the checks ran, so it counts as their output and is not committed.`;
  if (log.state.commitsOn) log.notice('info', notice);
  return paths;
}

/** The sandbox is on by default, so the user may never have run the project in it. */
export const isConfinedUnasked = ({ log, settings }: Pick<TrialPorts, 'log' | 'settings'>): boolean =>
  settings.sandbox.enabled === 'auto' && Boolean(log.state.sandbox?.isOn);
