import { hash } from 'node:crypto';
import { constants, linkSync, mkdirSync, rmSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isDiskFull } from '../../../engine/errors.ts';
import { statsIfReadable } from '../../git/ignored-files.ts';
import { savedEntryAt, saveEntry, statsOf, targetOfLink } from '../../store/file-entries.ts';
import { encodeName, onDisk } from '../../store/file-names.ts';
import { removeFolder } from '../../store/folders.ts';
import { roomIn } from '../../store/room.ts';
import { ignoredCopiesFolder } from '../../store/runs.ts';
import { hasSameBytes } from '../folder-contents.ts';

export type Kept = 'copied' | 'linked';

/** A copy of each ignored file, or a hard link to it, for as long as an agent or a check could change it. */
export class IgnoredCopies {
  private readonly folder: string;
  private canReflink = true;

  constructor(
    private readonly workspace: string,
    runFolder: string,
  ) {
    this.folder = ignoredCopiesFolder(runFolder);
  }

  /** The name is a digest, so that no test runner finds a test here. */
  fileOf(path: string): string {
    return savedEntryAt(join(this.folder, hash('sha1', encodeName(path))));
  }

  /** In bytes. The copies must not be what fills the disk. */
  room(): number {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    return roomIn(this.folder) / 2;
  }

  /** A reflink takes no room, so it is made even if the file does not fit. Null if nothing can be kept. */
  async keep(path: string, fits: boolean): Promise<Kept | null> {
    this.drop(path);
    const [source, copy] = [onDisk(this.workspace, path), this.fileOf(path)];
    try {
      if (statsOf(join(this.workspace, path))?.isSymbolicLink()) saveEntry(join(this.workspace, path), copy);
      else if (fits) await copyFile(source, copy, constants.COPYFILE_FICLONE);
      else if (!(await this.reflink(source, copy))) {
        linkSync(source, copy);
        return 'linked';
      }
      return 'copied';
    } catch (error) {
      if (isDiskFull(error)) throw error;
      return null;
    }
  }

  private async reflink(source: Buffer, copy: string): Promise<boolean> {
    this.canReflink &&= await copyFile(source, copy, constants.COPYFILE_FICLONE_FORCE).then(
      () => true,
      () => false,
    );
    return this.canReflink;
  }

  /** Whether the file was written to in place, so that its hard link has changed with it. */
  isSameFile(path: string): boolean {
    const [file, copy] = [statsIfReadable(this.workspace, path), statsIfReadable(this.folder, this.fileOf(path))];
    return file !== null && file.ino === copy?.ino;
  }

  /** Whether the file still has all that its copy has, perhaps with more after it. */
  isIntact(path: string): boolean {
    const [file, copy] = [statsOf(join(this.workspace, path)), statsOf(this.fileOf(path))];
    const source = onDisk(this.workspace, path);
    const ledTo = targetOfLink(this.fileOf(path));
    if (ledTo) return Boolean(targetOfLink(join(this.workspace, path))?.equals(ledTo));
    if (!file?.isFile() || !copy?.isFile() || file.size < copy.size) return false;
    try {
      return hasSameBytes(source, Buffer.from(this.fileOf(path)), copy.size);
    } catch {
      return false;
    }
  }

  drop(path: string): void {
    rmSync(this.fileOf(path), { force: true });
  }

  dropAll(): void {
    removeFolder(this.folder);
  }
}
