import { isDeepStrictEqual } from 'node:util';
import type { Change, Texts } from '../../engine/verify/changes.ts';
import { blobIdsOf } from './entries.ts';
import type { Shadow } from './shadow.ts';

/** A text is at most 4 MB, so this many are read together without asking how large they are. */
const MAX_UNMEASURED_FILES = 4;
const MAX_BATCH_IDS = 200;
const MAX_BATCH_BYTES = 8 * 2 ** 20;

/** Reads changed files in batches, since a git for each would be slow, and one for all could fill the memory. */
export class TextReader {
  private last: { ids: string[]; blobs: Promise<Map<string, Buffer>> } | null = null;

  constructor(private readonly shadow: Shadow) {}

  textsOf(changes: Change[]): Texts {
    let batches: Promise<Map<Change, string[]>> | undefined;
    return async (change) => {
      if (change.binary) return { before: change.before ? null : '', after: change.after ? null : '' };
      batches ??= this.inBatches(changes.filter(({ binary }) => !binary));
      const blobs = await this.read((await batches).get(change) ?? blobIdsOf(change));
      const text = (id: string | null): string => (id === null ? '' : (blobs.get(id)?.toString() ?? ''));
      return { before: text(change.before), after: text(change.after) };
    };
  }

  /** For each change, the ids of the batch that it is in. */
  private async inBatches(changes: Change[]): Promise<Map<Change, string[]>> {
    const sizes = changes.length > MAX_UNMEASURED_FILES ? await this.shadow.sizes(changes.flatMap(blobIdsOf)) : null;
    const batchOf = new Map<Change, string[]>();
    let batch: string[] = [];
    let bytes = 0;
    for (const change of changes) {
      if (bytes > MAX_BATCH_BYTES || batch.length >= MAX_BATCH_IDS) {
        batch = [];
        bytes = 0;
      }
      batch.push(...blobIdsOf(change));
      for (const id of blobIdsOf(change)) bytes += sizes?.get(id) ?? 0;
      batchOf.set(change, batch);
    }
    return batchOf;
  }

  private read(ids: string[]): Promise<Map<string, Buffer>> {
    if (!this.last || !isDeepStrictEqual(this.last.ids, ids)) this.last = { ids, blobs: this.shadow.blobs(ids) };
    return this.last.blobs;
  }
}
