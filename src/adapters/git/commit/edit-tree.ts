// Makes a commit's tree by editing only the folders that change. An index would cost time for every file in the repository.

import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { encodeName } from '../../store/file-names.ts';
import { parentsOf } from '../../store/user-files.ts';
import { type Entries, type Entry, joinNul, limitedTo, readTreeListing, SUBMODULE_MODE } from '../entries.ts';
import type { CommitTarget } from './target.ts';

const FOLDER_MODE = '040000';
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
    const edited = new Set([TOP]);
    for (const [path, entry] of edits) {
      if (entry) this.folderAbove(path).set(posix.basename(path), entry);
      else if (this.get(path)) this.folderAbove(path).delete(posix.basename(path));
      for (const parent of parentsOf(path)) edited.add(parent);
    }
    const written: Folder[] = [];
    const innermostFirst = [...edited].filter((path) => path !== TOP).sort((one, other) => other.length - one.length);
    for (const path of innermostFirst) {
      const folder = this.folders.get(path) ?? new Map();
      const name = posix.basename(path);
      // A file that has taken the folder's place stays, and git keeps no empty folder.
      if (edits.get(path)) continue;
      if (folder.size > 0) {
        this.folderAbove(path).set(name, { mode: FOLDER_MODE, id: this.idOf(folder) });
        written.push(folder);
      } else if (!this.get(path)) this.folderAbove(path).delete(name);
    }
    written.push(this.folderAbove(TOP));
    return this.store(written);
  }

  private folderAbove(path: string): Folder {
    const folder = this.folders.get(posix.dirname(path));
    if (!folder) throw new Error(`the tree was not opened for ${path}`);
    return folder;
  }

  /** All go to one git, so a folder's id must be known before git has given it. Returns the last one's. */
  private async store(folders: Folder[]): Promise<string> {
    const typeOf = (mode: string): string => ({ [FOLDER_MODE]: 'tree', [SUBMODULE_MODE]: 'commit' })[mode] ?? 'blob';
    const recordsOf = (folder: Folder): string[] =>
      [...folder].map(([name, { mode, id }]) => `${mode} ${typeOf(mode)} ${id}\t${name}`);
    const input = joinNul(folders.flatMap((folder) => [...recordsOf(folder), '']));
    const ids = (await this.target.run(['mktree', '-z', '--batch', '--missing'], { input })).text.split('\n');
    const areAsExpected = folders.every((folder, index) => ids[index] === this.idOf(folder));
    if (!areAsExpected) throw new Error('git gave a folder another id than was worked out for it');
    return ids.at(-1) ?? '';
  }

  private idOf(folder: Folder): string {
    const entries = [...folder].map(([name, { mode, id }]) => ({
      sortKey: encodeName(mode === FOLDER_MODE ? `${name}/` : name),
      bytes: Buffer.concat([encodeName(`${mode.replace(/^0/, '')} ${name}\0`), Buffer.from(id, 'hex')]),
    }));
    entries.sort((one, other) => Buffer.compare(one.sortKey, other.sortKey));
    const content = Buffer.concat(entries.map(({ bytes }) => bytes));
    return createHash(this.target.location.objectFormat)
      .update(`tree ${content.length}\0`)
      .update(content)
      .digest('hex');
  }
}
