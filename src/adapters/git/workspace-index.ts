import { accessSync, constants, existsSync, rmSync, type Stats, writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { codeOf, GitError } from '../../engine/errors.ts';
import type { PassedOver } from '../../engine/task/ports.ts';
import { type Change, pathsOf } from '../../engine/verify/changes.ts';
import { isAmong } from '../../engine/verify/globs.ts';
import { isPrivate } from '../../engine/verify/protected.ts';
import { parentsOf, statsOf } from '../store/file-entries.ts';
import { onDisk } from '../store/file-names.ts';
import { joinNul, limitedTo, SUBMODULE_MODE } from './entries.ts';
import { FileModeNotes } from './file-modes.ts';
import { git } from './git.ts';
import { writeFilesInPlace } from './half-written.ts';
import { ALWAYS_IGNORED, environmentFolders, exactly, outputFolders, outsideRules } from './ignore-rules.ts';
import type { Location } from './locate.ts';
import { isWorktreeOf } from './locate.ts';
import type { Shadow } from './shadow.ts';

export interface SnapshotRules {
  /** The user's patterns, in `.gitignore` syntax. */
  excluded: string[];
  /** Patterns for protected files, which are taken in even where git ignores them. */
  watched: string[];
  /** The runner's own paths in the workspace: the checklist, and folders with a final slash. */
  own: string[];
}

/** Another workspace of the repository may have a state folder of its own. */
const NEVER_TAKEN = [...ALWAYS_IGNORED, '.antigravity'];

/** Keeps the private index in step with the workspace. */
export class WorkspaceIndex {
  readonly permissions: FileModeNotes;
  /** Other worktrees of the repository that lie in this one, such as an agent opens. They are no work. */
  worktrees: string[] = [];
  private ready: Promise<void> | undefined;
  private lastTree: string | null = null;
  private lastLeftOut: string[] | null = null;
  private readonly outputs = new Set<string>();
  private readonly rulesFile: string;

  constructor(
    private readonly shadow: Shadow,
    private readonly location: Location | null,
    private readonly rules: SnapshotRules,
    private readonly onPassedOver: (file: PassedOver) => void,
  ) {
    this.rulesFile = `${shadow.index}.exclude`;
    this.permissions = new FileModeNotes(`${shadow.index}.permissions`);
  }

  /** Returns the id of the tree that holds the workspace's present content. */
  async update(): Promise<string> {
    this.ready ??= this.prepare();
    await this.ready;
    const [touched, untracked] = await Promise.all([this.touched(), this.untracked()]);
    const gone = await this.add([...touched, ...untracked]);
    // The walk passed over a folder that has taken a file's place, because the index still had the file.
    if (gone.some((path) => existsSync(onDisk(this.shadow.workspace, path)))) await this.add(await this.untracked());
    this.lastTree ??= await despiteWriters(() => this.shadow.writeTree());
    return this.lastTree;
  }

  /** Null if git refuses or fails. `changes` are those between the two trees. */
  async fastForward(from: string, to: string, changes: Change[]): Promise<string | null> {
    const statsAt = (path: string): Stats | undefined => statsOf(join(this.shadow.workspace, path));
    // Git would write over an ignored file, and lose unusual permissions. New rules change which files count.
    const isPlain = ({ path, kind }: Change): boolean =>
      kind !== 'renamed' &&
      !isPrivate(path) &&
      posix.basename(path) !== '.gitignore' &&
      parentsOf(path).every((parent) => statsAt(parent)?.isDirectory() ?? true) &&
      (kind === 'added' ? statsAt(path) === undefined : !this.permissions.isUnusual(path));
    const treeBefore = this.lastTree ?? (await this.update());
    if (changes.length === 0) return treeBefore;
    if (!changes.every(isPlain)) return null;
    this.forgetTree();
    try {
      await writeFilesInPlace(this.shadow, from, to);
    } catch (error) {
      if (error instanceof GitError) return null;
      throw error;
    }
    for (const path of pathsOf(changes)) this.permissions.note(path, statsAt(path));
    this.lastTree = treeBefore === from ? to : await this.shadow.writeTree();
    return this.lastTree;
  }

  /** For when the runner itself writes in the workspace. */
  forgetTree(): void {
    this.lastTree = null;
    this.lastLeftOut = null;
  }

  /** What the last tree lacks, in the outermost folders that hold nothing else. Folders end with a slash. */
  async leftOut(): Promise<string[]> {
    return this.lastLeftOut ?? this.listLeftOut();
  }

  /** After an update, these are the folders that hold no file and are not ignored. */
  async emptyFolders(): Promise<string[]> {
    const listed = (await this.shadow.run([...this.listingCommand(), '--directory'])).records;
    return listed.filter((path) => path.endsWith('/'));
  }

  private async touched(): Promise<string[]> {
    return (await despiteWriters(() => this.shadow.run(['diff-files', '-z', '--name-only']))).records;
  }

  private async listLeftOut(): Promise<string[]> {
    const own = new Set(this.rules.own);
    const listed = (await this.shadow.run(['ls-files', '-z', '--others', '--directory'])).records;
    return listed.filter((path) => !isAmong(path, own) && !NEVER_TAKEN.includes(posix.basename(path)));
  }

  private async prepare(): Promise<void> {
    const { shadow, location } = this;
    const [rules] = await Promise.all([outsideRules(shadow.workspace, location), shadow.create()]);
    writeFileSync(this.rulesFile, rules, { mode: 0o600 });
    // Only the holder of the workspace's lock uses this index, so a lock on it is a dead runner's.
    rmSync(`${shadow.index}.lock`, { force: true });
    if (existsSync(shadow.index)) {
      // Modes are noted as files are added, so without the notes all are added again.
      if (this.permissions.isNew) await this.add((await shadow.run(['ls-files', '-z'])).records);
    } else if (location) {
      // Files that the user tracks count even if a rule ignores them.
      await this.add(await this.filesOf('', ['--cached', '--recurse-submodules']));
    }
  }

  private listingCommand(): string[] {
    const { excluded, watched, own } = this.rules;
    const patterns = [
      ...excluded,
      ...watched.map((pattern) => `!${pattern}`),
      ...NEVER_TAKEN,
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

  private async untracked(seeded = new Set<string>()): Promise<string[]> {
    const { workspace } = this.shadow;
    // One walk of the workspace serves both this and `leftOut`. The rules are applied only to what it has found.
    const leftOut = await this.listLeftOut();
    this.lastLeftOut = leftOut;
    this.worktrees = [];
    if (leftOut.length === 0) return [];
    const roots = leftOut.map((path) => path.replace(/\/$/, ''));
    const paths = (await this.shadow.run([...this.listingCommand(), ...limitedTo(roots)])).records;
    if (paths.length > 0) this.lastLeftOut = null;
    const outputs = [...outputFolders(workspace, paths), ...environmentFolders(workspace, paths)].filter(
      (folder) => !this.outputs.has(folder),
    );
    for (const folder of outputs) this.outputs.add(folder);
    // A nested repository is listed as a folder. Once one of its files is in the index, it is a folder like any other.
    const seeds: string[] = [];
    for (const nested of paths.filter((path) => path.endsWith('/'))) {
      if (this.location && isWorktreeOf(this.location, join(workspace, nested))) {
        this.worktrees.push(nested);
        continue;
      }
      const files = await this.filesOf(nested, ['--cached', '--others', '--exclude-standard']);
      const seed = files.find((path) => !seeded.has(path) && existsSync(onDisk(workspace, path)));
      if (seed !== undefined) seeds.push(seed);
    }
    await this.add(seeds);
    if (seeds.length > 0 || outputs.length > 0) return this.untracked(new Set([...seeded, ...seeds]));
    return paths.filter((path) => !path.endsWith('/'));
  }

  /** Files of the repository at `folder`, without submodules that are not checked out and the runner's own. */
  private async filesOf(folder: string, which: string[]): Promise<string[]> {
    const cwd = join(this.shadow.workspace, folder);
    const listed = await git(cwd, ['ls-files', '-z', '--stage', ...which]).catch((error: unknown) => {
      if (!(error instanceof GitError)) throw error;
      this.onPassedOver({ path: folder || '.git', reason: `git cannot list its files (${error.printed})` });
      return { records: [] };
    });
    const own = new Set(this.rules.own);
    return listed.records
      .filter((entry) => !entry.startsWith(`${SUBMODULE_MODE} `) && !entry.endsWith('/'))
      .map((entry) => folder + entry.replace(/^\d{6} \w+ \d\t/, ''))
      .filter((path) => !isAmong(path, own));
  }

  /** Takes these in, whatever the rules say. Returns the paths that are no files now. */
  async add(paths: string[]): Promise<string[]> {
    if (paths.length === 0) return [];
    this.lastTree = null;
    const { gone, passedOver } = await addFiles(this.shadow, paths, this.permissions);
    for (const file of passedOver) this.onPassedOver(file);
    return gone;
  }
}

// Brings files into the snapshot index. One that git cannot take is passed over, and never stops the snapshot.

/** What git says when one file is the trouble, rather than the disk or the index. */
const ABOUT_ONE_FILE = /Unable to process path|unstable object source|short read|Invalid path/i;
const ABOUT_THE_DISK = /No space left|quota exceeded|Read-only file system|insufficient permission/i;

const MAX_TRIES = 10;

const isAboutOneFile = (error: unknown): boolean =>
  error instanceof GitError && ABOUT_ONE_FILE.test(error.printed) && !ABOUT_THE_DISK.test(error.printed);

/** For a command that reads recently changed files only to compare them, and fails if one is being written. */
async function despiteWriters<T>(command: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await command();
    } catch (error) {
      if (!isAboutOneFile(error) || tries === MAX_TRIES) throw error;
    }
  }
}

/** Makes the index agree with the disk on `paths`. A file that is passed over keeps the entry that it had. */
async function addFiles(
  shadow: Shadow,
  paths: string[],
  permissions: FileModeNotes,
): Promise<{ gone: string[]; passedOver: PassedOver[] }> {
  const { files, gone, passedOver } = sortOut(shadow.workspace, paths, permissions);
  permissions.save();
  const removeGone = (): Promise<unknown> =>
    shadow.run(['update-index', '--force-remove', '-z', '--stdin'], joinNul(gone));
  if (gone.length > 0) await despiteWriters(removeGone);
  return { gone, passedOver: [...passedOver, ...(await addEach(shadow, files))] };
}

function sortOut(workspace: string, paths: string[], permissions: FileModeNotes) {
  const files: string[] = [];
  const gone: string[] = [];
  const passedOver: PassedOver[] = [];
  const folders = new Map<string, boolean>();
  const isFolder = (path: string): boolean => {
    if (!folders.has(path)) {
      const stats = statsOf(join(workspace, path));
      folders.set(path, Boolean(stats?.isDirectory()));
      permissions.note(`${path}/`, stats?.isDirectory() ? stats : undefined);
    }
    return Boolean(folders.get(path));
  };
  for (const path of paths) {
    let stats: Stats | undefined;
    try {
      // Beyond a link, the same name is another file.
      stats = parentsOf(path).every(isFolder) ? statsOf(join(workspace, path)) : undefined;
      if (stats?.isFile()) accessSync(onDisk(workspace, path), constants.R_OK);
    } catch (error) {
      if (codeOf(error) === 'ENOENT') gone.push(path);
      else passedOver.push({ path, reason: 'it cannot be read' });
      continue;
    }
    const hasContent = stats?.isFile() || stats?.isSymbolicLink();
    permissions.note(path, hasContent ? stats : undefined);
    (hasContent ? files : gone).push(path);
    if (stats && !hasContent && !stats.isDirectory())
      passedOver.push({ path, reason: 'it is a pipe, socket or device' });
  }
  return { files, gone, passedOver };
}

/** Git takes all or none, so the files that it refuses are found by halving. */
async function addEach(shadow: Shadow, files: string[], triesLeft = MAX_TRIES): Promise<PassedOver[]> {
  if (files.length === 0) return [];
  try {
    await shadow.run(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], joinNul(files));
    return [];
  } catch (error) {
    if (!isAboutOneFile(error)) throw error;
  }
  if (files.length === 1) {
    if (triesLeft > 1) return addEach(shadow, files, triesLeft - 1);
    return files.map((path) => ({ path, reason: 'it changed while it was being read' }));
  }
  const half = Math.ceil(files.length / 2);
  return [...(await addEach(shadow, files.slice(0, half))), ...(await addEach(shadow, files.slice(half)))];
}
