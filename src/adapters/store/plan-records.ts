import { hash } from 'node:crypto';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { type PlanRecord, type PlanStore, planRecordSchema } from '../../engine/goal/plan-record.ts';
import { namesIn } from './folders.ts';
import { createStateFolder } from './runs.ts';
import { readIfThere, replaceFile } from './text-file.ts';

const folderIn = (stateFolder: string): string => join(stateFolder, 'approvals');
const fileOf = (stateFolder: string, checklist: string): string =>
  join(folderIn(stateFolder), `${hash('sha256', checklist).slice(0, 16)}.json`);

export const planStore: PlanStore = {
  read(stateFolder, checklist) {
    const file = fileOf(stateFolder, checklist);
    const text = readIfThere(file);
    return text === null ? null : (parseRecord(text) ?? { damagedFile: file });
  },
  all(stateFolder) {
    const folder = folderIn(stateFolder);
    const names = namesIn(folder).filter((name) => name.endsWith('.json'));
    return names.flatMap((name) => parseRecord(readIfThere(join(folder, name)) ?? '') ?? []);
  },
  write(stateFolder, record) {
    // A plan may be approved before any run.
    if (!existsSync(folderIn(stateFolder))) createStateFolder(stateFolder);
    mkdirSync(folderIn(stateFolder), { recursive: true, mode: 0o700 });
    // The state folder may be one that git sees.
    replaceFile(join(folderIn(stateFolder), '.gitignore'), '*\n');
    replaceFile(fileOf(stateFolder, record.checklist), JSON.stringify(record), 0o600);
  },
};

function parseRecord(text: string): PlanRecord | null {
  try {
    return planRecordSchema.parse(JSON.parse(text));
  } catch {
    return null;
  }
}
