import { allows, type Permissions } from '../checklist/permissions.ts';
import type { Settings } from '../config/schema.ts';
import type { Answer, SessionEnd } from '../log/events.ts';
import type { Failure, Flag } from '../log/evidence.ts';
import { listSome, plural } from '../text/format.ts';
import { type Change, evidenceOfChanges, pathsOf } from './changes.ts';
import { hasExtension } from './file-kinds.ts';
import { runGates } from './gates/gates.ts';
import type { SecretFindings } from './gates/secrets.ts';
import { globMatcher } from './globs.ts';
import {
  combine,
  failed,
  flagged,
  type Judgement,
  NOTHING_FOUND,
  type Policy,
  passed,
  type Verdict,
  verdictOf,
} from './judgement.ts';
import { findMeaningfulChange } from './meaningful.ts';
import type { Readers } from './ports.ts';

/** What the sessions of an attempt have left. */
export interface Work {
  /** How the last implementing session ended. Null for an attempt at an update by git or by the person. */
  end: SessionEnd | null;
  /** Git has made it by itself, so it holds only what both branches have committed. */
  isGitsMerge: boolean;
  /** The files of an update whose conflicts are not resolved. */
  unresolved: string[];
  /** Whose lines an update has thrown away, and in which file. */
  droppedSides: string[];
  /** From the task's base to the candidate. */
  changes: Change[];
  /** The paths that a session of the task changed. */
  touched: ReadonlySet<string>;
  /** Those of the changes that the checks would make by themselves, and a planner's status files. The gates see them, but they are no work. */
  notWork: ReadonlySet<string>;
  /** Empty folders that were not there before. Trees cannot hold them. */
  newFolders: string[];
  /** Protected files that a session of this attempt changed. */
  protectedChanges: string[];
  /** Those that were left changed, because the task names them. */
  namedProtectedChanges: { paths: string[]; savedAt: string }[];
  secrets: SecretFindings;
  /** New source files that git ignores, so that no tree or commit holds them. */
  ignoredSource: string[];
  /** Files that the task says to create, and that do not exist. */
  missingFiles: string[];
  /** What happened to branches, tags and HEAD during sessions that had no right to use git. */
  movedRefs: string[];
  /** Where the last session may have worked in place of its workspace. */
  strays?: { worktrees: string[]; inCheckout: string[] };
  /** New links that lead out of the repository, each with its target. */
  outsideLinks: string[];
  /** How many tasks its sessions added to the checklist. */
  tasksAdded: number;
  /** Where they moved the checklist to, if that move stands. */
  archivedTo: string | null;
}

/** `unchanged`: the work passed although nothing that counts was changed. */
export type Inspection = Verdict & { unchanged: boolean };

/** The part of the verdict that runs nothing: the session, the marker, the changes and the gates. */
export async function inspect(work: Work, policy: Policy, readers: Omit<Readers, 'base'>): Promise<Inspection> {
  const { settings, permissions } = policy;
  const { end, changes, protectedChanges } = work;
  const evidence = evidenceOfChanges(changes);
  const merge = judgeConflicts(work.unresolved);
  const gateInput = { changes, texts: readers.texts, settings, protectedChanges };
  if (end === null) {
    if (work.isGitsMerge || merge.failure) return { ...verdictOf(evidence, merge), unchanged: false };
    const gates = await runGates(gateInput, work.secrets, permissions);
    return { ...verdictOf(evidence, gates, flagged(remarksOn(work))), unchanged: false };
  }
  if (end.kind !== 'replied')
    return { ...verdictOf(evidence, failed('Session', sessionFailure(end))), unchanged: false };

  const session = combine(passed('Session', 'ended properly'), judgeAnswer(end.answer, settings.verification), merge);
  if (session.failure) return { ...verdictOf(evidence, session), unchanged: false };

  // Work that was put back must be reported by its gate, and not as "no file changed".
  const wasPutBack = protectedChanges.length > 0 && settings.gates.forbiddenPath === 'block';
  const found = wasPutBack ? NOTHING_FOUND : await checkHasChanges(work, policy, readers);
  const unchanged = found.failure !== null || found.suspicion !== undefined;
  const amount = unchanged
    ? (allowPlanEdit(work, permissions) ?? allowNoChange(end.answer, permissions) ?? found)
    : found;
  if (amount.failure) return { ...verdictOf(evidence, session, amount), unchanged };

  const gates = await runGates(gateInput, work.secrets, permissions);
  const scope = gates.failure ? NOTHING_FOUND : judgePaths(work, policy.task.options.paths);
  return { ...verdictOf(evidence, session, amount, gates, scope, flagged(remarksOn(work))), unchanged };
}

