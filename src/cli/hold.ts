import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { Supervisor } from '../adapters/process/supervisor.ts';
import { SecretKeeper } from '../adapters/secrets/keeper.ts';
import { type JournalReader, JournalWriter } from '../adapters/store/journal.ts';
import { Lock } from '../adapters/store/lock.ts';
import { lastBreathName } from '../adapters/store/run-files.ts';
import { createStateFolder } from '../adapters/store/runs.ts';
import type { Monitor, Ports } from '../engine/ports.ts';
import type { RunOptions } from '../engine/run/context.ts';
import type { Place } from './place.ts';
import { connectPorts, settingsFileFrom } from './ports.ts';
import { type Flags, type Project, resumeCommand } from './project.ts';

export const newLaunchId = (): string => randomBytes(6).toString('hex');

/** The workspace's lock, and the ownership of every process started under it. */
export class Hold {
  readonly supervisor: Supervisor;
  readonly secrets: SecretKeeper;
  private journal: JournalWriter | null = null;

  private constructor(
    private readonly project: Project,
    private readonly lock: Lock,
  ) {
    this.supervisor = new Supervisor(lock, project.settings.timeout.sessionTeardownSeconds * 1000);
    this.secrets = new SecretKeeper(project.workspace, project.settings);
  }

  static async take(project: Project): Promise<Hold> {
    createStateFolder(project.stateFolder);
    return new Hold(project, await Lock.acquire(project.stateFolder, newLaunchId()));
  }

  static async during<T>(project: Project, action: (hold: Hold) => Promise<T>): Promise<T> {
    const hold = await Hold.take(project);
    return action(hold).finally(() => hold.release());
  }

  openJournal(place: Place, reader: JournalReader): JournalWriter {
    this.journal ??= new JournalWriter(place.folder, reader.length, this.secrets.mask);
    return this.journal;
  }

  /** Says which run the lock is for, and sets the watchdog over it. */
  watchOver({ runId, folder, tasksFile }: Place): void {
    this.lock.note({
      runId,
      lastBreath: { checklist: tasksFile, file: join(folder, lastBreathName(this.lock.owner.launch)) },
    });
    this.supervisor.watch();
  }

  async connect(
    place: Place,
    reader: JournalReader,
    flags: Flags,
    monitor: Monitor,
    attended: boolean,
  ): Promise<{ ports: Ports; options: RunOptions }> {
    const { project, secrets, supervisor } = this;
    const allowDirty = Boolean(flags.allowDirty);
    const ports = await connectPorts({
      project,
      place,
      secrets,
      supervisor,
      monitor,
      attended,
      allowDirty,
      previousLaunch: reader.state.launch?.launch,
    });
    return {
      ports: { ...ports, journal: this.openJournal(place, reader) },
      options: {
        ...{ runId: place.runId, workspace: place.workspace, worktree: place.worktree, attended, allowDirty },
        launch: this.lock.owner.launch,
        settingsFile: settingsFileFrom(place, project),
        command: secrets.mask(resumeCommand()),
        task: flags.task ?? null,
        maxTasks: flags.maxTasks ?? null,
        allow: project.allow,
        accept: null,
        notices: project.notices,
      },
    };
  }

  async release(): Promise<void> {
    await this.supervisor.close();
    this.journal?.close();
    this.lock.release();
  }
}
