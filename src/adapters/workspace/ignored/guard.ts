import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Culprit, IgnoredFiles, LostFiles, NotCopied, RestoredFiles } from '../../../engine/task/ports.ts';
import { sum } from '../../../engine/text/format.ts';
import { relativePath } from '../../../engine/text/paths.ts';
import { statsIfReadable } from '../../git/ignored-files.ts';
import { statsOf } from '../../store/file-entries.ts';
import { readIfThere, replaceFile } from '../../store/text-file.ts';
import type { Replacement } from '../../store/user-files.ts';
import { UserFiles } from '../../store/user-files.ts';
import { hasSameContent } from '../folder-contents.ts';
import type { Kept } from './copies.ts';
import { IgnoredCopies } from './copies.ts';
import type { FileState, Listed } from './list.ts';
import { listUsersIgnored, stateOf } from './list.ts';

export interface GuardSetup {
  workspace: string;
  /** The folder that saved copies are named from. */
  root: string;
  stateFolder: string;
  runFolder: string;
  maxBytes: number;
  /** The runner's own files and folders. */
  skipped: string[];
}

interface Note extends FileState {
  /** `none`: it could not be. Null: its present content has not been yet. */
  kept: Kept | 'none' | null;
  /** It was there, or was written, while neither a session nor a check ran. */
  isUsers: boolean;
  /** Once the checks have written it, that holds until the user does. */
  writer: 'user' | Culprit;
  /** The user has been told that it is not copied. */
  wasNamed?: boolean;
}

interface Notes {
  files: Map<string, Note>;
  /** Of saved content that the run itself had written. It counts against the limit, or a busy database could fill the disk. */
  bytesSavedAgain: number;
  wasLimitNamed: boolean;
}

/** A file whose earlier content was saved as `copy`. `left` is its fingerprint afterwards. */
interface Saved {
  path: string;
  copy: string;
  left: string | null;
}

const NOTES_FILE = 'ignored.json';

/** Keeps the files that git ignores in the user's checkout, and saves those that a session or a check destroys. */
export class IgnoredFilesGuard implements IgnoredFiles {
  private readonly copies: IgnoredCopies;
  private loaded: Notes | undefined;

  /** `leftOut` gives what the last snapshot lacks. */
  constructor(
    private readonly setup: GuardSetup,
    private readonly leftOut: () => Promise<string[]>,
  ) {
    this.copies = new IgnoredCopies(setup.workspace, setup.runFolder);
  }

  async keep(signal?: AbortSignal): Promise<NotCopied> {
    const { notes } = this;
    const { files, firstUnlisted } = await this.list();
    const changed = this.differing(files);
    for (const path of changed) this.note(path, files.get(path), 'user');
    const unlisted = notes.wasLimitNamed ? null : firstUnlisted;
    notes.wasLimitNamed ||= unlisted !== null;
    const notCopied: NotCopied = { linked: [], unkept: unlisted === null ? [] : [`${unlisted}/`] };
    const due = [...notes.files].filter(([, { kept }]) => kept === null);
    if (changed.length + due.length === 0 && unlisted === null) return notCopied;

    const held = sum([...notes.files.values()].map(({ kept, size }) => (kept === 'copied' ? size : 0)));
    let room = Math.min(this.setup.maxBytes - held, this.copies.room());
    due.sort(([, one], [, other]) => Number(other.isUsers) - Number(one.isUsers) || one.size - other.size);
    for (const [path, note] of due) {
      signal?.throwIfAborted();
      const fits = note.size <= room - (note.writer === 'user' ? 0 : notes.bytesSavedAgain);
      note.kept = (await this.copies.keep(path, fits)) ?? 'none';
      if (fits) room -= note.size;
      if (note.kept === 'copied' || !note.isUsers || note.wasNamed) continue;
      note.wasNamed = true;
      notCopied[note.kept === 'linked' ? 'linked' : 'unkept'].push(path);
    }
    this.store();
    return notCopied;
  }

  async changed(): Promise<string[]> {
    return this.hasNotes ? this.differing((await this.list()).files) : [];
  }

