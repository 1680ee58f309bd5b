import { rmSync } from 'node:fs';
import { join, posix } from 'node:path';
import { UserError } from '../../engine/errors.ts';
import { relativePath } from '../../engine/text/paths.ts';
import type { Entry, PathChange } from '../git/entries.ts';
import { joinNul, quotedPath, SUBMODULE_MODE } from '../git/entries.ts';
import { git } from '../git/git.ts';
import { changesBetween, commitOf, isRepository } from '../git/questions.ts';
import { statsOf } from '../store/file-entries.ts';
import { onDisk } from '../store/file-names.ts';
import { withTemporaryFolder } from '../store/folders.ts';
import type { UserFiles } from '../store/user-files.ts';
import { nonFolderAbove } from './fast-forward.ts';
import { listFolder } from './folder-contents.ts';

/**
 * Changes the files of one of the runner's worktrees as git's tree `to` differs from `from`, in its submodules too. What
 * is in neither is saved first. It leaves the worktree's own HEAD and index alone, and may be done again after a crash.
 */
export async function moveFiles(top: string, from: string, to: string, copies: UserFiles, inner = ''): Promise<void> {
  const folder = join(top, inner);
  const changes = await changesBetween(folder, from, to);
  const isSubmodule = (entry: Entry | null): boolean => entry?.mode === SUBMODULE_MODE;
  const ofFiles = changes.filter(({ before, after }) => !isSubmodule(before) && !isSubmodule(after));
  const inTheWay = await filesOfNeither(folder, ofFiles);
  copies.save(inTheWay.map((path) => posix.join(inner, path)));
  const gone = ofFiles.filter(({ path, after }) => after === null && nonFolderAbove(folder, path) === null);
  for (const { path } of gone)
    if (!statsOf(join(folder, path))?.isDirectory()) rmSync(onDisk(folder, path), { force: true });
  const wanted = ofFiles.filter(({ after }) => after !== null).map(({ path }) => path);
  await withTemporaryFolder('index', async (home) => {
    const env = { GIT_INDEX_FILE: join(home, 'index') };
    await git(folder, ['-c', 'core.sparseCheckout=false', 'read-tree', to], { env });
    await git(folder, ['checkout-index', '--force', '-z', '--stdin'], { env, input: joinNul(wanted) });
  });

  for (const { path, before, after } of changes) {
    const submodule = join(folder, path);
    if (!before || !after || !isSubmodule(before) || !isSubmodule(after) || !isRepository(submodule)) continue;
    await assertHasCommit(submodule, after.id, posix.join(inner, path));
    await moveFiles(top, before.id, after.id, copies, posix.join(inner, path));
    await git(submodule, ['update-ref', '--no-deref', 'HEAD', after.id]);
    await git(submodule, ['read-tree', '--reset', '--no-recurse-submodules', after.id]);
  }
}

export async function assertHasCommit(submodule: string, commit: string, name: string): Promise<void> {
  if ((await commitOf(submodule, commit)) !== null) return;
  throw new UserError(
    `Your submodule ${name} lacks the commit ${commit.slice(0, 7)}. Type: git submodule update --recursive`,
  );
}

/** The files that these changes would overwrite or delete, and whose content is in neither tree. */
async function filesOfNeither(folder: string, changes: PathChange[]): Promise<string[]> {
  const byPath = new Map(changes.map((change) => [change.path, change]));
  const occupants = changes.flatMap(({ path, after }) => {
    const blocker = nonFolderAbove(folder, path);
    if (blocker !== null) return after ? relativePath(folder, blocker) : [];
    const stats = statsOf(join(folder, path));
    if (!stats?.isDirectory()) return stats?.isFile() ? path : [];
    return after ? listFolder(join(folder, path)).files.map((name) => `${path}/${name}`) : [];
  });
  const paths = [...new Set(occupants)].filter((path) => statsOf(join(folder, path))?.isFile());
  const input = paths.map((path) => `${quotedPath(path)}\n`).join('');
  const ids = (await git(folder, ['hash-object', '--stdin-paths'], { input })).text.split('\n');
  return paths.filter((path, at) => ![byPath.get(path)?.before?.id, byPath.get(path)?.after?.id].includes(ids[at]));
}
