import { existsSync, lstatSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Snapshots } from '../../engine/task/ports.ts';
import { type Change, pathsOf, type Texts } from '../../engine/verify/changes.ts';
import { isAmong } from '../../engine/verify/globs.ts';
import { replaceFile } from '../store/text-file.ts';
import { ALWAYS_IGNORED, exactly, outputFolders, outsideRules } from './ignore-rules.ts';
import type { Location } from './locate.ts';
import { askGit, chunked, joinNul, splitNul } from './plumbing.ts';
import type { Shadow } from './shadow.ts';
import { undoChanges } from './undo.ts';

export interface SnapshotRules {
  /** The user's patterns, in `.gitignore` syntax. */
  excluded: string[];
  /** Patterns for protected files, which are taken in even where git ignores them. */
  watched: string[];
  /** The runner's own paths in the workspace: the checklist, and folders with a final slash. */
  own: string[];
}

/** A snapshot is a tree id in the private git directory. */
export class GitSnapshots implements Snapshots {
  private ready: Promise<void> | undefined;
  private lastTree: string | null = null;
  private readonly outputs = new Set<string>();
  private readonly diffs = new Map<string, Promise<Change[]>>();
  private readonly batches = new Map<string, Promise<Map<string, Buffer>>>();
  private readonly rulesFile: string;

  constructor(
    readonly shadow: Shadow,
    private readonly location: Location | null,
    private readonly rules: SnapshotRules,
  ) {
    this.rulesFile = `${shadow.index}.exclude`;
  }

  async take(): Promise<string> {
    this.ready ??= this.prepare();
    await this.ready;
    const [touched, untracked] = await Promise.all([
      this.shadow.run(['diff-files', '-z', '--name-only']),
      this.untracked(),
    ]);
    if (touched.length > 0 || untracked.length > 0) {
      this.lastTree = null;
      await this.add(Buffer.concat([touched, untracked]));
    }
    this.lastTree ??= (await this.shadow.run(['write-tree'])).toString().trim();
    return this.lastTree;
  }

  changes(from: string, to: string): Promise<Change[]> {
    return from === to
      ? Promise.resolve([])
      : remembered(this.diffs, `${from}${to}`, 16, () => this.shadow.changes(from, to));
  }

  texts(changes: Change[]): Texts {
    const batchOf = new Map<Change, string[]>();
    for (const batch of chunked(changes, 40)) {
      const ids = batch.flatMap(({ binary, before, after }) => (binary ? [] : [before ?? [], after ?? []].flat()));
      for (const change of batch) batchOf.set(change, ids);
    }
    return async (change) => {
      if (change.binary) return { before: change.before ? null : '', after: change.after ? null : '' };
      const ids = batchOf.get(change) ?? [];
      const blobs = await remembered(this.batches, ids.join(), 2, () => this.shadow.blobs(ids));
      const text = (id: string | null): string => (id === null ? '' : (blobs.get(id)?.toString() ?? ''));
      return { before: text(change.before), after: text(change.after) };
    };
  }

  stream(blob: string): AsyncIterable<string> {
    return this.shadow.stream(blob);
  }

  async patch(from: string, to: string, changes: Change[]): Promise<string> {
    return (await this.diff(from, to, changes, '-p')).toString();
  }

  async savePatch(from: string, to: string, changes: Change[], file: string): Promise<void> {
    replaceFile(file, await this.diff(from, to, changes, '--binary'), 0o600);
  }

  async paths(tree: string): Promise<string[]> {
    return splitNul(await this.shadow.run(['ls-tree', '-r', '-z', '--name-only', tree]));
  }

  /** Git keeps no folders, so after a snapshot those that it still calls untracked are the empty ones. */
  async emptyFolders(): Promise<string[]> {
    const within = (folder: string): string[] => [
      folder,
      ...readdirSync(join(this.shadow.workspace, folder), { withFileTypes: true })
        .filter((entry) => entry.isDirectory() && entry.name !== '.git' && !ALWAYS_IGNORED.includes(entry.name))
        .flatMap(({ name }) => within(`${folder}/${name}`)),
    ];
    const listed = splitNul(await this.shadow.run([...this.listing(), '--directory']));
    return listed.filter((path) => path.endsWith('/')).flatMap((path) => within(path.slice(0, -1)));
  }

