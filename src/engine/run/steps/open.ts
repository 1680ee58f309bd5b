import { quote } from '../../checklist/edits.ts';
import { allowComment, allows } from '../../checklist/permissions.ts';
import { remainingTasks } from '../../checklist/select.ts';
import { HaltError, UserError } from '../../errors.ts';
import { tailOf } from '../../text/clean.ts';
import { listSome, plural } from '../../text/format.ts';
import { type Baseline, type CheckResult, describeResult, isRed, isUnexplained, testsOf } from '../../verify/checks.ts';
import { overridesFor, withoutOutput } from '../../verify/judge-checks.ts';
import { mayBeAboutFolders } from '../../verify/meaningful.ts';
import { loadBaseline, runChecks, runChecksInCopy, sameChecks, saveBaseline } from '../check-runs.ts';
import type { Run } from '../context.ts';
import type { Measured } from '../events.ts';
import { isStill } from '../work.ts';
import { rewordedAs } from './select.ts';

/** Fixes the baselines that the task will be held to, until it is done or released. */
export async function open(run: Run, signal: AbortSignal): Promise<'opened'> {
  const { box } = run;
  const { key, id, line, text } = box;
  const reworded = rewordedAs(run, box, run.checklist.read());
  if (reworded) {
    const { baseline, folders } = reworded;
    run.record({ type: 'task.opened', task: key, id, line, text, baseline, folders, replaces: reworded.key });
    return 'opened';
  }
  const { measured, broken } = await currentBaseline(run, signal);
  if (broken && !allows(run.permissions, 'broken-start')) {
    throw new UserError(
      `No task could pass, because the checks fail before any work is done: ${broken.name} ${describeResult(broken)}` +
        `${broken.stage === 'test' && broken.tests === null ? ' and names no tests' : ''}.\n\n${tailOf(broken.output, 2000).trimEnd()}\n\n` +
        `Mend that first, or name another command with --test. If ${quote(box)} is meant to mend it, add ` +
        `${allowComment('broken-start')} to line ${line}.`,
    );
  }
  const folders = mayBeAboutFolders(box) ? await run.ports.snapshots.emptyFolders() : null;
  run.record({ type: 'task.opened', task: key, id, line, text, baseline: measured, folders });
  return 'opened';
}

/** The checklist may end only when no test that it wrote is still red. */
export async function finish(run: Run, signal: AbortSignal): Promise<'finished'> {
  const mayOwe = Boolean(run.state.baseline?.owed.length) && remainingTasks(run.checklist.read(), null).length === 0;
  if (!mayOwe && run.tally.released === 0) return 'finished';
  const { owed } = (await currentBaseline(run, signal)).measured;
  if (!mayOwe || owed.length === 0) return 'finished';
  throw new HaltError({
    kind: 'TestsFailed',
    reason: `Every task is ticked, but tests that were written to fail first are still red: ${listSome(owed, 10)}`,
    nextAction: `Add a task that makes them pass, or mend them yourself. Then run: ${run.options.command}`,
  });
}

/** The last passing run if the tree is still the one that it passed on; else a new run of the checks. */
async function currentBaseline(run: Run, signal: AbortSignal): Promise<{ measured: Measured; broken?: CheckResult }> {
  const { state, settings } = run;
  const checks = run.ports.checks.detect();
  if (checks.length === 0 && settings.build.enabled) {
    run.notice(
      'warning',
      'No build or test command was found. Until there is one, a tick rests on the changes alone. Name one with --test.',
    );
  }
  const previous = state.baseline && loadBaseline(run, state.baseline);
  const usable = previous && sameChecks(previous.checks, checks) && !previous.results.some(isUnexplained);
  if (usable && state.baseline && (await isStill(run, state.baseline.tree))) {
    return { measured: { ...state.baseline, tree: await run.currentTree() } };
  }

  const name = `baselines/${state.baselinesTaken + 1}`;
  const request = { checks, previous: previous?.checks ?? null, outputFile: `${name}.log`, signal };
  let results = await runChecks(run, request);
  let setAside: Baseline['setAside'] = {};
  if (previous && results.some(isUnexplained) && Object.keys(previous.setAside).length > 0) {
    setAside = previous.setAside;
    results = await runChecksInCopy(run, request, overridesFor(setAside));
  }
  const { owed, broke } = sinceLast(previous, results);
  const measured = await saveBaseline(run, `${name}.json`, {
    checks,
    results: results.map(withoutOutput),
    owed,
    setAside,
  });
  run.record({ type: 'baseline.taken', baseline: measured });
  const broken = results.find(isUnexplained);
  if (broke.length > 0) {
    const cause =
      run.tally.released > 0 ? 'The leftovers of the task that was closed by hand' : 'Changes made outside the run';
    run.notice('warning', `${cause} broke ${plural(broke.length, 'test')}: ${listSome(broke)}`);
  } else if (broken && run.tally.released > 0) {
    run.notice('warning', `The leftovers of the task that was closed by hand broke the check "${broken.name}".`);
  }
  return { measured, broken };
}

function sinceLast(previous: Baseline | null, results: CheckResult[]): { owed: string[]; broke: string[] } {
  if (!previous) return { owed: [], broke: [] };
  if (results.some(isUnexplained)) return { owed: previous.owed, broke: [] };
  const before = new Map(testsOf(previous.results).map(({ id, status }) => [id, status]));
  const wasSetAside = Object.keys(previous.setAside).length > 0;
  const red = testsOf(results).filter(isRed);
  return {
    owed: red
      .filter(
        ({ id, suite }) =>
          previous.owed.includes(id) || (!before.has(id) && (wasSetAside || previous.owed.includes(suite))),
      )
      .map(({ id }) => id),
    broke: red.filter(({ id }) => before.get(id) === 'passed').map(({ id }) => id),
  };
}
