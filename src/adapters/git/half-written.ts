import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { statsOf } from '../store/file-entries.ts';
import { onDisk } from '../store/file-names.ts';
import { readIfThere } from '../store/text-file.ts';
import { UserFiles } from '../store/user-files.ts';
import type { PathChange } from './entries.ts';
import { byPath } from './entries.ts';
import type { Shadow } from './shadow.ts';
import { withFilesOf } from './undo.ts';

// Git deletes a file and then writes the new one. If it is cut short, or the disk is full, what it leaves would be taken
// for somebody's edit. So a note says what it was doing.

const noteFileOf = ({ index }: Shadow): string => `${index}.moving`;

/** Brings the workspace from one tree to another. If that fails, call `mendHalfWritten`. */
export async function writeFilesInPlace(shadow: Shadow, from: string, to: string): Promise<void> {
  writeFileSync(noteFileOf(shadow), `${from} ${to}\n`, { mode: 0o600 });
  await shadow.run(['read-tree', '-m', '-u', from, to]);
  rmSync(noteFileOf(shadow));
}

/** Writes the rest of each file that such a move has left missing or cut short. */
export async function mendHalfWritten(shadow: Shadow, stateFolder: string): Promise<void> {
  const [, from, to] = /^(\w+) (\w+)\n$/.exec(readIfThere(noteFileOf(shadow)) ?? '') ?? [];
  if (from === undefined || to === undefined) return;
  const changes = (await shadow.changes(from, to)).flatMap(byPath).filter(({ after }) => after !== null);
  await withFilesOf(shadow, stateFolder, new Map(changes.map(({ path, after }) => [path, after])), (folder) => {
    const isHalfWritten = ({ path, before }: PathChange): boolean => {
      const [now, whole] = [statsOf(join(shadow.workspace, path)), statsOf(join(folder, path))];
      if (!now) return before !== null;
      if (!now.isFile() || !whole?.isFile() || now.size >= whole.size) return false;
      return readFileSync(onDisk(shadow.workspace, path)).equals(
        readFileSync(onDisk(folder, path)).subarray(0, now.size),
      );
    };
    const replacements = changes.filter(isHalfWritten).map(({ path }) => ({ path, source: join(folder, path) }));
    new UserFiles(stateFolder, shadow.workspace, 'integrate').replace(replacements);
  });
  rmSync(noteFileOf(shadow));
}
