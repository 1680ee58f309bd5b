import { existsSync, mkdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { ReadingCopy } from '../../engine/task/ports.ts';
import { relativeInside, relativePath } from '../../engine/text/paths.ts';
import { pathsOf } from '../../engine/verify/changes.ts';
import type { Location } from '../git/locate.ts';
import { mergeText } from '../git/merge-file.ts';
import type { WorkspaceSnapshots } from '../git/subfolder-snapshots.ts';
import { openSnapshots, rootOf } from '../git/subfolder-snapshots.ts';
import { parentsOf, statsOf } from '../store/file-entries.ts';
import { namesIn, removeFolder } from '../store/folders.ts';
import { readingCopiesOfRun } from '../store/runs.ts';
import { readIfThere, readTextIfThere, replaceFile, replaceUsersFile } from '../store/text-file.ts';
import { UserFiles } from '../store/user-files.ts';
import type { Original } from './place/copy.ts';
import { indexOfCopy, makeCopy, rootOfCopy } from './place/copy.ts';
import type { WatchSetup } from './watched-folder.ts';

interface CopyOptions {
  original(): Original;
  watchSetup: WatchSetup;
  location: Location | null;
  runFolder: string;
  lane: number;
}

/** What a session was given. It is kept beside the copy, so that a later launch can collect what the session left. */
interface Lent {
  tree: string;
  /** By absolute path in the project: each document's text, or null if there was none. */
  documents: Record<string, string | null>;
  writes?: string;
}

/** An agent knows a conversation by its folder, so the copy is not among the temporary files, where names are random. */
export function readingCopy(options: CopyOptions): ReadingCopy {
  const { original, watchSetup, location, runFolder, lane } = options;
  const { prefix } = watchSetup;
  const { workspace, stateFolder } = watchSetup.snapshots;
  const home = join(readingCopiesOfRun(runFolder), `lane-${lane}`);
  const source = rootOf(workspace, prefix);
  const root = rootOfCopy(home, source);
  const path = resolve(root, prefix);
  const lentFile = join(home, '.lent.json');
  const openCopy = (): WorkspaceSnapshots =>
    openSnapshots({ ...watchSetup.snapshots, workspace: path, index: indexOfCopy(home) }, prefix);

  function pathOf(file: string): string {
    const inner = relativeInside(stateFolder, file) === null ? relativeInside(source, file) : null;
    return inner === null ? file : join(root, inner);
  }

  /** Returns where the user's version is saved, if they have edited the same lines meanwhile. */
  async function bringBack(file: string, lent: string | null): Promise<string | null> {
    const written = statsOf(pathOf(file))?.isFile() ? readTextIfThere(pathOf(file)) : null;
    const users = readTextIfThere(file);
    if (written === null || written === lent || written === users) return null;
    const isEdited = users !== null && users !== lent;
    const merged = isEdited && lent !== null ? await mergeText({ ours: users, base: lent, theirs: written }) : null;
    const copies = new UserFiles(stateFolder, dirname(file), 'plan');
    if (isEdited && merged === null) copies.save([basename(file)]);
    // The documents outlive the copy.
    const text = (merged ?? written).replaceAll(root, () => source);
    mkdirSync(dirname(file), { recursive: true });
    replaceUsersFile(file, text === written ? readFileSync(pathOf(file)) : Buffer.from(text), runFolder);
    return copies.savedAt;
  }

  async function changedIn({ tree, documents, writes }: Lent): Promise<string[]> {
    const snapshots = openCopy();
    const nameOf = (file: string): string => relativePath(workspace, file);
    const edited = Object.keys(documents).filter((file) => readTextIfThere(pathOf(file)) !== documents[file]);
    const changed = new Set([...pathsOf(await snapshots.changes(tree, await snapshots.take())), ...edited.map(nameOf)]);
    if (writes !== undefined) changed.delete(nameOf(writes));
    return [...changed];
  }

  return {
    path,
    pathOf,
    async make(tree, documents, writes) {
      removeFolder(home);
      mkdirSync(home, { recursive: true, mode: 0o700 });
      await makeCopy(original(), tree, home, 'agent');
      mkdirSync(path, { recursive: true });
      // So `git log` and `git diff` work there, and the guard knows the repository.
      if (location?.top === source) writeFileSync(join(root, '.git'), `gitdir: ${location.gitFolder}\n`);
      const lent: Omit<Lent, 'tree'> = {
        documents: {},
        writes: writes && pathOf(writes) !== writes ? writes : undefined,
      };
      for (const file of [...documents, ...(lent.writes ? [lent.writes] : [])].filter(
        (each) => pathOf(each) !== each,
      )) {
        // A link would lead the session back to the user's file.
        for (const step of [...parentsOf(relativePath(root, pathOf(file))), pathOf(file)])
          if (statsOf(resolve(root, step))?.isSymbolicLink()) rmSync(resolve(root, step));
        mkdirSync(dirname(pathOf(file)), { recursive: true });
        lent.documents[file] = readTextIfThere(file);
        if (lent.documents[file] !== null) writeFileSync(pathOf(file), readFileSync(file));
      }
      replaceFile(lentFile, JSON.stringify({ ...lent, tree: await openCopy().take() }));
    },
    async collect(report) {
      const lent: Lent | null = JSON.parse(readIfThere(lentFile) ?? 'null');
      const changed = lent && existsSync(path) ? await changedIn(lent) : [];
      const savedAt = lent?.writes ? await bringBack(lent.writes, lent.documents[lent.writes] ?? null) : null;
      report({ changed, savedAt });
      removeFolder(home);
      if (existsSync(dirname(home)) && namesIn(dirname(home)).length === 0) rmdirSync(dirname(home));
    },
  };
}
