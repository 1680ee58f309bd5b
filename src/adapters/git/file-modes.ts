import type { Stats } from 'node:fs';
import { isWindows } from '../process/platform.ts';
import { readIfThere, replaceFile } from '../store/text-file.ts';

/** By path: the permission bits of a file, or of a folder with a final slash; or `link` for a symbolic link. */
export type FileModes = Record<string, number | 'link'>;

const USUAL_FILE = 0o644;
const USUAL_PROGRAM_OR_FOLDER = 0o755;

/** A tree says only whether a file may be run. This keeps the permissions that differ from the usual ones, in `file`. */
export class FileModeNotes {
  private readonly notes: Map<string, number | 'link'>;
  private text: string | null;
  private isSaved: boolean;

  constructor(private readonly file: string) {
    this.text = readIfThere(file);
    this.isSaved = this.text !== null;
    this.notes = new Map(Object.entries(JSON.parse(this.text ?? '{}') as FileModes));
  }

  /** No file has been noted yet, in this launch or an earlier one. */
  get isNew(): boolean {
    return this.text === null;
  }

  /** `stats` is undefined for a path that is gone. */
  note(path: string, stats: Stats | undefined): void {
    const value = stats && unusualPermissions(stats);
    if (value === this.notes.get(path)) return;
    if (value === undefined) this.notes.delete(path);
    else this.notes.set(path, value);
    this.isSaved = false;
  }

  isUnusual(path: string): boolean {
    return this.notes.has(path);
  }

  links(): string[] {
    return [...this.notes].filter(([, value]) => value === 'link').map(([path]) => path);
  }

  /** Returns the notes as JSON. */
  save(): string {
    if (this.isSaved && this.text !== null) return this.text;
    this.text = JSON.stringify(Object.fromEntries(this.notes));
    replaceFile(this.file, this.text, 0o600);
    this.isSaved = true;
    return this.text;
  }
}

function unusualPermissions(stats: Stats): number | 'link' | undefined {
  if (stats.isSymbolicLink()) return 'link';
  const bits = stats.mode & 0o777;
  const isUsual = bits === USUAL_PROGRAM_OR_FOLDER || (bits === USUAL_FILE && stats.isFile());
  return isUsual || isWindows ? undefined : bits;
}

/** The permissions that a file had when these notes were taken. */
export function permissionsOf(notes: FileModes, path: string, isExecutable: boolean): number {
  const noted = Object.hasOwn(notes, path) ? notes[path] : undefined;
  if (typeof noted === 'number') return noted;
  return isExecutable ? USUAL_PROGRAM_OR_FOLDER : USUAL_FILE;
}
