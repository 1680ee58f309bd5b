// What is known of a plan beyond any one run: the goal that it was generated from, and its approval.

import { hash } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { UserError } from '../../engine/errors.ts';
import { namesIn } from './folders.ts';
import { readIfThere, replaceFile } from './text-file.ts';

const recordSchema = z.object({
  /** As a log names it. */
  checklist: z.string(),
  /** Null for a plan that the runner did not write. `digest` is of the goal, which may hold a secret. */
  generated: z.object({ digest: z.string(), at: z.string(), isWritten: z.boolean() }).nullable(),
  /** By path from the checklist's folder: the fingerprint of each document as it was approved. */
  approved: z.record(z.string(), z.string()).nullable(),
  notes: z.record(z.string(), z.string()),
  additions: z.array(z.string()),
  /** The last audit approved the result, and the plan has not been approved anew since. */
  isAudited: z.boolean().default(false),
});
export type PlanRecord = z.infer<typeof recordSchema>;

const folderIn = (stateFolder: string): string => join(stateFolder, 'approvals');
const fileOf = (stateFolder: string, checklist: string): string =>
  join(folderIn(stateFolder), `${hash('sha256', checklist).slice(0, 16)}.json`);

export const emptyRecord = (checklist: string): PlanRecord => ({
  checklist,
  generated: null,
  approved: null,
  notes: {},
  additions: [],
  isAudited: false,
});

export function readPlanRecord(stateFolder: string, checklist: string): PlanRecord {
  const file = fileOf(stateFolder, checklist);
  const text = readIfThere(file);
  const record = text === null ? emptyRecord(checklist) : parseRecord(text);
  if (record) return record;
  throw new UserError(
    `The record of ${checklist} is damaged, so it is not known whether that was approved. Read the plan, and delete ${file}.`,
  );
}

/** Newest first. A damaged record stops only its own plan. */
export function generatedPlans(stateFolder: string): PlanRecord[] {
  const folder = folderIn(stateFolder);
  const names = namesIn(folder).filter((name) => name.endsWith('.json'));
  const records = names.flatMap((name) => parseRecord(readIfThere(join(folder, name)) ?? '') ?? []);
  const timeOf = ({ generated }: PlanRecord): string => generated?.at ?? '';
  return records.filter(({ generated }) => generated).sort((one, other) => timeOf(other).localeCompare(timeOf(one)));
}

export function writePlanRecord(stateFolder: string, record: PlanRecord): void {
  mkdirSync(folderIn(stateFolder), { recursive: true, mode: 0o700 });
  // The state folder may be one that git sees.
  replaceFile(join(folderIn(stateFolder), '.gitignore'), '*\n');
  replaceFile(fileOf(stateFolder, record.checklist), JSON.stringify(record), 0o600);
}

function parseRecord(text: string): PlanRecord | null {
  try {
    return recordSchema.parse(JSON.parse(text));
  } catch {
    return null;
  }
}
