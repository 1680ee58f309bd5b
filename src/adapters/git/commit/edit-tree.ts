// Makes a commit's tree by editing only the folders that change. An index would cost time for every file in the repository.

import { posix } from 'node:path';
import { parentsOf } from '../../store/file-entries.ts';
import {
  type Entries,
  type Entry,
  FOLDER_MODE,
  joinNul,
  limitedTo,
  readTreeListing,
  SUBMODULE_MODE,
} from '../entries.ts';
import type { CommitTarget } from './target.ts';

const TOP = '.';

/** By name. */
type Folder = Map<string, Entry>;

/** The folders of a commit that lead to some paths. */
export class TreeEditor {
  private constructor(
    private readonly target: CommitTarget,
    private readonly folders: Map<string, Folder>,
  ) {}

  /** `paths` are all that may be read or edited. */
  static async open(target: CommitTarget, commit: string | null, paths: string[]): Promise<TreeEditor> {
    const names = new Set([TOP, ...paths.flatMap(parentsOf)]);
    const folders = new Map([...names].map((name): [string, Folder] => [name, new Map()]));
    if (commit === null) return new TreeEditor(target, folders);
    const limit = limitedTo([...names].map((name) => `${name}/`));
    const args = ['ls-tree', '-z', '-t', ...(limit.length > 0 ? [] : ['-r']), commit, ...limit];
    for (const [path, entry] of readTreeListing(await target.run(args, { env: { GIT_LITERAL_PATHSPECS: '1' } }))) {
      folders.get(posix.dirname(path))?.set(posix.basename(path), entry);
    }
    return new TreeEditor(target, folders);
  }

  /** The commit's file, link or submodule at this path. */
  get(path: string): Entry | undefined {
    const entry = this.folders.get(posix.dirname(path))?.get(posix.basename(path));
    return entry?.mode === FOLDER_MODE ? undefined : entry;
  }

  /** Returns the id of the edited tree. It can be called once. */
  async write(edits: Entries): Promise<string> {
    const edited = new Set<string>();
    for (const [path, entry] of edits) {
      if (entry) this.folderAbove(path).set(posix.basename(path), entry);
      else if (this.get(path)) this.folderAbove(path).delete(posix.basename(path));
      for (const parent of parentsOf(path)) edited.add(parent);
    }
    const depthOf = (path: string): number => parentsOf(path).length;
    // A file that has taken a folder's place stays.
    const inner = [...edited].filter((path) => !edits.get(path));
    for (const depth of [...new Set(inner.map(depthOf))].sort((one, other) => other - one)) {
      await this.storeFolders(inner.filter((path) => depthOf(path) === depth));
    }
    const [top = ''] = await this.store([TOP]);
    return top;
  }

  /** Stores folders none of which lies in another, and enters them in their parents. Git keeps no empty folder. */
  private async storeFolders(paths: string[]): Promise<void> {
    const filled = paths.filter((path) => this.folders.get(path)?.size);
    const ids = await this.store(filled);
    for (const path of paths) if (!this.get(path)) this.folderAbove(path).delete(posix.basename(path));
    for (const [index, path] of filled.entries())
      this.folderAbove(path).set(posix.basename(path), { mode: FOLDER_MODE, id: ids[index] ?? '' });
  }

  private folderAbove(path: string): Folder {
    const folder = this.folders.get(posix.dirname(path));
    if (!folder) throw new Error(`the tree was not opened for ${path}`);
    return folder;
  }

  /** Returns the ids of these folders' trees. */
  private async store(paths: string[]): Promise<string[]> {
    const typeOf = (mode: string): string => ({ [FOLDER_MODE]: 'tree', [SUBMODULE_MODE]: 'commit' })[mode] ?? 'blob';
    const recordsOf = (path: string): string[] =>
      [...(this.folders.get(path) ?? [])].map(([name, { mode, id }]) => `${mode} ${typeOf(mode)} ${id}\t${name}`);
    const input = joinNul(paths.flatMap((path) => [...recordsOf(path), '']));
    return (await this.target.run(['mktree', '-z', '--batch', '--missing'], { input })).text.split('\n');
  }
}
