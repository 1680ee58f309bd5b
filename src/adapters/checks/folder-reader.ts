import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { readIfThere } from '../store/text-file.ts';
import type { Folder } from './toolchain.ts';

/** File clocks are coarse: a folder that changed more recently than this may change again and keep its time. */
const MIN_CACHED_AGE_MS = 2000;

type Listing = Pick<Folder, 'names' | 'subfolders' | 'hasManifest'>;

/** Opens a workspace's folders for the toolchains. Listings are cached, because detection runs twice for each task. */
export class FolderReader {
  private readonly cache = new Map<string, { changedAt: number; listing: Listing }>();

  constructor(
    private readonly workspace: string,
    private readonly isManifest: (name: string) => boolean,
  ) {}

  open(path: string, above: Folder[]): Folder {
    const absolute = join(this.workspace, path);
    const listing = this.list(absolute);
    const has = (name: string): boolean => listing.names.includes(name);
    const read = (name: string): string => {
      const mayExist = has(name) || name.includes('/');
      const text = mayExist ? readIfThere(join(absolute, name)) : null;
      return text?.replace(/^\ufeff/, '') ?? '';
    };
    return { ...listing, path, absolute, above, has, read };
  }

  /** A folder that cannot be read holds no project that the checks could run. */
  private list(absolute: string): Listing {
    try {
      const changedAt = statSync(absolute).ctimeMs;
      const cached = this.cache.get(absolute);
      if (cached?.changedAt === changedAt) return cached.listing;
      const entries = readdirSync(absolute, { withFileTypes: true });
      const names = entries.map(({ name }) => name).sort();
      const subfolders = entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
      const listing = { names, subfolders: subfolders.sort(), hasManifest: names.some(this.isManifest) };
      if (Date.now() - changedAt > MIN_CACHED_AGE_MS) this.cache.set(absolute, { changedAt, listing });
      return listing;
    } catch {
      return { names: [], subfolders: [], hasManifest: false };
    }
  }
}
