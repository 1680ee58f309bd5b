import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { RunFiles } from '../../engine/ports.ts';
import { readIfThere, replaceFile } from './text-file.ts';

export const lastBreathName = (launch: string): string => `last-breath-${launch}.json`;

/** Never makes the run's folder itself: if that is gone, the run must notice. */
export function placeFor(folder: string, name: string): string {
  const path = join(folder, name);
  if (existsSync(folder)) mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  return path;
}

/** `previousLaunch` is the launch whose watchdog may have left a note. */
export function runFiles(folder: string, mask: (text: string) => string, previousLaunch?: string): RunFiles {
  return {
    locate: (name) => join(folder, name),
    read: (name) => readIfThere(join(folder, name)),
    write: (name, text) => writeFileSync(placeFor(folder, name), mask(text), { mode: 0o600 }),
    keep: (name, text) => replaceFile(placeFor(folder, name), text, 0o600),
    scrub(inner) {
      for (const name of readdirSync(join(folder, inner), { recursive: true, encoding: 'utf8' })) {
        if (!/\.(log|md)$|changes\.patch$/.test(name)) continue;
        const text = readFileSync(join(folder, inner, name), 'utf8');
        const masked = mask(text);
        if (masked !== text) writeFileSync(join(folder, inner, name), masked);
      }
    },
    lastBreath() {
      const note = previousLaunch ? readIfThere(join(folder, lastBreathName(previousLaunch))) : null;
      return note ? JSON.parse(note) : null;
    },
  };
}

/** For screens: a file's text, and a stamp that changes when the file does. */
export const fileAccess = (folder: string): { read(name: string): string | null; stamp(name: string): string } => ({
  read: (name) => readIfThere(join(folder, name)),
  stamp(name) {
    const stats = statSync(join(folder, name), { throwIfNoEntry: false });
    return `${stats?.size} ${stats?.mtimeMs}`;
  },
});
