import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import QuickLRU from 'quick-lru';
import { GitError } from '../../engine/errors.ts';
import type { FormerlyIgnored } from '../../engine/log/events.ts';
import type { MergedTree, PassedOver, Snapshots, Undone, UndoReason, UndoRound } from '../../engine/task/ports.ts';
import type { Change, Overrides, Texts } from '../../engine/verify/changes.ts';
import { decodeName, onDisk } from '../store/file-names.ts';
import { snapshotsFolder } from '../store/runs.ts';
import { UserFiles } from '../store/user-files.ts';
import type { Entries } from './entries.ts';
import { blobIdsOf, byPath, entryBefore } from './entries.ts';
import { NO } from './git.ts';
import { mendHalfWritten } from './half-written.ts';
import { ALWAYS_IGNORED } from './ignore-rules.ts';
import { findFormerlyIgnored, findNewlyIgnored, Listings, listIgnored } from './ignored-files.ts';
import type { Location } from './locate.ts';
import { editTree, mergeChanges } from './merge-trees.ts';
import { saveExactPatch, treesOf } from './patches.ts';
import { Shadow } from './shadow.ts';
import { planReversal, undoChanges, withFilesOf } from './undo.ts';
import { type SnapshotRules, WorkspaceIndex } from './workspace-index.ts';

/** Of a patch that is for reading. `agy-runner diff` has no limit. */
const MAX_PATCH_BYTES = 4 * 2 ** 20;

/** By store and pair of trees. The head asks for what a lane has just asked for, so all workspaces share this. */
const recentDiffs = new QuickLRU<string, Promise<Change[]>>({ maxSize: 32 });

/** Each lane in the queue merges the candidates of all lanes before it. */
const recentMerges = new QuickLRU<string, Promise<MergedTree>>({ maxSize: 64 });

/** All that it takes to make snapshots of a workspace. */
export interface SnapshotSetup {
  workspace: string;
  stateFolder: string;
  /** The path of this workspace's index, in the run's folder. */
  index: string;
  location: Location | null;
  rules: SnapshotRules;
}

/** A snapshot is a tree id in the private git directory. */
export class GitSnapshots implements Snapshots {
  readonly shadow: Shadow;
  private readonly index: WorkspaceIndex;
  private readonly listings: Listings;
  private readonly textReader: TextReader;
  private readonly passedOver = new Set<string>();
  private mended: Promise<void> | undefined;
  private listener: (file: PassedOver) => void = () => {};

  constructor(private readonly setup: SnapshotSetup) {
    const { workspace, stateFolder, index, location, rules } = setup;
    this.shadow = new Shadow(snapshotsFolder(stateFolder), workspace, index, location);
    this.textReader = new TextReader(this.shadow);
    this.listings = new Listings(dirname(index));
    this.index = new WorkspaceIndex(this.shadow, location, rules, (file) => {
      if (!this.passedOver.has(file.path)) this.listener(file);
      this.passedOver.add(file.path);
    });
  }

  onPassedOver(listener: (file: PassedOver) => void): void {
    this.listener = listener;
  }

  async take(): Promise<string> {
    this.mended ??= mendHalfWritten(this.shadow, this.setup.stateFolder);
    await this.mended;
    return this.index.update();
  }

  async takeListing(): Promise<string> {
    const ignored = listIgnored(this.setup.workspace, await this.index.leftOut());
    return this.listings.save(ignored, this.index.permissions.save());
  }

  formerlyIgnored(listing: string, paths: string[]): FormerlyIgnored[] {
    return paths.length > 0 ? findFormerlyIgnored(this.setup.workspace, this.listings.ignored(listing), paths) : [];
  }

  async newlyIgnored(listing: string): Promise<string[]> {
    const ignored = listIgnored(this.setup.workspace, await this.index.leftOut());
    return findNewlyIgnored(this.listings.ignored(listing), ignored).filter(
      (path) => !this.index.worktrees.some((folder) => path.startsWith(folder)),
    );
  }

  worktrees(): string[] {
    return this.index.worktrees;
  }

  exists(path: string): boolean {
    return existsSync(onDisk(this.setup.workspace, path));
  }

  read(tree: string, path: string): Promise<string | null> {
    return readFromTree(this.shadow, tree, path);
  }

  search(tree: string, texts: string[]): Promise<Map<string, string[]>> {
    return searchTree(this.shadow, tree, texts);
  }

  async saveEarlier(changes: Change[], reason: string): Promise<string> {
    const userFiles = new UserFiles(this.setup.stateFolder, this.setup.workspace, reason);
    const earlier: Entries = new Map(
      changes.flatMap((change) => (change.before ? [[change.from ?? change.path, entryBefore(change)]] : [])),
    );
    await withFilesOf(this.shadow, this.setup.stateFolder, earlier, (folder) => {
      for (const path of earlier.keys()) userFiles.saveAs(path, join(folder, path));
    });
    if (userFiles.savedAt === null) throw new Error('there was no earlier content to save');
    return userFiles.savedAt;
  }

  leftOut(): Promise<string[]> {
    return this.index.leftOut();
  }

  links(): string[] {
    return this.index.permissions.links();
  }

  async changes(from: string, to: string): Promise<Change[]> {
    if (from === to) return [];
    const key = `${this.shadow.folder} ${from} ${to}`;
    const changes = recentDiffs.get(key) ?? this.shadow.changes(from, to);
    recentDiffs.set(key, changes);
    return changes;
  }

  texts(changes: Change[]): Texts {
    return this.textReader.textsOf(changes);
  }

