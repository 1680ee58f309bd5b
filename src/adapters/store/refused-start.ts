// Why the last run in the background could not start. Such a run leaves no log.

import { hash } from 'node:crypto';
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { parseJson } from '../process/lines.ts';
import { usersStateFolder } from './runs.ts';
import { readIfThere, replaceFile } from './text-file.ts';

const refusedStartSchema = z.object({ at: z.number(), reason: z.string() });
type RefusedStart = z.infer<typeof refusedStartSchema>;

const fileOf = (stateFolder: string): string =>
  join(usersStateFolder(), 'refused', `${hash('sha1', stateFolder).slice(0, 12)}.json`);

export function saveRefusedStart(stateFolder: string, refused: RefusedStart): void {
  mkdirSync(dirname(fileOf(stateFolder)), { recursive: true, mode: 0o700 });
  replaceFile(fileOf(stateFolder), JSON.stringify(refused), 0o600);
}

export const readRefusedStart = (stateFolder: string): RefusedStart | undefined =>
  existsSync(fileOf(stateFolder))
    ? refusedStartSchema.safeParse(parseJson(readIfThere(fileOf(stateFolder)) ?? '')).data
    : undefined;

export function forgetRefusedStart(stateFolder: string): void {
  if (readRefusedStart(stateFolder)) rmSync(fileOf(stateFolder), { force: true });
}