const judgeConflicts = (paths: string[]): Judgement =>
  paths.length === 0
    ? NOTHING_FOUND
    : failed('Merge', { kind: 'MergeConflict', message: `conflicts are left in ${listSome(paths, 20)}` });

/** Only what a session changed counts, and not what the checks or the user did. */
function judgePaths({ changes, touched, notWork }: Work, globs: string[] | undefined): Judgement {
  if (!globs) return NOTHING_FOUND;
  const isInside = globMatcher(globs);
  const outside = pathsOf(changes).filter((path) => touched.has(path) && !notWork.has(path) && !isInside(path));
  const data = { allowed: globs, outside };
  if (outside.length === 0) return passed('Paths', `all within ${listSome(globs)}`, { data });
  const message = `paths: the task may change only ${globs.join(', ')}, so take back the changes to ${listSome(outside, 20)}`;
  return failed('Paths', { kind: 'RiskGate', message, needs: 'paths' }, { data });
}

function remarksOn(work: Work): Flag[] {
  const { namedProtectedChanges, ignoredSource, missingFiles, movedRefs, outsideLinks, droppedSides } = work;
  const flags = namedProtectedChanges.map(({ paths, savedAt }): Flag => {
    const message = `${listSome(paths)} was changed, as the task names it. What was there is saved in ${savedAt}`;
    return { kind: 'forbiddenPath', message };
  });
  if (ignoredSource.length > 0) {
    const message = `git ignores the new ${listSome(ignoredSource)}, so no commit, diff or rollback includes it`;
    flags.push({ kind: 'ignoredFiles', message });
  }
  if (movedRefs.length > 0) {
    const message = `while the agent worked, ${movedRefs.join('; ')}. Unless you did that, it got round the git guard, and its commits may hold files that the runner would leave out`;
    flags.push({ kind: 'movedRefs', message });
  }
  if (outsideLinks.length > 0) {
    const message = `a link leads out of the repository, so another checkout will lack what the checks saw through it: ${listSome(outsideLinks)}`;
    flags.push({ kind: 'outsideLink', message });
  }
  if (droppedSides.length > 0) {
    const message = `a conflict was resolved by dropping the lines of one side: ${listSome(droppedSides)}`;
    flags.push({ kind: 'droppedSide', message });
  }
  if (missingFiles.length > 0) {
    flags.push({
      kind: 'namedFileMissing',
      message: `the task names ${listSome(missingFiles)}, which ${missingFiles.length === 1 ? 'does' : 'do'} not exist`,
    });
  }
  return flags;
}

function allowPlanEdit({ tasksAdded, archivedTo }: Work, { kinds }: Permissions): Judgement | null {
  if (!kinds.includes('plan-edit')) return null;
  if (archivedTo !== null) return passed('Changes', `the checklist is moved to ${archivedTo}`);
  if (tasksAdded === 0) return null;
  return passed('Changes', `${plural(tasksAdded, 'task')} added to the checklist`);
}

export const sessionFailure = (end: Exclude<SessionEnd, { kind: 'replied' }>): Failure => ({
  kind: end.kind === 'timeout' ? 'Timeout' : 'SessionFailure',
  message: end.message,
});

function judgeAnswer({ kind, text }: Answer, { requireCompletionMarker }: Settings['verification']): Judgement {
  if (kind === 'failed') {
    const message = `the agent gave up: ${text || 'it gave no reason'}`;
    return failed('Marker', { kind: 'AgentReportedFailure', message });
  }
  if (kind === 'partial') {
    return failed('Marker', {
      kind: 'Incomplete',
      message: `this is left to do: ${text || 'the agent did not say what'}`,
    });
  }
  if (kind !== 'none') return passed('Marker', 'on a line of its own');
  if (!requireCompletionMarker) return passed('Marker', 'not required');
  return failed('Marker', {
    kind: 'MarkerMissing',
    message: `the reply has no completion marker. It ended: "${text}"`,
  });
}

