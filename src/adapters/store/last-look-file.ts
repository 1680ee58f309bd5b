import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LAST_LOOK_FILE } from '../../engine/log/file-names.ts';
import type { LastLook } from '../../engine/log/last-look.ts';
import { lastLookSchema } from '../../engine/log/last-look.ts';
import { parseJson } from '../process/lines.ts';
import { readIfThere } from './text-file.ts';

/** Null if nobody has looked yet. */
export const readLastLook = (runFolder: string): LastLook | null =>
  lastLookSchema.safeParse(parseJson(readIfThere(join(runFolder, LAST_LOOK_FILE)) ?? '')).data ?? null;

export function saveLastLook(runFolder: string, look: LastLook): void {
  try {
    writeFileSync(join(runFolder, LAST_LOOK_FILE), JSON.stringify(look), { mode: 0o600 });
  } catch {
    // The next dashboard then tells of more than it need.
  }
}
