import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Project } from '../../engine/checklist/project.ts';
import type { RunPaths } from '../../engine/land/run-paths.ts';
import type { RunLock } from '../../engine/manage/ports.ts';
import { git } from '../git/git.ts';
import { holdsHome, isWorktreeOf, locateRepository } from '../git/locate.ts';
import type { OwnerFile } from '../process/owner-file.ts';
import { Supervisor } from '../process/supervisor.ts';
import { type PortBlock, reservePorts } from '../process/tcp-ports.ts';
import { SecretKeeper } from '../secrets/keeper.ts';
import { JournalWriter } from '../store/journal.ts';
import {
  acquireLock,
  addClaim,
  assertNoRunInCheckout,
  borrowCheckout,
  CHECKOUT,
  type Claims,
  endStart,
} from '../store/lock.ts';
import { crashNoteName } from '../store/run-files.ts';
import { createStateFolder } from '../store/runs.ts';
import type { WatchSetup } from './watched-folder.ts';

/** The right to change what was claimed of a workspace, and the ownership of every process started under that right. */
export class WorkspaceLock implements RunLock {
  readonly supervisor: Supervisor;
  readonly secrets: SecretKeeper;
  private readonly portBlocks: PortBlock[] = [];
  private journal: JournalWriter | null = null;

  private constructor(
    private readonly project: Project,
    private readonly record: OwnerFile,
  ) {
    this.supervisor = new Supervisor(record, project.settings.timeout.sessionTeardownSeconds * 1000);
    this.secrets = new SecretKeeper(project.workspace, project.settings);
  }

  static async acquire(project: Project, claims: Claims): Promise<WorkspaceLock> {
    createStateFolder(project.stateFolder);
    return new WorkspaceLock(project, await acquireLock(project.stateFolder, claims));
  }

  static async during<T>(project: Project, claims: Claims, action: (lock: WorkspaceLock) => Promise<T>): Promise<T> {
    const lock = await WorkspaceLock.acquire(project, claims);
    return action(lock).finally(() => lock.release());
  }

  get launchId(): string {
    return this.record.owner.launch;
  }

  /** Tells clients where to reach this runner. */
  listensAt(socket: string): void {
    this.record.update({ socket });
  }

  /** Call it before `endStart`. */
  async claimCheckout(): Promise<void> {
    await addClaim(this.project.stateFolder, this.record, CHECKOUT);
    for (const folder of await otherStateFolders(this.project)) await assertNoRunInCheckout(folder);
  }

  /** The right to the user's checkout, until the result is called. Null if a run is at work there. */
  borrowCheckout(signal: AbortSignal): Promise<(() => void) | null> {
    return borrowCheckout(this.project.stateFolder, this.record, signal);
  }

  /** Returns the first of the ports that are this folder's until the lock is released. */
  async reservePorts(folder: string): Promise<number> {
    const block = await reservePorts(folder);
    this.portBlocks.push(block);
    return block.first;
  }

  /** Lets other runners start. */
  endStart(): void {
    endStart(this.record);
  }

  openJournal(runFolder: string): JournalWriter {
    this.journal ??= new JournalWriter(runFolder, this.secrets.mask);
    return this.journal;
  }

  closeJournal(): void {
    this.journal?.close();
    this.journal = null;
  }

  async watchOver({ runId, runFolder, tasksFile }: RunPaths): Promise<void> {
    this.record.update({
      runId,
      crashNote: { checklist: tasksFile, file: join(runFolder, crashNoteName(this.launchId)), workspaces: [] },
    });
    await this.supervisor.startWatchdog();
  }

  /** Has the watchdog take a snapshot of this workspace if the runner is killed. */
  watchWorkspace(setup: WatchSetup): void {
    const { crashNote } = this.record.owner;
    if (crashNote) this.record.update({ crashNote: { ...crashNote, workspaces: [...crashNote.workspaces, setup] } });
  }

  async release(): Promise<void> {
    await this.supervisor.close();
    for (const block of this.portBlocks) block.release();
    this.closeJournal();
    this.record.remove();
  }
}

/** Those of the other workspaces in the same checkout. */
async function otherStateFolders({ workspace, stateFolder }: Project): Promise<string[]> {
  const location = await locateRepository(workspace);
  if (!location || holdsHome(location.top)) return [];
  const { records } = await git(location.top, ['ls-files', '-z', '--others', '--directory']);
  const folders = records.flatMap((path) => [resolve(location.top, path), join(location.top, path, '.antigravity')]);
  return folders.filter(
    (folder) =>
      basename(folder) === '.antigravity' &&
      folder !== stateFolder &&
      existsSync(folder) &&
      !isWorktreeOf(location, dirname(folder)),
  );
}
