import { hash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ensureParentDir } from '../store/folders.ts';
import { replaceFile } from '../store/text-file.ts';
import type { FileModes } from './file-modes.ts';
import type { IgnoredListing } from './ignored-files.ts';

/** Keeps what a tree cannot hold of a workspace. Each part is named by its content, so one that stays the same is kept once. */
export class Listings {
  constructor(private readonly runFolder: string) {}

  /** Returns the listing's id. `permissions` is JSON. */
  save(ignored: IgnoredListing, permissions: string): string {
    return `${this.savePart(JSON.stringify(ignored))}-${this.savePart(permissions)}`;
  }

  ignored(id: string): IgnoredListing {
    return this.readPart(id.split('-')[0]);
  }

  permissions(id: string): FileModes {
    return this.readPart(id.split('-')[1]);
  }

  private savePart(json: string): string {
    const name = hash('sha256', json).slice(0, 16);
    const file = ensureParentDir(this.runFolder, `listings/${name}`);
    if (!existsSync(file)) replaceFile(file, json, 0o600);
    return name;
  }

  private readPart<Part>(name = ''): Part {
    return JSON.parse(readFileSync(join(this.runFolder, 'listings', name), 'utf8'));
  }
}