async function checkHasChanges(
  work: Work,
  { task, permissions, settings }: Policy,
  readers: Omit<Readers, 'base'>,
): Promise<Judgement> {
  const { newFolders, touched } = work;
  const changes = work.changes.filter(({ path }) => !work.notWork.has(path)).filter(countsAsWork(settings));
  if (changes.length + newFolders.length === 0) {
    const butIgnored =
      work.ignoredSource.length > 0 ? `, other than ${listSome(work.ignoredSource)}, which git ignores` : '';
    return failed('Changes', {
      kind: 'NoChanges',
      message: `no file changed${butIgnored}${describeStrays(work)}`,
      needs: 'no-change',
    });
  }
  const meaningful = settings.verification.requireMeaningfulDiff
    ? await findMeaningfulChange(
        { task, permissions, changes, newFolders, texts: readers.texts },
        settings.verification,
        readers.syntax,
      )
    : { detail: 'any change counts', byDocs: false, isOnlyLayout: false };
  if (!meaningful || meaningful.isOnlyLayout) {
    const paths = listSome([...changes.map(({ path }) => path), ...newFolders]);
    const message = `only comments, layout, empty files or documents changed (${paths})${describeStrays(work)}`;
    const failure: Failure = { kind: 'NoMeaningfulChanges', message, needs: 'docs' };
    // Whether such a change is the task takes a reader to tell, unless the task is known to call for code.
    const mayBeTheTask = meaningful !== null || (settings.phases.review && !permissions.kinds.includes('code'));
    return mayBeTheTask
      ? { ...passed('Changes', meaningful?.detail ?? message), suspicion: failure }
      : failed('Changes', failure);
  }

  const flags: Flag[] = [];
  if (changes.length > 0 && !changes.some(({ path }) => touched.has(path))) {
    flags.push({
      kind: 'outsideChanges',
      message: 'no session changed a file: every change was made between sessions',
    });
  }
  // The flag is for a task that might have called for code.
  const isPlainlyDocs = permissions.kinds.includes('docs') && !permissions.kinds.includes('code');
  if (meaningful.byDocs && !permissions.given.includes('docs') && !isPlainlyDocs) {
    flags.push({ kind: 'inferredPermission', message: `docs: ${meaningful.detail}` });
  }
  const counted = changes.length > 0 ? plural(changes.length, 'file') : plural(newFolders.length, 'folder');
  const data = { files: changes.length, folders: newFolders.length };
  return passed('Changes', `${counted}; ${meaningful.detail}`, { data, flags });
}

function describeStrays({ strays }: Work): string {
  const { worktrees = [], inCheckout = [] } = strays ?? {};
  return [
    inCheckout.length > 0
      ? `. ${listSome(inCheckout)} changed in the user's own checkout, and not in the task's worktree`
      : '',
    worktrees.length > 0 ? `. Nothing in the worktree ${listSome(worktrees)} counts as work` : '',
  ].join('');
}

/** The settings may keep some changes from counting as work. The gates and the tests see those too. */
function countsAsWork({ workspace, verification }: Settings): (change: Change) => boolean {
  const isIncluded = globMatcher(workspace.includePatterns);
  const fragments = verification.ignoredPathFragments.map((fragment) => fragment.replaceAll('\\', '/'));
  return ({ path }) =>
    isIncluded(path) &&
    !hasExtension(path, verification.ignoredExtensions) &&
    !fragments.some((fragment) => `/${path}`.includes(fragment));
}

/** A task may do without changes by permission, or on a claim that a review must then confirm. Null if it may not. */
function allowNoChange(answer: Answer, permissions: Permissions): Judgement | null {
  const claimsDone = answer.kind === 'alreadyDone';
  if (!claimsDone && !allows(permissions, 'no-change')) return null;
  const flags: Flag[] = [];
  if (claimsDone) flags.push({ kind: 'alreadyDone', message: answer.text || 'no reason given' });
  if (permissions.inferred.includes('no-change')) {
    flags.push({ kind: 'inferredPermission', message: 'no-change: passing checks were enough' });
  }
  return passed('Changes', claimsDone ? 'none; the agent says that it was already done' : 'none needed', { flags });
}