  touchedAt(path: string): number {
    try {
      return lstatSync(join(this.shadow.workspace, path)).ctimeMs;
    } catch {
      return 0;
    }
  }

  undo(changes: Change[]): Promise<string[]> {
    return undoChanges(this.shadow, changes);
  }

  private async diff(from: string, to: string, changes: Change[], format: string): Promise<Buffer> {
    const parts = [];
    for (const some of chunked(changes, 100))
      parts.push(await this.shadow.run(['diff-tree', '-r', '-M', format, from, to, '--', ...pathsOf(some)]));
    return Buffer.concat(parts);
  }

  private async prepare(): Promise<void> {
    const { shadow, location } = this;
    const [rules] = await Promise.all([outsideRules(shadow.workspace, location), shadow.create(location)]);
    writeFileSync(this.rulesFile, rules, { mode: 0o600 });
    // Only the holder of the workspace's lock uses this index, so a lock on it is a dead runner's.
    rmSync(`${shadow.index}.lock`, { force: true });
    if (!location || existsSync(shadow.index)) return;
    // Files that the user tracks count even if a rule ignores them.
    await this.add(joinNul(await this.filesOf('', ['--cached', '--recurse-submodules'])));
  }

  private listing(): string[] {
    const { excluded, watched, own } = this.rules;
    const patterns = [
      ...excluded,
      ...watched.map((pattern) => `!${pattern}`),
      ...ALWAYS_IGNORED,
      ...[...own, ...this.outputs].map(exactly),
    ];
    return [
      'ls-files',
      '-z',
      '--others',
      '--exclude-per-directory=.gitignore',
      `--exclude-from=${this.rulesFile}`,
      ...patterns.map((pattern) => `--exclude=${pattern}`),
    ];
  }

  /** The raw listing is passed on as it is, so that a name that is not UTF-8 survives. */
  private async untracked(): Promise<Buffer> {
    const listed = await this.shadow.run(this.listing());
    const paths = splitNul(listed);
    const outputs = outputFolders(this.shadow.workspace, paths).filter((folder) => !this.outputs.has(folder));
    for (const folder of outputs) this.outputs.add(folder);
    // A nested repository is listed as a folder. Once one of its files is in the index, it is a folder like any other.
    const firsts = [];
    for (const nested of paths.filter((path) => path.endsWith('/'))) {
      const files = await this.filesOf(nested, ['--cached', '--others', '--exclude-standard']);
      firsts.push(...files.filter((path) => existsSync(join(this.shadow.workspace, path))).slice(0, 1));
    }
    if (firsts.length > 0) await this.add(joinNul(firsts));
    if (firsts.length > 0 || outputs.length > 0) return this.untracked();
    return Buffer.from(joinNul(splitNul(listed.toString('latin1')).filter((path) => !path.endsWith('/'))), 'latin1');
  }

  /** Files of the repository at `folder`, without submodules that are not checked out and the runner's own. */
  private async filesOf(folder: string, which: string[]): Promise<string[]> {
    const { workspace } = this.shadow;
    const listed = (await askGit(['ls-files', '-z', '--stage', ...which], { cwd: join(workspace, folder) })) ?? '';
    const own = new Set(this.rules.own);
    return splitNul(listed)
      .filter((entry) => !entry.startsWith('160000 ') && !entry.endsWith('/'))
      .map((entry) => folder + entry.replace(/^\d{6} \w+ \d\t/, ''))
      .filter((path) => !isAmong(path, own));
  }

  private async add(paths: string | Buffer): Promise<void> {
    this.lastTree = null;
    await this.shadow.run(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], paths);
  }
}

function remembered<T>(cache: Map<string, T>, key: string, most: number, make: () => T): T {
  const value = cache.get(key) ?? make();
  cache.set(key, value);
  if (cache.size > most) cache.delete(cache.keys().next().value ?? '');
  return value;
}
