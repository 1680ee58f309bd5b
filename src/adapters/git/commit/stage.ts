// Builds a commit's tree in an index of its own, so that whatever the user has staged stays out.

import { despiteWriters } from '../add-files.ts';
import { type Entries, type Entry, indexInfo, SYMLINK_MODE } from '../entries.ts';
import { GitFailure, joinNul, splitNul } from '../plumbing.ts';
import type { Shadow } from '../shadow.ts';
import { dropsUsersEdits, type PlacedFile, resolveFile } from './resolve-file.ts';
import type { Target } from './target.ts';

/** What one repository's commit is to hold. Paths are from its top. */
export interface Contents {
  files: PlacedFile[];
  /** Files that no snapshot holds, and that are committed as they are: the checklist. */
  asTheyAre: string[];
  /** The new commits of its submodules. */
  submodules: Entries;
}

export class Staging {
  /** Untracked files of the user's that the task changed or moved, and that stay untracked. */
  readonly leftOut: string[] = [];
  /** Files from which the task has taken uncommitted edits of the user's. */
  readonly dropped: PlacedFile[] = [];
  private parent = new Map<string, Entry>();
  /** These were read from the disk, which is quick, but must be shown to be as they were verified. */
  private fromDisk: PlacedFile[] = [];

  constructor(
    private readonly target: Target,
    private readonly shadow: Shadow,
    readonly index: string,
  ) {}

  async stage(
    parentCommit: string | null,
    { files, asTheyAre, submodules }: Contents,
    indexHoldsParent: boolean,
  ): Promise<void> {
    const { target, shadow, index } = this;
    const paths = [...files.flatMap(({ oldPath, path }) => [oldPath, path]), ...asTheyAre];
    const [parent] = await Promise.all([
      target.entriesAt(parentCommit, [...paths, ...submodules.keys()]),
      indexHoldsParent ? null : target.run(['read-tree', parentCommit ?? '--empty'], { index }),
    ]);
    this.parent = parent;
    const present = files.filter(({ verified }) => verified.after !== null).map(({ path }) => path);
    const ignored = await this.ignoredAmong([...present, ...asTheyAre].filter((path) => !parent.has(path)));
    const isWanted = (path: string): boolean => !ignored.has(path);

    // A nested repository that is no submodule keeps its commits to itself.
    const entries: Entries = new Map([...submodules].filter(([path]) => parent.has(path)));
    for (const file of files) {
      const resolution = isWanted(file.path)
        ? await resolveFile(target, shadow, parent, file)
        : ({ take: 'whole' } as const);
      if (await dropsUsersEdits(target, shadow, parent, file)) this.dropped.push(file);
      if (resolution.take === 'nothing') {
        this.leftOut.push(file.path);
        continue;
      }
      const isDeleted = file.verified.after === null;
      if ((isDeleted || file.oldPath !== file.path) && !entries.has(file.oldPath)) entries.set(file.oldPath, null);
      if (isDeleted || !isWanted(file.path)) continue;
      if (resolution.take === 'content') {
        entries.set(file.path, { mode: this.modeOf(file), id: await target.store(file.path, resolution.content) });
      } else this.fromDisk.push(file);
    }
    await this.setEntries(entries);
    await this.addFromDisk(asTheyAre.filter(isWanted));
  }

  /** Takes from the snapshot those files that the disk no longer has as they were verified. False if there are none. */
  async correct(differs: (file: PlacedFile) => boolean): Promise<boolean> {
    const entries: Entries = new Map();
    for (const file of this.fromDisk.filter(differs)) {
      const content = this.shadow.stream(['cat-file', 'blob', `${file.verified.after}`]);
      const mode = this.modeOf(file);
      const id =
        mode === SYMLINK_MODE
          ? await this.target.line(['hash-object', '-w', '--stdin'], { input: content })
          : await this.target.store(file.path, content);
      entries.set(file.path, { mode, id });
    }
    await this.setEntries(entries);
    return entries.size > 0;
  }

  writeTree(): Promise<string> {
    return despiteWriters(() => this.target.line(['write-tree'], { index: this.index }));
  }

  private async addFromDisk(others: string[]): Promise<void> {
    const add = (paths: string[]): Promise<Buffer> =>
      this.target.run(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], {
        input: joinNul(paths),
        index: this.index,
      });
    try {
      await add([...this.fromDisk.map(({ path }) => path), ...others]);
    } catch (error) {
      if (!(error instanceof GitFailure)) throw error;
      // One of them cannot be read just now. A filter that fails will fail here again.
      await this.correct(() => true);
      await despiteWriters(() => add(others));
    }
  }

  private async setEntries(entries: Entries): Promise<void> {
    if (entries.size === 0) return;
    const input = indexInfo(entries, this.target.idLength);
    await despiteWriters(() => this.target.run(['update-index', '-z', '--index-info'], { input, index: this.index }));
  }

  /** Where the file system keeps no modes, only the parent knows them. */
  private modeOf({ verified, oldPath }: PlacedFile): string {
    const kept = verified.modeBefore === verified.modeAfter ? this.parent.get(oldPath)?.mode : undefined;
    return kept ?? verified.modeAfter;
  }

  private async ignoredAmong(paths: string[]): Promise<Set<string>> {
    if (paths.length === 0) return new Set();
    // With `./`, no name is taken for a pattern.
    const input = joinNul(paths.map((path) => `./${path}`));
    const listed = await this.target.runOrNothing(['check-ignore', '--no-index', '-z', '--stdin'], { input });
    return new Set(splitNul(listed).map((path) => path.slice('./'.length)));
  }
}