  async *stream(blob: string): AsyncIterable<string> {
    const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
    for await (const chunk of this.shadow.stream(['cat-file', 'blob', blob]))
      yield decoder.decode(chunk, { stream: true });
  }

  async patch(from: string, to: string, changes: Change[]): Promise<string> {
    if (changes.length === 0) return '';
    const areAll = changes.length === (await this.changes(from, to)).length;
    const trees = areAll ? [from, to] : await treesOf(this.shadow, changes.flatMap(byPath));
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of this.shadow.stream(['diff-tree', '-r', '-M', '-p', ...trees])) {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes > MAX_PATCH_BYTES) break;
    }
    const patch = Buffer.concat(chunks).toString();
    if (bytes <= MAX_PATCH_BYTES) return patch;
    // At the end of a line, so that no half of a secret escapes the mask.
    return `${patch.slice(0, patch.lastIndexOf('\n') + 1)}The patch is cut here. "agy-runner diff" prints all of it.\n`;
  }

  savePatch(changes: Change[], file: string): Promise<string[]> {
    return saveExactPatch(this.shadow, changes, file);
  }

  async paths(tree: string): Promise<string[]> {
    return (await this.shadow.run(['ls-tree', '-r', '-z', '--name-only', tree])).records;
  }

  async emptyFolders(): Promise<string[]> {
    return (await this.index.emptyFolders()).flatMap((path) => this.foldersFrom(path.slice(0, -1)));
  }

  async undo(rounds: UndoRound[], reason: UndoReason): Promise<Undone> {
    const { shadow, listings } = this;
    const tree = await this.take();
    this.index.forgetTree();
    const place = { shadow, listings, stateFolder: this.setup.stateFolder };
    const { restored, ...undone } = await undoChanges(place, tree, rounds, reason);
    // A file that comes from a tree is in the next one too, even if a rule has come to ignore it.
    await this.index.add(restored);
    return undone;
  }

  async mergeTrees(base: string, ours: string, theirs: string): Promise<MergedTree> {
    if (base === ours || base === theirs) return { tree: base === ours ? theirs : ours, conflicts: [] };
    const key = `${this.shadow.folder} ${base} ${ours} ${theirs}`;
    const merged =
      recentMerges.get(key) ?? this.changes(base, theirs).then((changes) => mergeChanges(this.shadow, ours, changes));
    recentMerges.set(key, merged);
    return merged;
  }

  editTree(tree: string, overrides: Overrides): Promise<string> {
    return editTree(this.shadow, tree, overrides);
  }

  async checkOut(from: string, to: string): Promise<string> {
    const forwarded = await this.index.fastForward(from, to, await this.changes(from, to));
    if (forwarded !== null) return forwarded;
    await mendHalfWritten(this.shadow, this.setup.stateFolder);
    await this.undo([{ changes: await this.changes(to, from), listing: null }], 'integrate');
    return this.take();
  }

  async conflictsOf(rounds: UndoRound[]): Promise<string[]> {
    return (await planReversal(this.shadow, await this.take(), rounds)).conflicts;
  }

  private foldersFrom(folder: string): string[] {
    let names: string[] = [];
    try {
      const entries = readdirSync(onDisk(this.setup.workspace, folder), { withFileTypes: true, encoding: 'latin1' });
      names = entries.filter((entry) => entry.isDirectory()).map(({ name }) => decodeName(Buffer.from(name, 'latin1')));
    } catch {
      // Nothing in a folder that cannot be read counts.
    }
    const inner = names.filter((name) => name !== '.git' && !ALWAYS_IGNORED.includes(name));
    return [folder, ...inner.flatMap((name) => this.foldersFrom(`${folder}/${name}`))];
  }
}

// Reads and searches the files of a snapshot that a task has not changed.

const MAX_FILE_BYTES = 4 * 2 ** 20;

async function readFromTree(shadow: Shadow, tree: string, path: string): Promise<string | null> {
  if (path.startsWith('../') || path.includes('\n')) return null;
  const listed = await shadow.run(['cat-file', '--batch-check'], `${tree}:${path}\n`);
  const [, id, size] = /^(\w+) blob (\d+)$/m.exec(listed.text) ?? [];
  return id === undefined || Number(size) > MAX_FILE_BYTES ? null : (await shadow.blob(id)).toString();
}

/** For each of `texts` that is found: the files that hold it. */
async function searchTree(shadow: Shadow, tree: string, texts: string[]): Promise<Map<string, string[]>> {
  const patterns = [...new Set(texts)].filter((text) => !text.includes('\n'));
  const args = ['grep', '-I', '-z', '--only-matching', '--fixed-strings', '--full-name', '-f', '-', tree];
  const output = await shadow.run(args, `${patterns.join('\n')}\n`).catch((error: unknown) => {
    if (error instanceof GitError && error.exitCode === NO) return { text: '' };
    throw error;
  });
  const found = new Map<string, string[]>();
  for (const line of new Set(output.text.split('\n'))) {
    const [path, match] = line.slice(`${tree}:`.length).split('\0');
    if (path === undefined || match === undefined) continue;
    if (!found.get(match)?.push(path)) found.set(match, [path]);
  }
  return found;
}

/** A text is at most 4 MB, so this many are read together without asking how large they are. */
const MAX_UNMEASURED_FILES = 4;
const MAX_BATCH_IDS = 200;
const MAX_BATCH_BYTES = 8 * 2 ** 20;

/** Reads changed files in batches, since a git for each would be slow, and one for all could fill the memory. */
class TextReader {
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
