// What a person approves of a plan, when that is needed, and when it has lapsed.

import { hash } from 'node:crypto';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { withMarks } from '../checklist/marks.ts';
import type { Checklist } from '../checklist/model.ts';
import { checklistName, type Disk, type Project } from '../checklist/project.ts';
import { UserError } from '../errors.ts';
import type { RunStore } from '../log/ports.ts';
import { listSome, showCommand } from '../text/format.ts';
import type { Check } from '../verify/checks.ts';
import { MAX_DOCUMENT_BYTES } from './documents.ts';
import { documentsBeside } from './generated-plan.ts';
import { generatedPlans, type PlanRecord, type PlanStore, recordOf } from './plan-record.ts';
import type { Approval } from './ports.ts';
import { beyondLimits, ownScripts } from './unattended.ts';

export interface ApprovalPorts {
  disk: Disk;
  plans: PlanStore;
  runs: Pick<RunStore, 'runsOfChecklist' | 'readRun'>;
}

/** A plan as it was at one moment. What is shown of it is what an approval records. */
export interface PlanToApprove {
  checklist: Checklist;
  /** Those beside the checklist, by their paths from its folder. `text` is null if one is too large to show. */
  documents: { name: string; path: string; text: string | null }[];
  /** By name, the checklist's too: what each says, less what the runner itself changes in it. */
  texts: Record<string, string>;
  fingerprints: Record<string, string>;
}

/** Where a run has the plan: in the user's checkout, or in a worktree. */
type PlanPlace = Pick<Project, 'workspace' | 'tasksFile'>;

/** Null if the plan needs no approval. */
export function approvalOf(ports: ApprovalPorts, project: Project, ofRun: PlanPlace): Approval | null {
  const { plans } = ports;
  if (!needsApproval(plans, project)) return null;
  const read = (): PlanRecord => recordOf(plans, project);
  const update = (change: (record: PlanRecord) => Partial<PlanRecord>): void => {
    const record = read();
    plans.write(project.stateFolder, { ...record, ...change(record) });
  };
  return {
    isGenerated: read().generated !== null,
    assertCurrent(notes) {
      const known = read().notes;
      if ([...notes.keys()].some((text) => !Object.hasOwn(known, text)))
        update(() => ({ notes: { ...known, ...Object.fromEntries(notes) } }));
      assertApproved(ports, project);
    },
    assertCopyCurrent() {
      const changed = unapprovedInCopy(ports, project, ofRun);
      if (changed.length === 0) return;
      throw new UserError(
        `In the run's worktree, ${listSome(changed)} ${changed.length === 1 ? 'has' : 'have'} changed since the plan was approved. To read and approve that: ${commandOn(project, 'approve')}`,
      );
    },
    isAudited: () => read().isAudited,
    markAudited: (isAudited) => update(() => ({ isAudited })),
    allowAddition: (text) => update(({ additions }) => ({ additions: [...new Set([...additions, text])] })),
    markWritten: () =>
      update(({ generated }) => ({ approved: null, generated: generated && { ...generated, isWritten: true } })),
  };
}

export const needsApproval = (plans: PlanStore, project: Project): boolean =>
  recordOf(plans, project).generated !== null || project.settings.checklist.requireApproval;

export function readPlanToApprove(
  { disk, plans }: ApprovalPorts,
  project: Project,
  { tasksFile, workspace }: PlanPlace = project,
): PlanToApprove {
  const record = recordOf(plans, project);
  const checklist = disk.readChecklistOf(project, tasksFile);
  const globs = checklist.format.documents.filter((glob) => !glob.startsWith('/'));
  const paths = record.generated
    ? documentsBeside(tasksFile)
    : disk.planDocuments(tasksFile, globs, workspace).map(({ path }) => path);
  const texts = { [basename(tasksFile)]: approvedFormOf(checklist, record) };
  const documents = paths.flatMap((path) => {
    const text = disk.readTextIfThere(path);
    if (text === null) return [];
    const name = relative(dirname(tasksFile), path).replaceAll('\\', '/');
    texts[name] = plain(text).trimEnd();
    return { name, path, text: text.length > MAX_DOCUMENT_BYTES ? null : text };
  });
  const fingerprints = Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, hash('sha256', text)]));
  return { checklist, documents, texts, fingerprints };
}

