// What is known of a plan beyond any one run: the goal that it was generated from, and its approval.

import * as z from 'zod';
import { checklistName, type Project } from '../checklist/project.ts';
import { UserError } from '../errors.ts';

export const planRecordSchema = z.object({
  /** As a log names it. */
  checklist: z.string(),
  /** Null for a plan that the runner did not write. `digest` is of the goal, which may hold a secret. */
  generated: z
    .object({ digest: z.string(), at: z.string(), isWritten: z.boolean(), issue: z.number().optional() })
    .nullable(),
  /** By path from the checklist's folder: the fingerprint of each document as it was approved. */
  approved: z.record(z.string(), z.string()).nullable(),
  /** By the same paths: what each said then, to show what has changed since. */
  approvedTexts: z.record(z.string(), z.string()).default({}),
  /** The fingerprints of all other versions that were approved. A run's worktree may hold any of them. */
  alsoApproved: z.array(z.string()).default([]),
  /** By a task's text now: its text before a session added a note. */
  notes: z.record(z.string(), z.string()),
  /** What audits, `add` and `revise` have appended. */
  additions: z.array(z.string()),
  /** The last audit approved the result, and the plan has not been approved anew since. */
  isAudited: z.boolean().default(false),
});
export type PlanRecord = z.infer<typeof planRecordSchema>;

export interface PlanStore {
  /** Null if there is no record. */
  read(stateFolder: string, checklist: string): PlanRecord | { damagedFile: string } | null;
  /** Less the damaged ones, each of which stops only its own plan. */
  all(stateFolder: string): PlanRecord[];
  write(stateFolder: string, record: PlanRecord): void;
}

export const emptyRecord = (checklist: string): PlanRecord => ({
  checklist,
  generated: null,
  approved: null,
  approvedTexts: {},
  alsoApproved: [],
  notes: {},
  additions: [],
  isAudited: false,
});

export function recordOf(plans: PlanStore, project: Project): PlanRecord {
  const checklist = checklistName(project);
  const record = plans.read(project.stateFolder, checklist) ?? emptyRecord(checklist);
  if (!('damagedFile' in record)) return record;
  throw new UserError(
    `The record of ${checklist} is damaged, so it is not known whether that was approved. Read the plan, and delete ${record.damagedFile}.`,
  );
}

/** Newest first. */
export function generatedPlans(plans: PlanStore, { stateFolder }: Project): PlanRecord[] {
  const timeOf = ({ generated }: PlanRecord): string => generated?.at ?? '';
  const records = plans.all(stateFolder).filter(({ generated }) => generated);
  return records.sort((one, other) => timeOf(other).localeCompare(timeOf(one)));
}
