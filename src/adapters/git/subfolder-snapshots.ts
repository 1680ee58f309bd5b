import { posix, resolve } from 'node:path';
import type { FormerlyIgnored } from '../../engine/log/events.ts';
import type { MergedTree, PassedOver, Snapshots, Undone, UndoReason, UndoRound } from '../../engine/task/ports.ts';
import { isOutside } from '../../engine/text/paths.ts';
import type { Change, Overrides, Texts } from '../../engine/verify/changes.ts';
import { exactly } from './ignore-rules.ts';
import type { Shadow } from './shadow.ts';
import { GitSnapshots, type SnapshotSetup } from './snapshots.ts';

// A workspace may be a subfolder of its repository, and a task may change the rest too. So trees hold all of it, from
// their root, and the engine is given paths from the workspace, such as `../lib/a.js`.

export interface WorkspaceSnapshots extends Snapshots {
  /** Its own `workspace` is the root. */
  shadow: Shadow;
  /** The symbolic links in the last snapshot. */
  links(): string[];
  /** What the last snapshot lacks, in the outermost folders that hold nothing else. Folders end with a slash. */
  leftOut(): Promise<string[]>;
}

/** The folder that trees start at. `prefix` is the workspace's path from there. */
export const rootOf = (workspace: string, prefix: string): string => resolve(workspace, prefix.replace(/[^/]+/g, '..'));

export const pathFromRoot = (prefix: string, path: string): string => posix.normalize(prefix + path);

export function pathFromWorkspace(prefix: string, path: string): string {
  if (path.startsWith(prefix)) return path.slice(prefix.length);
  return posix.relative(`/${prefix}`, `/${path}`) + (path.endsWith('/') ? '/' : '');
}

/** `setup.rules.own` are from the root, and its patterns from the workspace. */
export function openSnapshots(setup: SnapshotSetup, prefix: string): WorkspaceSnapshots {
  if (prefix === '') return new GitSnapshots(setup);
  const { workspace, location, rules } = setup;
  const fromRoot = (pattern: string): string[] => patternFromRoot(prefix, pattern);
  const whole = new GitSnapshots({
    ...setup,
    workspace: rootOf(workspace, prefix),
    location: location?.prefix === prefix ? { ...location, prefix: '' } : null,
    rules: { ...rules, excluded: rules.excluded.flatMap(fromRoot), watched: rules.watched.flatMap(fromRoot) },
  });
  return new SubfolderSnapshots(whole, prefix);
}

/** A pattern with no slash in it matches in any folder, and stays as it is. */
function patternFromRoot(prefix: string, pattern: string): string[] {
  const [, negation, steps = '', rest = ''] = /^(!?)\/?((?:\\?\.\\?\.\/)*)(.*)$/s.exec(pattern) ?? [];
  if (!pattern.slice(0, -1).includes('/') || rest.startsWith('**/')) return [pattern];
  const folder = posix.normalize(prefix + steps.replaceAll('\\', '')).replace(/^\.\/$/, '');
  return isOutside(folder) ? [] : [`${negation}${exactly(folder)}${rest}`];
}

class SubfolderSnapshots implements WorkspaceSnapshots {
  readonly shadow: Shadow;

  constructor(
    private readonly whole: GitSnapshots,
    private readonly prefix: string,
  ) {
    this.shadow = whole.shadow;
  }

  private readonly inTree = (path: string): string => pathFromRoot(this.prefix, path);
  private readonly shown = (path: string): string => pathFromWorkspace(this.prefix, path);
  private readonly inside = (paths: string[]): string[] => paths.map(this.shown).filter((path) => !isOutside(path));
  private readonly changesInTree = (changes: Change[]): Change[] =>
    changes.map((change) => renamed(change, this.inTree));

  private readonly roundInTree = ({ changes, listing, moved }: UndoRound): UndoRound => ({
    changes: this.changesInTree(changes),
    listing,
    moved: moved?.map((move) => renamed(move, this.inTree)),
  });

  take = (): Promise<string> => this.whole.take();
  takeListing = (): Promise<string> => this.whole.takeListing();
  texts = (changes: Change[]): Texts => this.whole.texts(changes);
  stream = (blob: string): AsyncIterable<string> => this.whole.stream(blob);
  checkOut = (from: string, to: string): Promise<string> => this.whole.checkOut(from, to);
  exists = (path: string): boolean => this.whole.exists(this.inTree(path));
  read = (tree: string, path: string): Promise<string | null> => this.whole.read(tree, this.inTree(path));
  worktrees = (): string[] => this.whole.worktrees().map(this.shown);
  links = (): string[] => this.whole.links().map(this.shown);
  leftOut = async (): Promise<string[]> => (await this.whole.leftOut()).map(this.shown);
  paths = async (tree: string): Promise<string[]> => this.inside(await this.whole.paths(tree));
  emptyFolders = async (): Promise<string[]> => this.inside(await this.whole.emptyFolders());

  onPassedOver(listener: (file: PassedOver) => void): void {
    this.whole.onPassedOver((file) => listener(renamed(file, this.shown)));
  }

  formerlyIgnored(listing: string, paths: string[]): FormerlyIgnored[] {
    return this.whole.formerlyIgnored(listing, paths.map(this.inTree)).map((file) => renamed(file, this.shown));
  }

  async newlyIgnored(listing: string): Promise<string[]> {
    return (await this.whole.newlyIgnored(listing)).map(this.shown);
  }

  async search(tree: string, texts: string[]): Promise<Map<string, string[]>> {
    return new Map([...(await this.whole.search(tree, texts))].map(([text, paths]) => [text, paths.map(this.shown)]));
  }

  saveEarlier(changes: Change[], reason: string): Promise<string> {
    return this.whole.saveEarlier(this.changesInTree(changes), reason);
  }

  async changes(from: string, to: string): Promise<Change[]> {
    return (await this.whole.changes(from, to)).map((change) => renamed(change, this.shown));
  }

  patch(from: string, to: string, changes: Change[]): Promise<string> {
    return this.whole.patch(from, to, this.changesInTree(changes));
  }

  async savePatch(changes: Change[], file: string): Promise<string[]> {
    return (await this.whole.savePatch(this.changesInTree(changes), file)).map(this.shown);
  }

  async undo(rounds: UndoRound[], reason: UndoReason): Promise<Undone> {
    const { conflicts, savedAt } = await this.whole.undo(rounds.map(this.roundInTree), reason);
    return { conflicts: conflicts.map(this.shown), savedAt };
  }

  async conflictsOf(rounds: UndoRound[]): Promise<string[]> {
    return (await this.whole.conflictsOf(rounds.map(this.roundInTree))).map(this.shown);
  }

  async mergeTrees(base: string, ours: string, theirs: string): Promise<MergedTree> {
    const { tree, conflicts } = await this.whole.mergeTrees(base, ours, theirs);
    return { tree, conflicts: conflicts.map(this.shown) };
  }

  editTree(tree: string, overrides: Overrides): Promise<string> {
    const entries = Object.entries(overrides).map(([path, content]) => [this.inTree(path), content]);
    return this.whole.editTree(tree, Object.fromEntries(entries));
  }
}

export function renamed<File extends { path: string; from?: string }>(
  file: File,
  nameOf: (path: string) => string,
): File {
  return { ...file, path: nameOf(file.path), ...(file.from === undefined ? {} : { from: nameOf(file.from) }) };
}
