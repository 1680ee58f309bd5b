import { hash } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import type { OutsideFiles } from '../../engine/task/ports.ts';
import { ensureParentDir, namesIn } from '../store/folders.ts';

/** Guards `files` and all in `hookFolders`, with private copies in the run's folder. An entry reads `mode:digest`, under its path from the workspace. */
export function outsideFiles(
  runFolder: string,
  workspace: string,
  hookFolders: string[],
  files: string[],
): OutsideFiles {
  const copyOf = (entry: string): string => ensureParentDir(runFolder, `protected/${entry.replace(':', '-')}`);

  const capture = (): Record<string, string> => {
    const hooks = hookFolders.flatMap((folder) => namesIn(folder).map((name) => join(folder, name)));
    const captured: Record<string, string> = {};
    for (const path of [...files, ...hooks.filter((hook) => !hook.endsWith('.sample'))]) {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (!stats?.isFile()) continue;
      const content = readFileSync(path);
      const entry = `${(stats.mode & 0o777).toString(8)}:${hash('sha256', content).slice(0, 32)}`;
      if (!existsSync(copyOf(entry))) writeFileSync(copyOf(entry), content, { mode: 0o600, flush: true });
      captured[relative(workspace, path).replaceAll(sep, '/')] = entry;
    }
    return captured;
  };

  return {
    capture,
    changedSince(captured, until = Number.POSITIVE_INFINITY) {
      const now = capture();
      // A launch may name another settings file than the one that the interrupted launch guarded.
      return Object.keys({ ...captured, ...now }).filter((name) => {
        const path = resolve(workspace, name);
        const isGuarded = files.includes(path) ? name in captured : hookFolders.includes(dirname(path));
        return (
          isGuarded &&
          now[name] !== captured[name] &&
          (statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0) <= until
        );
      });
    },
    restore(captured, paths) {
      for (const name of paths) {
        const [path, entry] = [resolve(workspace, name), captured[name]];
        if (entry === undefined) {
          rmSync(path, { force: true });
          continue;
        }
        mkdirSync(dirname(path), { recursive: true });
        writeFileSync(path, readFileSync(copyOf(entry)));
        chmodSync(path, Number.parseInt(entry, 8));
      }
    },
  };
}
