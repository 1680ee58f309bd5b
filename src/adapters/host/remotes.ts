import { join } from 'node:path';
import { UserError } from '../../engine/errors.ts';
import type { ProgramResult, Remotes } from '../../engine/pr/ports.ts';
import { endInOneLine } from '../../engine/text/clean.ts';
import { SUBMODULE_MODE } from '../git/entries.ts';
import { git, NO, readRepository, usersEnvironment } from '../git/git.ts';
import { changesBetween, commitOf, isRepository, listCommits } from '../git/questions.ts';
import { runInForeground } from '../process/spawn.ts';

export const remotes: Remotes = {
  async list(top) {
    const listed = await readRepository(top, (repository) => repository.getRemotes(true));
    return listed.map(({ name, refs }) => ({ name, addresses: [refs.push, refs.fetch].filter(Boolean) }));
  },
  setting: async (top, name) => (await readRepository(top, (repository) => repository.getConfig(name))).value,
  async defaultBranch(top, remote) {
    const prefix = `refs/remotes/${remote}/`;
    const { text } = await git(top, ['symbolic-ref', '--quiet', `${prefix}HEAD`], { allow: [NO] });
    return text.startsWith(prefix) ? text.slice(prefix.length) : null;
  },
  unpublished: (top, tip, names, excluded) =>
    listCommits(top, [tip, '--not', ...excluded, ...names.map((name) => `--remotes=${name}`)]),
  unpublishedInSubmodules,
  // The user's own setting might push submodules, or tags, without a word.
  push: (top, remote, commit, branch) =>
    runAttended(
      ['git', 'push', '--recurse-submodules=no', '--no-follow-tags', '--', remote, `${commit}:refs/heads/${branch}`],
      top,
    ),
  async fetch(top, source, branch) {
    const { hasSucceeded, printed } = runAttended(
      ['git', 'fetch', '--no-tags', '--', source, `refs/heads/${branch}`],
      top,
    );
    const commit = hasSucceeded ? await commitOf(top, 'FETCH_HEAD') : null;
    if (commit === null) throw new UserError(`Git could not fetch ${branch} from ${source}: ${printed}`);
    return commit;
  },
};

async function unpublishedInSubmodules(
  top: string,
  from: string,
  to: string,
): Promise<{ folder: string; commit: string }[]> {
  const found: { folder: string; commit: string }[] = [];
  for (const { path, before, after } of await changesBetween(top, from, to)) {
    const folder = join(top, path);
    if (after?.mode !== SUBMODULE_MODE || !isRepository(folder) || (await commitOf(folder, after.id)) === null)
      continue;
    if (before?.mode === SUBMODULE_MODE && (await commitOf(folder, before.id)) !== null)
      found.push(...(await unpublishedInSubmodules(folder, before.id, after.id)));
    if ((await listCommits(folder, ['-n1', after.id, '--not', '--remotes'])).length > 0)
      found.push({ folder, commit: after.id });
  }
  return found;
}

/** These may ask the person for a password, so they get the terminal. */
export function runAttended(argv: string[], cwd: string): ProgramResult {
  const { code, printed } = runInForeground({ argv, cwd, env: usersEnvironment() });
  return { hasSucceeded: code === 0, printed: endInOneLine(printed) };
}
