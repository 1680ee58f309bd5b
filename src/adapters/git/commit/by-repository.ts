import { existsSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import type { FileToCommit } from '../../../engine/land/ports.ts';
import type { Change } from '../../../engine/verify/changes.ts';
import type { Contents } from './stage.ts';

/** Sorts a task's files into the repository at `top`, and the submodules and nested repositories inside it. */
export class ContentsByRepository {
  private readonly contents = new Map<string, Contents>();

  constructor(private readonly top: string) {
    this.of(top);
  }

  addFiles(workspace: string, files: FileToCommit[]): void {
    const add = (file: FileToCommit): void => {
      const oldName = file.changes[0]?.from ?? file.verified.from ?? file.verified.path;
      const [owner, path] = this.locate(join(workspace, file.verified.path));
      const [oldOwner, oldPath] = this.locate(join(workspace, oldName));
      if (owner === oldOwner) this.of(owner).files.push({ ...file, oldPath, path });
      else for (const half of splitRename(file.verified, oldName)) add({ ...file, verified: half, changes: [half] });
    };
    for (const file of files) add(file);
  }

  /** The repository that holds `file`, and its path there. */
  locate(file: string): [owner: string, path: string] {
    let owner = dirname(file);
    while (owner !== this.top && owner !== dirname(owner) && !existsSync(join(owner, '.git'))) owner = dirname(owner);
    return [owner, relative(owner, file).replaceAll(sep, '/')];
  }

  of(owner: string): Contents {
    const contents = this.contents.get(owner) ?? {
      files: [],
      asTheyAre: new Map(),
      standIns: new Map(),
      submodules: new Map(),
    };
    this.contents.set(owner, contents);
    return contents;
  }

  /** Removes and returns the innermost, whose new commit is then one of the files of the repository around it. */
  takeInnermost(): [owner: string, contents: Contents] {
    const [owner = this.top] = [...this.contents.keys()].sort((one, other) => other.length - one.length);
    const contents = this.of(owner);
    this.contents.delete(owner);
    return [owner, contents];
  }
}

const splitRename = (change: Change, oldName: string): Change[] => [
  { ...change, kind: 'deleted', from: undefined, path: oldName, after: null },
  { ...change, kind: 'added', from: undefined, before: null },
];
