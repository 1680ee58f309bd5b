// All worktrees share the repository's config. An install in one of them may point a setting such as `core.hooksPath`
// into that worktree, and the user's own hooks would then stop running once it is removed.

import { FATAL, git } from './git.ts';

/** Lanes install at the same time, so one must not take another's change for the user's setting. */
let underWay: { count: number; before: Promise<Map<string, string>> } | null = null;
let lastRestore: Promise<unknown> = Promise.resolve();

async function readConfig(checkout: string): Promise<Map<string, string>> {
  const { records } = await git(checkout, ['config', '--local', '--list', '-z'], { allow: [FATAL] });
  return new Map(records.map((record) => [record.split('\n', 1)[0] ?? '', record.slice(record.indexOf('\n') + 1)]));
}

/** Runs `install`, and then puts back each setting of the user's `checkout` that it has pointed into one of `places`. */
export async function keepingConfig<T>(checkout: string, places: string[], install: () => Promise<T>): Promise<T> {
  underWay ??= { count: 0, before: readConfig(checkout) };
  const shared = underWay;
  shared.count++;
  const restore = async (): Promise<void> => {
    const before = await shared.before;
    for (const [key, value] of await readConfig(checkout)) {
      const old = before.get(key);
      if (value === old || !places.some((place) => namesFolder(value, place))) continue;
      await git(
        checkout,
        ['config', '--local', ...(old === undefined ? ['--unset-all', key] : ['--replace-all', key, old])],
        { allow: [LOCKED] },
      );
    }
  };
  try {
    await shared.before;
    return await install();
  } finally {
    lastRestore = lastRestore.then(restore, restore);
    await lastRestore.finally(() => {
      if (--shared.count === 0) underWay = null;
    });
  }
}

/** Another lane's install is writing the config, and that lane puts it back afterwards. */
const LOCKED = 255;

/** Git takes either kind of slash on Windows. */
const namesFolder = (value: string, folder: string): boolean =>
  value.replaceAll('\\', '/').includes(folder.replaceAll('\\', '/'));