export function recordApproval(plans: PlanStore, project: Project, { fingerprints, texts }: PlanToApprove): void {
  const record = recordOf(plans, project);
  // Whoever approves a plan that the gate has not passed takes it over.
  const generated = record.generated && { ...record.generated, isWritten: true };
  const isAudited = record.isAudited && isDeepStrictEqual(record.approved, fingerprints);
  const alsoApproved = [...everApproved(record)];
  const approvedTexts = Object.fromEntries(
    Object.entries(texts).filter(([, text]) => text.length <= MAX_DOCUMENT_BYTES),
  );
  plans.write(project.stateFolder, {
    ...record,
    generated,
    approved: fingerprints,
    approvedTexts,
    alsoApproved,
    isAudited,
  });
}

/** The documents of `plan` that are not as they were last approved. `before` is null if that text was not kept. */
export function editsSinceApproval(
  plans: PlanStore,
  project: Project,
  { texts, fingerprints }: PlanToApprove,
): { name: string; before: string | null; after: string }[] {
  const { approved, approvedTexts } = recordOf(plans, project);
  if (!approved) return [];
  const names = [...new Set([...Object.keys(approved), ...Object.keys(texts)])];
  return names
    .filter((name) => approved[name] !== fingerprints[name])
    .map((name) => ({
      name: nameOfDocument(project, name),
      before: Object.hasOwn(approved, name) ? (approvedTexts[name] ?? null) : '',
      after: texts[name] ?? '',
    }));
}

/** The user's own files stay approved as they are. */
export function recordApprovalOfCopy(plans: PlanStore, project: Project, { fingerprints }: PlanToApprove): void {
  const record = recordOf(plans, project);
  const alsoApproved = [...new Set([...record.alsoApproved, ...Object.values(fingerprints)])];
  plans.write(project.stateFolder, { ...record, alsoApproved, isAudited: false });
}

const everApproved = ({ approved, alsoApproved }: PlanRecord): Set<string> =>
  new Set([...alsoApproved, ...Object.values(approved ?? {})]);

/** The paths of the documents in a worktree that nobody has approved as they are there. */
export function unapprovedInCopy(ports: ApprovalPorts, project: Project, copy: PlanPlace): string[] {
  if (copy.tasksFile === project.tasksFile) return [];
  const approved = everApproved(recordOf(ports.plans, project));
  const { fingerprints } = readPlanToApprove(ports, project, copy);
  return Object.entries(fingerprints).flatMap(([name, fingerprint]) =>
    approved.has(fingerprint) ? [] : nameOfDocument(project, name),
  );
}

/** `name` is from the checklist's folder. */
const nameOfDocument = (project: Project, name: string): string =>
  checklistName({ ...project, tasksFile: join(dirname(project.tasksFile), name) });

/** For `--yes`. The plan may have been written by `plan`, which allows more, or edited since. */
export function assertMayGoUnread(disk: Disk, project: Project, checks: Check[]): void {
  const { workspace, tasksFile, dialect } = project;
  const { tasks } = disk.readChecklistOf({ ...project, dialect: { ...dialect, rules: [] } }, tasksFile);
  const scripts = ownScripts(checks, (path) => disk.textWithin(join(workspace, path), MAX_DOCUMENT_BYTES));
  const offences = beyondLimits(tasks, scripts);
  if (offences.length === 0) return;
  throw new UserError(
    `--yes cannot approve this plan. ${offences.join(' ')} To read and approve it: ${commandOn(project, 'approve')}`,
  );
}

/** The paths of the documents that are not as they were approved. Null if the plan never was. */
function changedSinceApproval(ports: ApprovalPorts, project: Project): string[] | null {
  const { approved } = recordOf(ports.plans, project);
  if (!approved) return null;
  const { fingerprints } = readPlanToApprove(ports, project);
  const names = [...new Set([...Object.keys(approved), ...Object.keys(fingerprints)])];
  const changed = names.filter((name) => approved[name] !== fingerprints[name]);
  return changed.map((name) => nameOfDocument(project, name));
}

