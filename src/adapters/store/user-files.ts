import { linkSync, mkdirSync, mkdtempSync, rmdirSync } from 'node:fs';
import { dirname, join, parse, resolve } from 'node:path';
import { codeOf, messageOf, UserError } from '../../engine/errors.ts';
import { relativeInside } from '../../engine/text/paths.ts';
import { renamePatiently } from '../process/platform.ts';
import { copyEntry, deleteEntry, isLink, parentsOf, savedEntryAt, saveEntry, statsOf } from './file-entries.ts';
import { encodeName, onDisk } from './file-names.ts';
import { namesIn } from './folders.ts';
import { createSavedFolder } from './runs.ts';

export interface Replacement {
  /** From the root, with forward slashes. */
  path: string;
  /** The file, link or folder to copy there, with its mode. Null deletes what is there. */
  source: string | null;
}

/** vitest, jest and `node --test` look in hidden and ignored folders too, and would run the copy. */
const FOUND_BY_TEST_RUNNERS = /(?:(?:^|[./\\_-])(?:test|spec)|__tests__[/\\].*|(?:^|[/\\])test[/\\-].*)\.[cm]?[jt]sx?$/;
/** The date and time, the reason, and the random letters that `mkdtemp` adds. */
const SAVED_FOLDER = /^(\d{4}-\d\d-\d\dT\d\d)(\d\d)(\d\d)Z-[a-z-]+-\w{6}$/;

/**
 * The one way in which the runner overwrites or deletes a user's files. Whatever is in the way is first copied to a
 * folder under `saved/`, as plain files. `reason` is a lower-case word for that folder's name.
 */
export class UserFiles {
  private folder: string | null = null;
  private readonly saved = new Set<string>();

  constructor(
    private readonly stateFolder: string,
    private readonly root: string,
    private readonly reason: string,
  ) {}

  /** Where the copies are. Null as long as there was nothing to save. */
  get savedAt(): string | null {
    return this.saved.size > 0 ? this.folder : null;
  }

  /** Makes all the replacements or none. Each file changes in one step, so a kill leaves none half written. */
  replace(replacements: readonly Replacement[]): void {
    // Deletions come first, since a file may be about to take a folder's place.
    const deletions = replacements.filter(({ source }) => source === null);
    const writes = replacements.filter(({ source }) => source !== null);
    const inTheWay = [
      ...deletions.filter(({ path }) => this.obstacleAbove(path) === null).map(({ path }) => path),
      ...writes.map(({ path }) => this.obstacleAbove(path) ?? path),
    ];
    this.save(inTheWay);

    const begun: string[] = [];
    for (const { path, source } of [...deletions, ...writes]) {
      try {
        if (source === null) this.delete(path);
        else this.put(path, source);
        begun.push(path);
      } catch (error) {
        this.putBack(begun, inTheWay);
        throw new UserError(`${resolve(this.root, path)} cannot be changed (${messageOf(error)}), so no file was.`);
      }
    }
    for (const { path } of deletions) this.removeEmptyParents(path);
    if (this.folder !== null && this.saved.size === 0) this.discardFolder(this.folder);
  }

  /** Copies those of the files and folders that exist. A path is saved once, as it was when first asked for. */
  save(paths: readonly string[]): void {
    for (const path of paths) {
      if (this.saved.has(path) || !statsOf(resolve(this.root, path))) continue;
      try {
        saveEntry(resolve(this.root, path), this.copyOf(path));
      } catch (error) {
        const file = resolve(this.root, path);
        throw new UserError(`No copy of ${file} could be saved (${messageOf(error)}), so no file was changed.`);
      }
      this.saved.add(path);
    }
  }

  /** Saves `source`, which holds what `path` once did and will never be written to. Returns the copy. */
  saveAs(path: string, source: string): string {
    const copy = this.placeFor(path);
    if (isLink(source) || !tryHardLink(source, copy)) saveEntry(source, this.copyOf(path));
    return savedEntryAt(this.copyOf(path));
  }

