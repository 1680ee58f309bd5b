import { posix } from 'node:path';
import { tickChanges } from '../../checklist/marks.ts';
import { ancestorsOf, isFinished } from '../../checklist/model.ts';
import { HaltError } from '../../errors.ts';
import type { Repository } from '../../ports.ts';
import { oneLine, tailOf } from '../../text/clean.ts';
import { noEvidence, noteFailed, notePassed } from '../../verify/evidence.ts';
import { LOCK_FILE } from '../../verify/paths.ts';
import { isPrivate } from '../../verify/protected.ts';
import type { Run } from '../context.ts';
import { isLastAttempt } from '../route.ts';
import { currentAttempt, type TaskRecord } from '../state.ts';
import { changesOfTask, isStill, touchedPaths } from '../work.ts';
import { reviewEdits } from './checklist-edits.ts';
import { failAttempt } from './fail.ts';

/** The last look before the point of no return: the checklist and the tree are still the ones that were judged. */
export async function confirm(run: Run, signal: AbortSignal): Promise<'verified' | 'edited' | 'stale'> {
  const { task } = run;
  const attempt = currentAttempt(task);
  if (!attempt?.checked || !attempt.evidence) throw new Error('there is no checked attempt to confirm');
  const tree = await run.currentTree();
  const isSame = await isStill(run, attempt.checked.baseline.tree);
  signal.throwIfAborted();
  if (reviewEdits(run)) return 'edited';
  const box = run.checklist.read().byKey.get(task.key);
  if (!box || box.isGroup || isFinished(box)) return 'edited';
  if (!isSame || box.options.verify !== run.box.options.verify) {
    run.selected = box;
    run.record({ type: 'task.unverified', task: task.key });
    return 'stale';
  }
  const evidence = structuredClone(attempt.evidence);
  if (attempt.checked.needsReview && evidence.findings.at(-1)?.name !== 'Review')
    notePassed(evidence, 'Review', 'approved');
  run.record({ type: 'task.verified', task: task.key, evidence, flags: evidence.flags, tree });
  return 'verified';
}

/** The operator takes a halted task as it is. */
export async function accept(run: Run): Promise<'verified'> {
  const { task } = run;
  const flags = [{ kind: 'operatorAccepted', message: `accepted despite ${task.halt?.kind ?? 'the halt'}` }];
  const evidence = task.attempts.at(-1)?.evidence ?? noEvidence();
  run.record({ type: 'task.verified', task: task.key, evidence, flags, tree: await run.currentTree() });
  return 'verified';
}

/** Ticks the box and commits. Each part may be done again after a crash, and has its effect once. */
export async function settle(run: Run, signal: AbortSignal): Promise<'settled' | 'refused'> {
  const { task, ports } = run;
  run.checklist.mark(({ byKey }) => {
    const box = byKey.get(task.key);
    return box ? tickChanges(box) : [];
  });
  const result = ports.repository ? await commit(run, ports.repository, signal) : { commit: null };
  if ('commit' in result) {
    run.record({ type: 'task.completed', task: task.key, commit: result.commit });
    run.tally.tasks++;
    return 'settled';
  }
  // A hook that was stopped has refused nothing.
  signal.throwIfAborted();
  const attempt = currentAttempt(task);
  const output = tailOf(result.refused, run.settings.build.maxCapturedOutputChars);
  if (!result.byHook || !attempt?.evidence || attempt.failure || isLastAttempt(attempt, run.maxAttempts)) {
    throw new HaltError({
      kind: 'CommitFailed',
      reason: `The task is verified, but git refused its commit: ${oneLine(tailOf(output, 600), 600)}`,
      nextAction: `Nothing is lost. Put that right, then retry the commit alone: ${run.options.command}`,
    });
  }
  // Box first: a crash between the two leaves a verified task, which is ticked and refused again.
  untick(run, task.key);
  const evidence = structuredClone(attempt.evidence);
  failAttempt(
    run,
    noteFailed(evidence, 'Commit', { kind: 'CommitFailed', message: 'a git hook refused the commit', output }),
    evidence,
  );
  return 'refused';
}

export function untick(run: Run, key: string): void {
  run.checklist.mark(({ byKey }) => {
    const box = byKey.get(key);
    if (box?.status !== 'done') return [];
    const groups = box.optional ? [] : ancestorsOf(box).filter(({ status }) => status === 'done');
    return [{ box, mark: '/' }, ...groups.map((group) => ({ box: group, mark: ' ' }))];
  });
}

export const trailerOf = ({ options }: Run, { folder }: TaskRecord): string =>
  `Agy-Runner-Task: ${options.runId}/${posix.basename(folder)}`;

async function commit(run: Run, repository: Repository, signal: AbortSignal): ReturnType<Repository['commit']> {
  const { task, ports } = run;
  const touched = await touchedPaths(ports.snapshots, task);
  const all = await changesOfTask(run, task.verifiedTree ?? (await run.currentTree()));
  // The commit is what was verified, a fix that the user made after a halt included, unless their edits are to stay out.
  const isTasks = (path: string): boolean => !run.options.allowDirty || touched.has(path) || LOCK_FILE.test(path);
  const changes = all.filter(({ path }) => isTasks(path) && !isPrivate(path));
  const findings = task.attempts.at(-1)?.evidence?.findings ?? [];
  const body = [
    ...findings.map(({ name, result, detail }) => `${name} ${result}: ${detail}`),
    ...task.flags.map(({ kind, message }) => `Flag ${kind}: ${message}`),
  ];
  run.touch();
  return repository.commit({
    subject: ports.secrets.mask(oneLine(task.text.replaceAll('**', ''), 72)),
    body: ports.secrets.mask(body.map((line) => `- ${oneLine(line, 200)}`).join('\n')),
    trailer: trailerOf(run, task),
    changes,
    signal,
  });
}