export const isApproved = (ports: ApprovalPorts, project: Project): boolean =>
  changedSinceApproval(ports, project)?.length === 0;

/** Whether `--goal` goes on without asking again. */
export async function isApprovalSettled(
  ports: ApprovalPorts,
  project: Project,
  isUnattended: boolean,
  hasRunToResume: () => Promise<boolean>,
): Promise<boolean> {
  if (!recordOf(ports.plans, project).approved) return false;
  // A run that was cut off may have left a note in the checklist, which only its next launch can account for.
  return isUnattended || (await hasRunToResume()) || isApproved(ports, project);
}

/** The newest generated plan, if that waits for its approval. */
export function waitingPlan(ports: ApprovalPorts, project: Project): string | null {
  const paths = generatedPlans(ports.plans, project).map(({ checklist }) => resolve(project.workspace, checklist));
  const newest = paths.find((path) => ports.disk.exists(path));
  return newest !== undefined && !isApproved(ports, { ...project, tasksFile: newest }) ? newest : null;
}

/** It reads no checklist, so it can be asked before a run has recovered from a crash. */
export function assertWasApproved({ plans, runs }: ApprovalPorts, project: Project): void {
  const { checklist, generated, approved } = recordOf(plans, project);
  if (approved || !needsApproval(plans, project)) return;
  if (generated?.isWritten === false) {
    const runId = runs.runsOfChecklist(project.stateFolder, checklist).at(-1);
    const command =
      (runId && runs.readRun(project.stateFolder, runId).launch?.command) ?? 'agy-runner plan "<the same goal>"';
    throw new UserError(`The plan ${checklist} is not finished, so it is not approved. To go on with it: ${command}`);
  }
  throw new UserError(
    `The plan ${checklist} is not approved yet. To read and approve it: ${commandOn(project, 'approve')}`,
  );
}

function assertApproved(ports: ApprovalPorts, project: Project): void {
  assertWasApproved(ports, project);
  const changed = needsApproval(ports.plans, project) ? (changedSinceApproval(ports, project) ?? []) : [];
  if (changed.length === 0) return;
  throw new UserError(
    `${listSome(changed)} ${changed.length === 1 ? 'has' : 'have'} changed since the plan was approved. To read and approve it again: ${commandOn(project, 'approve')}`,
  );
}

/** Why the plan may not run as it is. Null if it may. */
export function objectionTo(ports: ApprovalPorts, project: Project): string | null {
  try {
    assertApproved(ports, project);
    return null;
  } catch (error) {
    if (error instanceof UserError) return error.message;
    throw error;
  }
}

/** What to type, in the current folder, to run this plan or to give it to another command. */
export function commandOn({ workspace, tasksFile }: Project, ...command: string[]): string {
  const isHere = relative('.', workspace) === '';
  const flags = isHere ? ['-t', relative('.', tasksFile)] : ['-w', workspace, '-t', tasksFile];
  return showCommand(['agy-runner', ...command, ...flags]);
}

/** Git and editors change line ends, and nobody means anything by that. */
const plain = (text: string): string => text.replace(/^\ufeff/, '').replaceAll('\r\n', '\n');

/** What an approval is bound to: the plan's text, less what the runner itself changes in it. */
export function approvedFormOf(
  checklist: Checklist,
  { notes, additions }: Pick<PlanRecord, 'notes' | 'additions'>,
): string {
  const boxes = checklist.items.flatMap((item) => [item, ...item.steps]);
  const opened = boxes.map((item) => ({ item, mark: ' ', isOwnBoxOnly: true }));
  const lines = plain(withMarks(checklist, opened)).split('\n');
  for (const { line, text } of checklist.tasks) {
    const was = Object.hasOwn(notes, text) ? notes[text] : undefined;
    if (was !== undefined) lines[line - 1] = lines[line - 1]?.replace(text, () => was) ?? '';
  }
  const whole = `${lines.join('\n').trimEnd()}\n`;
  return additions.reduceRight((text, added) => text.replace(added.replace(/^\n+/, '\n'), ''), whole).trimEnd();
}
