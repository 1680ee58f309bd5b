import { allows } from '../../checklist/permissions.ts';
import type { Change, Texts } from '../../ports.ts';
import { listSome, plural, sum } from '../../text/format.ts';
import {
  type Evidence,
  type Failure,
  MOST_LISTED_FILES,
  noEvidence,
  noteFailed,
  notePassed,
} from '../../verify/evidence.ts';
import { runGates } from '../../verify/gates/run-gates.ts';
import { findAddedSecrets, type SecretFindings } from '../../verify/gates/secrets.ts';
import type { Answer } from '../../verify/markers.ts';
import { findSubstance } from '../../verify/meaningful.ts';
import { isPrivate } from '../../verify/protected.ts';
import type { Run } from '../context.ts';
import type { SessionEnd } from '../events.ts';
import { patchFile } from '../file-names.ts';
import { type AttemptRecord, currentAttempt } from '../state.ts';
import { changesOfTask, countable, touchedPaths } from '../work.ts';
import { failAttempt } from './fail.ts';

/** The part of the verdict that runs nothing: the session, the marker, the changes and the gates. */
export async function inspect(run: Run): Promise<'passed' | 'failed'> {
  const { task, settings } = run;
  const attempt = currentAttempt(task);
  const sessions = attempt?.sessions.filter(({ role }) => role === 'implement') ?? [];
  const end = sessions.at(-1)?.end;
  if (!attempt || !end) throw new Error('there is no finished session to inspect');
  const { evidence, changes, texts, secrets } = await gatherChanges(run, attempt);

  if (end.kind !== 'replied') return failAttempt(run, noteFailed(evidence, 'Session', sessionFailure(end)), evidence);
  notePassed(evidence, 'Session', 'ended properly');
  const unanswered = judgeAnswer(end.answer, settings.verification.requireCompletionMarker, evidence);
  if (unanswered) return failAttempt(run, unanswered, evidence);
  const protectedChanges = sessions.flatMap(({ seen }) => seen?.offending ?? []);
  const wasPutBack = protectedChanges.length > 0 && settings.gates.forbiddenPath === 'block';
  const lacking = wasPutBack ? null : await findLack(run, countable(changes, settings), texts, evidence);
  const failure =
    (lacking && excuse(run, lacking, end.answer, evidence)) ??
    (await runGates(
      { changes, texts, settings: settings.gates, protectedChanges },
      secrets,
      run.permissions,
      evidence,
    ));
  if (failure) return failAttempt(run, failure, evidence);

  if (!run.state.watchingChecklist) run.checklist.accept();
  run.record({ type: 'attempt.inspected', task: task.key, evidence, unchanged: lacking !== null });
  return 'passed';
}

interface Gathered {
  evidence: Evidence;
  changes: Change[];
  texts: Texts;
  secrets: SecretFindings;
}

/** Lists the task's changes and saves the patch. Secrets are sought first, whatever the verdict, so that none is saved. */
export async function gatherChanges(run: Run, attempt: AttemptRecord): Promise<Gathered> {
  const { task, ports } = run;
  const tree = await run.currentTree();
  const changes = await changesOfTask(run, tree);
  const texts = ports.snapshots.texts(changes);
  const known = ports.secrets.known();
  const [secrets, patch] = await Promise.all([
    findAddedSecrets(changes, texts, ports.secrets, run.settings.gates.secretsAllow),
    ports.snapshots.patch(
      task.baseline.tree,
      tree,
      changes.filter(({ path }) => !isPrivate(path)),
    ),
  ]);
  if (ports.secrets.known() > known) ports.files.scrub(task.folder);
  ports.files.write(patchFile(attempt), patch);
  const evidence: Evidence = {
    ...noEvidence(),
    files: changes.slice(0, MOST_LISTED_FILES).map(({ path, kind, from }) => ({ path, kind, from })),
    fileCount: changes.length,
    added: sum(changes.map(({ added }) => added)),
    removed: sum(changes.map(({ removed }) => removed)),
  };
  return { evidence, changes, texts, secrets };
}

export const sessionFailure = (end: Exclude<SessionEnd, { kind: 'replied' }>): Failure => ({
  kind: end.kind === 'timeout' ? 'Timeout' : 'SessionFailure',
  message: end.message,
});

function judgeAnswer({ kind, text }: Answer, needsMarker: boolean, evidence: Evidence): Failure | null {
  if (kind === 'failed') {
    return noteFailed(evidence, 'Marker', {
      kind: 'AgentReportedFailure',
      message: `the agent gave up: ${text || 'it gave no reason'}`,
    });
  }
  if (kind === 'none' && needsMarker) {
    return noteFailed(evidence, 'Marker', {
      kind: 'MarkerMissing',
      message: `the reply has no completion marker. It ended: "${text}"`,
    });
  }
  notePassed(evidence, 'Marker', kind === 'none' ? 'not required' : 'on a line of its own');
  return null;
}

/** Why the changes are not work. Null if they are. */
async function findLack(run: Run, changes: Change[], texts: Texts, evidence: Evidence): Promise<Failure | null> {
  const { task, asGiven: box, permissions, settings, ports } = run;
  const before = task.folders;
  const newFolders = before ? (await ports.snapshots.emptyFolders()).filter((path) => !before.includes(path)) : [];
  if (changes.length + newFolders.length === 0)
    return { kind: 'NoChanges', message: 'no file changed', needs: 'no-change' };
  const counted = changes.length > 0 ? plural(changes.length, 'file') : plural(newFolders.length, 'folder');
  const substance = settings.verification.requireMeaningfulDiff
    ? await findSubstance({ task: box, permissions, changes, newFolders, texts }, settings.verification, ports.syntax)
    : { detail: 'any change counts', byDocs: false };
  if (!substance) {
    const paths = listSome([...changes.map(({ path }) => path), ...newFolders]);
    return {
      kind: 'NoMeaningfulChanges',
      message: `only comments, layout, empty files or documents changed (${paths})`,
      needs: 'docs',
    };
  }
  notePassed(evidence, 'Changes', `${counted}; ${substance.detail}`);
  const touched = await touchedPaths(ports.snapshots, task);
  if (changes.length > 0 && !changes.some(({ path }) => touched.has(path))) {
    evidence.flags.push({
      kind: 'outsideChanges',
      message: 'no session changed a file: every change was made between sessions',
    });
  }
  if (substance.byDocs && permissions.inferred.includes('docs')) {
    evidence.flags.push({ kind: 'inferredPermission', message: `docs: ${substance.detail}` });
  }
  return null;
}

/** A task may do without changes by permission, or on a claim that a review must then confirm. */
function excuse({ permissions }: Run, lack: Failure, answer: Answer, evidence: Evidence): Failure | null {
  const claimed = answer.kind === 'alreadyDone';
  if (!claimed && !allows(permissions, 'no-change')) return noteFailed(evidence, 'Changes', lack);
  notePassed(evidence, 'Changes', claimed ? 'none; the agent says that it was already done' : 'none needed');
  if (claimed) evidence.flags.push({ kind: 'alreadyDone', message: answer.text || 'no reason given' });
  if (permissions.inferred.includes('no-change')) {
    evidence.flags.push({ kind: 'inferredPermission', message: 'no-change: passing checks were enough' });
  }
  return null;
}