  /** Where to write a copy of something that is about to be replaced and is no file, such as a staged version. */
  placeFor(path: string): Buffer {
    this.saved.add(path);
    mkdirSync(encodeName(dirname(this.copyOf(path))), { recursive: true });
    return encodeName(this.copyOf(path));
  }

  private put(path: string, source: string): void {
    const target = resolve(this.root, path);
    const staged = join(this.ownFolder(), '.being-written');
    copyEntry(source, staged);
    const obstacle = this.obstacleAbove(path);
    if (obstacle !== null) this.delete(obstacle);
    const isFolderInvolved = statsOf(target)?.isDirectory() || statsOf(staged)?.isDirectory();
    if (isFolderInvolved) this.delete(path);
    try {
      mkdirSync(encodeName(dirname(target)), { recursive: true });
      renamePatiently(staged, encodeName(target));
    } catch (error) {
      // A rename cannot cross from one file system to another.
      if (codeOf(error) !== 'EXDEV') throw error;
      const beside = `${target}.being-written`;
      try {
        copyEntry(staged, beside);
        renamePatiently(encodeName(beside), encodeName(target));
      } finally {
        deleteEntry(beside);
      }
    } finally {
      deleteEntry(staged);
    }
  }

  private delete(path: string): void {
    // Beyond a link, the same name is another file.
    if (this.obstacleAbove(path) === null) deleteEntry(resolve(this.root, path));
  }

  private putBack(changed: string[], inTheWay: string[]): void {
    for (const path of changed) {
      if (this.saved.has(path)) continue;
      this.delete(path);
      this.removeEmptyParents(path);
    }
    const isChanged = new Set(changed.flatMap((path) => [path, ...parentsOf(path)]));
    for (const path of new Set(inTheWay)) {
      if (this.saved.has(path) && isChanged.has(path)) this.put(path, savedEntryAt(this.copyOf(path)));
    }
  }

  /** The file or link that stands where `path` needs a folder. */
  private obstacleAbove(path: string): string | null {
    if (relativeInside(this.root, resolve(this.root, path)) === null) return null;
    return parentsOf(path).find((parent) => statsOf(resolve(this.root, parent))?.isDirectory() === false) ?? null;
  }

  private removeEmptyParents(path: string): void {
    if (relativeInside(this.root, resolve(this.root, path)) === null || this.obstacleAbove(path) !== null) return;
    for (const parent of parentsOf(path).reverse()) {
      try {
        rmdirSync(onDisk(this.root, parent));
      } catch {
        return;
      }
    }
  }

  private copyOf(path: string): string {
    const file = resolve(this.root, path);
    const name = relativeInside(this.root, file) ?? join('outside-the-project', file.slice(parse(file).root.length));
    return join(this.ownFolder(), FOUND_BY_TEST_RUNNERS.test(name) ? `${name}.saved` : name);
  }

  private ownFolder(): string {
    if (this.folder === null) {
      const parent = createSavedFolder(this.stateFolder);
      const time = new Date().toISOString().replace(/:|\.\d+/g, '');
      this.folder = mkdtempSync(join(parent, `${time}-${this.reason}-`));
    }
    return this.folder;
  }

  private discardFolder(folder: string): void {
    deleteEntry(folder);
    this.folder = null;
  }
}

function tryHardLink(source: string, target: Buffer): boolean {
  try {
    linkSync(encodeName(source), target);
    return true;
  } catch {
    return false;
  }
}

/** The folders of copies that the runner has made, oldest first. `savedAt` is in milliseconds since 1970. */
export function savedFolders(stateFolder: string): { path: string; savedAt: number }[] {
  const parent = join(stateFolder, 'saved');
  return namesIn(parent)
    .sort()
    .flatMap((name) => {
      const [, dayAndHour, minute, second] = SAVED_FOLDER.exec(name) ?? [];
      return dayAndHour
        ? [{ path: join(parent, name), savedAt: Date.parse(`${dayAndHour}:${minute}:${second}Z`) }]
        : [];
    });
}
