import { linkSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../../engine/errors.ts';
import { namesIn } from '../store/folders.ts';

const OBJECT_FOLDER = /^([0-9a-f]{2}|pack)$/;
const OBJECT_FILE = /^([0-9a-f]{38}|pack-[0-9a-f]+\.(pack|idx))$/;

/**
 * Gives one git directory the objects of another as hard links, which take no room and outlive the other's `git gc`.
 * It only saves time and space: what cannot be linked, git stores again when a snapshot needs it.
 */
export function linkObjects(fromObjects: string, toObjects: string): void {
  for (const folder of namesIn(fromObjects).filter((name) => OBJECT_FOLDER.test(name))) {
    mkdirSync(join(toObjects, folder), { recursive: true });
    const names = namesIn(join(fromObjects, folder)).filter((name) => OBJECT_FILE.test(name));
    // Git sees a pack once its index is there, so `.idx` must come after `.pack`.
    for (const name of names.sort().reverse()) {
      try {
        linkSync(join(fromObjects, folder, name), join(toObjects, folder, name));
      } catch (error) {
        const isAboutThisFile = codeOf(error) === 'EEXIST' || codeOf(error) === 'ENOENT';
        if (!isAboutThisFile) return;
      }
    }
  }
}
