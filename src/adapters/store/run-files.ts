import { hash } from 'node:crypto';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RunFiles } from '../../engine/log/ports.ts';
import { ensureParentDir } from './folders.ts';
import { JournalReader } from './journal.ts';
import { bytesIfThere, readIfThere, replaceFile } from './text-file.ts';

export const crashNoteName = (launchId: string): string => `last-breath-${launchId}.json`;

/** `seal` puts the name of each secret in place of its value, and `unseal` puts the value back. */
type Sealer = Record<'mask' | 'seal' | 'unseal', (text: string) => string>;

export function runFiles(folder: string, { mask, seal, unseal }: Sealer): RunFiles {
  return {
    locate: (name) => join(folder, name),
    read: (name) => readIfThere(join(folder, name)),
    writeMasked: (name, text) => writeFileSync(ensureParentDir(folder, name), mask(text), { mode: 0o600 }),
    writeDurable: (name, text) => replaceFile(ensureParentDir(folder, name), text, 0o600),
    writeSealed(name, value) {
      const json = JSON.stringify(value, onStrings(seal));
      replaceFile(ensureParentDir(folder, name), json, 0o600);
      return hash('sha256', json);
    },
    readSealed(name, digest) {
      const json = readFileSync(join(folder, name), 'utf8');
      if (digest !== undefined && hash('sha256', json) !== digest) throw new Error(`${name} was edited`);
      return JSON.parse(json, onStrings(unseal));
    },
    maskAgain(inner) {
      for (const name of readdirSync(join(folder, inner), { recursive: true, encoding: 'utf8' })) {
        if (!/\.(log|md)$|changes\.patch$/.test(name)) continue;
        const text = readFileSync(join(folder, inner, name), 'utf8');
        const masked = mask(text);
        if (masked !== text) writeFileSync(join(folder, inner, name), masked);
      }
    },
    crashNote(launch) {
      const note = launch ? readIfThere(join(folder, crashNoteName(launch))) : null;
      return note ? JSON.parse(note) : null;
    },
  };
}

const onStrings =
  (change: (text: string) => string) =>
  (_key: string, value: unknown): unknown =>
    typeof value === 'string' ? change(value) : value;

export interface RunFolderView {
  folder: string;
  read(name: string): string | null;
  readBytes(name: string): Buffer | null;
  /** Changes when that file does. */
  stamp(name: string): string;
  openLog(): JournalReader;
}

/** Read-only access to a run's folder, for screens and reports. */
export const viewRunFolder = (folder: string): RunFolderView => ({
  folder,
  read: (name) => readIfThere(join(folder, name)),
  readBytes: (name) => bytesIfThere(join(folder, name)),
  stamp(name) {
    const stats = statSync(join(folder, name), { throwIfNoEntry: false });
    return `${stats?.size} ${stats?.mtimeMs}`;
  },
  openLog: () => new JournalReader(folder),
});