  async saveLost(by: Culprit, report: (lost: LostFiles) => void, only?: string[]): Promise<void> {
    if (!this.hasNotes) return;
    const { notes, copies, setup } = this;
    const { files } = await this.list();
    const among = only && new Set(only);
    const changed = this.differing(files).filter((path) => among?.has(path) ?? true);
    if (changed.length === 0) return;

    const saver = new UserFiles(setup.stateFolder, setup.root, 'ignored');
    const lost = { deleted: [] as string[], rewritten: [] as string[], unsaved: [] as string[] };
    const saved: Saved[] = [];
    for (const path of changed) {
      const note = notes.files.get(path);
      const now = this.stateNow(path);
      if (!note?.kept || now?.fingerprint === note.fingerprint || !isLoss(note, now, by)) continue;
      const hasCopy = statsOf(copies.fileOf(path)) !== undefined && !copies.isSameFile(path);
      if (hasCopy && copies.isIntact(path)) continue;
      if (hasCopy && note.writer !== 'user') notes.bytesSavedAgain += note.size;
      const copy = hasCopy ? saver.saveAs(this.fromRoot(path), copies.fileOf(path)) : null;
      if (!note.isUsers) continue;
      lost[now ? 'rewritten' : 'deleted'].push(path);
      if (copy === null) lost.unsaved.push(path);
      else saved.push({ path, copy, left: now?.fingerprint ?? null });
    }
    if (lost.deleted.length + lost.rewritten.length > 0) {
      const record = `ignored-${randomBytes(4).toString('hex')}.json`;
      replaceFile(join(setup.runFolder, record), JSON.stringify(saved), 0o600);
      report({ ...lost, savedAt: saved.length > 0 ? saver.savedAt : null, record });
    }
    // Only now that the loss is in the log may the copies go.
    for (const path of changed) this.note(path, files.get(path), by);
    this.store();
  }

  restore(records: string[]): RestoredFiles {
    const { workspace, root, runFolder, stateFolder } = this.setup;
    const rounds = records.flatMap((record): Saved[] => JSON.parse(readIfThere(join(runFolder, record)) ?? '[]'));
    const earliest = new Map(rounds.toReversed().map(({ path, copy }) => [path, copy]));
    const latest = new Map(rounds.map(({ path, left }) => [path, left]));
    const result: RestoredFiles = { restored: [], leftAlone: [] };
    const replacements: Replacement[] = [];
    for (const [path, copy] of [...earliest].reverse()) {
      const now = this.stateNow(path)?.fingerprint;
      const note = this.notes.files.get(path);
      const isAsRunLeftIt = !now || now === latest.get(path) || (now === note?.fingerprint && note.writer !== 'user');
      if (hasSameContent(join(workspace, path), copy)) continue;
      const mayRestore = isAsRunLeftIt && statsOf(copy) !== undefined;
      result[mayRestore ? 'restored' : 'leftAlone'].push(path);
      if (mayRestore) replacements.push({ path: this.fromRoot(path), source: copy });
    }
    new UserFiles(stateFolder, root, 'rollback').replace(replacements);
    return result;
  }

  prune(): void {
    if (!this.hasNotes) return;
    for (const note of this.notes.files.values()) note.kept = null;
    this.store();
    this.copies.dropAll();
  }

  private fromRoot(path: string): string {
    return relativePath(this.setup.root, join(this.setup.workspace, path));
  }

  private async list(): Promise<Listed> {
    return listUsersIgnored(this.setup.workspace, await this.leftOut(), this.setup.skipped);
  }

  private differing(files: Listed['files']): string[] {
    const known = this.notes.files;
    const changed = [...known.keys()].filter((path) => !files.has(path));
    for (const [path, { fingerprint }] of files) if (known.get(path)?.fingerprint !== fingerprint) changed.push(path);
    return changed;
  }

  /** It may no longer be ignored, and so be missing from the list. */
  private stateNow(path: string): FileState | null {
    const stats = statsIfReadable(this.setup.workspace, path);
    return stats && !stats.isDirectory() ? stateOf(stats) : null;
  }

  private note(path: string, now: FileState | undefined, by: Note['writer']): void {
    const { files } = this.notes;
    const old = files.get(path);
    if (old) this.copies.drop(path);
    if (!now) return void files.delete(path);
    const writer = old?.writer === 'checks' && by !== 'user' ? 'checks' : by;
    files.set(path, { ...old, ...now, kept: null, isUsers: by === 'user' || Boolean(old?.isUsers), writer });
  }

  /** Without any, nothing has been kept for this run. */
  private get hasNotes(): boolean {
    return this.loaded !== undefined || existsSync(join(this.setup.runFolder, NOTES_FILE));
  }

  private get notes(): Notes {
    if (!this.loaded) {
      const stored = JSON.parse(readIfThere(join(this.setup.runFolder, NOTES_FILE)) ?? '{}');
      this.loaded = { bytesSavedAgain: 0, wasLimitNamed: false, ...stored, files: new Map(stored.files) } as Notes;
    }
    return this.loaded;
  }

  private store(): void {
    const stored = { ...this.notes, files: [...this.notes.files] };
    replaceFile(join(this.setup.runFolder, NOTES_FILE), JSON.stringify(stored), 0o600);
  }
}

/** What the checks write, or the run has made, is rewritten all the time. It is lost only if a session does away with it. */
function isLoss({ isUsers, writer, size }: Note, now: FileState | null, by: Culprit): boolean {
  if (isUsers && writer !== 'checks') return true;
  return by === 'session' && size > 0 && (now === null || now.size === 0);
}
