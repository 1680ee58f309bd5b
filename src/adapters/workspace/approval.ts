import { basename, dirname, join, relative } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Checklist } from '../../engine/checklist/model.ts';
import type { Project } from '../../engine/checklist/project.ts';
import { checklistName } from '../../engine/checklist/project.ts';
import { UserError } from '../../engine/errors.ts';
import { MAX_DOCUMENT_BYTES } from '../../engine/goal/documents.ts';
import { fingerprintOfChecklist, fingerprintOfDocument } from '../../engine/goal/fingerprint.ts';
import type { Approval } from '../../engine/goal/ports.ts';
import { listSome, showCommand } from '../../engine/text/format.ts';
import { planDocuments } from '../store/checklist-file.ts';
import { type PlanRecord, readPlanRecord, writePlanRecord } from '../store/plan-records.ts';
import { readChecklistOf } from '../store/project.ts';
import { runsOfChecklist } from '../store/run-choice.ts';
import { createStateFolder, readRun } from '../store/runs.ts';
import { readTextIfThere } from '../store/text-file.ts';
import { documentsBeside } from './generated-plan.ts';

/** A plan as it was at one moment. What is shown of it is what an approval records. */
export interface PlanToApprove {
  checklist: Checklist;
  /** Those beside the checklist, by their paths from its folder. `text` is null if one is too large to show. */
  documents: { name: string; path: string; text: string | null }[];
  fingerprints: Record<string, string>;
}

export const recordOf = (project: Project): PlanRecord => readPlanRecord(project.stateFolder, checklistName(project));

export const needsApproval = (project: Project, record = recordOf(project)): boolean =>
  record.generated !== null || project.settings.checklist.requireApproval;

export function readPlanToApprove(project: Project, record = recordOf(project)): PlanToApprove {
  const { tasksFile, workspace } = project;
  const checklist = readChecklistOf(project, tasksFile);
  const globs = checklist.format.documents.filter((glob) => !glob.startsWith('/'));
  const paths = record.generated
    ? documentsBeside(tasksFile)
    : planDocuments(tasksFile, globs, workspace).map(({ path }) => path);
  const fingerprints = { [basename(tasksFile)]: fingerprintOfChecklist(checklist, record) };
  const documents = paths.flatMap((path) => {
    const text = readTextIfThere(path);
    if (text === null) return [];
    const name = relative(dirname(tasksFile), path).replaceAll('\\', '/');
    fingerprints[name] = fingerprintOfDocument(text);
    return { name, path, text: text.length > MAX_DOCUMENT_BYTES ? null : text };
  });
  return { checklist, documents, fingerprints };
}

export function recordApproval(project: Project, { fingerprints }: PlanToApprove): void {
  const record = recordOf(project);
  // Whoever approves a plan that the gate has not passed takes it over.
  const generated = record.generated && { ...record.generated, isWritten: true };
  createStateFolder(project.stateFolder);
  const isAudited = record.isAudited && isDeepStrictEqual(record.approved, fingerprints);
  writePlanRecord(project.stateFolder, { ...record, generated, approved: fingerprints, isAudited });
}

/** The paths of the documents that are not as they were approved. Null if the plan never was. */
export function changedSinceApproval(project: Project, record = recordOf(project)): string[] | null {
  const { approved } = record;
  if (!approved) return null;
  const { fingerprints } = readPlanToApprove(project, record);
  const names = [...new Set([...Object.keys(approved), ...Object.keys(fingerprints)])];
  const changed = names.filter((name) => approved[name] !== fingerprints[name]);
  return changed.map((name) => checklistName({ ...project, tasksFile: join(dirname(project.tasksFile), name) }));
}

export const approveCommand = ({ workspace, tasksFile }: Project): string =>
  showCommand(['agy-runner', 'approve', ...flagsFor(workspace, tasksFile)]);

export const flagsFor = (workspace: string, tasksFile: string): string[] => [
  ...(relative('.', workspace) === '' ? [] : ['-w', workspace]),
  '-t',
  relative('.', workspace) === '' ? relative('.', tasksFile) : tasksFile,
];

/** It reads no checklist, so it can be asked before a run has recovered from a crash. */
export function assertWasApproved(project: Project): void {
  const record = recordOf(project);
  if (!needsApproval(project, record) || record.approved) return;
  if (record.generated?.isWritten === false) {
    const runId = runsOfChecklist(project.stateFolder, record.checklist).at(-1);
    const command =
      (runId && readRun(project.stateFolder, runId).state.launch?.command) ?? 'agy-runner plan "<the same goal>"';
    throw new UserError(
      `The plan ${record.checklist} is not finished, so it is not approved. To go on with it: ${command}`,
    );
  }
  throw new UserError(
    `The plan ${record.checklist} is not approved yet. To read and approve it: ${approveCommand(project)}`,
  );
}

function assertApproved(project: Project): void {
  assertWasApproved(project);
  const changed = needsApproval(project) ? (changedSinceApproval(project) ?? []) : [];
  if (changed.length === 0) return;
  throw new UserError(
    `${listSome(changed)} ${changed.length === 1 ? 'has' : 'have'} changed since the plan was approved. To read and approve it again: ${approveCommand(project)}`,
  );
}

/** Why the plan may not run as it is. Null if it may. */
export function objectionTo(project: Project): string | null {
  try {
    assertApproved(project);
    return null;
  } catch (error) {
    if (error instanceof UserError) return error.message;
    throw error;
  }
}

/** Null if the plan needs no approval. It is always of the user's own files, even in a worktree run. */
export function approvalOf(project: Project): Approval | null {
  if (!needsApproval(project)) return null;
  const update = (change: (record: PlanRecord) => Partial<PlanRecord>): void => {
    const record = recordOf(project);
    writePlanRecord(project.stateFolder, { ...record, ...change(record) });
  };
  return {
    isGenerated: recordOf(project).generated !== null,
    assertCurrent(notes) {
      const known = recordOf(project).notes;
      if ([...notes.keys()].some((text) => !Object.hasOwn(known, text)))
        update(() => ({ notes: { ...known, ...Object.fromEntries(notes) } }));
      assertApproved(project);
    },
    isAudited: () => recordOf(project).isAudited,
    markAudited: (isAudited) => update(() => ({ isAudited })),
    allowAddition: (text) => update(({ additions }) => ({ additions: [...new Set([...additions, text])] })),
    markWritten: () =>
      update(({ generated }) => ({ approved: null, generated: generated && { ...generated, isWritten: true } })),
  };
}
