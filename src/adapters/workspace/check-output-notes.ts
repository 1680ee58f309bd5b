import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Change } from '../../engine/verify/changes.ts';
import { readIfThere, replaceFile } from '../store/text-file.ts';

/** The oldest are forgotten first. Some builds give their files new names each time. */
const MAX_NOTES = 50_000;
const MADE = 'made';
const DELETED = 'deleted';

/** What the checks have left in a project. It outlives runs, so that the next one does not take that for the user's edits. */
export class CheckOutputNotes {
  private readonly folder: string;

  constructor(stateFolder: string) {
    this.folder = join(stateFolder, 'left-by-checks');
  }

  add(made: string[], rewritten: Change[]): void {
    if (made.length + rewritten.length === 0) return;
    const notes = this.read();
    for (const path of made) notes.set(path, MADE);
    for (const { path, after } of rewritten) notes.set(path, after ?? DELETED);
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    // The state folder may be one that git sees.
    replaceFile(join(this.folder, '.gitignore'), '*\n');
    replaceFile(join(this.folder, 'files.json'), JSON.stringify([...notes].slice(-MAX_NOTES)), 0o600);
  }

  made(paths: string[]): string[] {
    const notes = this.read();
    return paths.filter((path) => notes.get(path) === MADE);
  }

  /** Those of `paths` that the checks made, or that are still as the checks rewrote them. */
  async among(paths: string[], contents: () => Promise<Map<string, { id: string }>>): Promise<string[]> {
    const notes = this.read();
    const noted = paths.filter((path) => notes.has(path));
    if (noted.every((path) => notes.get(path) === MADE)) return noted;
    const present = await contents();
    return noted.filter((path) => [MADE, present.get(path)?.id ?? DELETED].includes(notes.get(path) ?? ''));
  }

  private read(): Map<string, string> {
    return new Map(JSON.parse(readIfThere(join(this.folder, 'files.json')) ?? '[]'));
  }
}
