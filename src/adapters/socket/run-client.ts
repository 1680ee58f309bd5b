import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { ownerOfRun } from '../store/lock.ts';
import { Connection } from './connection.ts';
import { FollowedRun } from './followed-run.ts';
import type { ClientRole, RunnerMessage } from './protocol.ts';
import { RemoteOutputs } from './remote-outputs.ts';

const LOOK_EVERY_MS = 250;

/**
 * Follows a run through all of its launches: over the socket while a runner can be reached, and otherwise in the log.
 * It emits `run` when a runner takes up a run, which may be the next one of a goal.
 */
export class RunClient extends EventEmitter<{ run: [FollowedRun] }> {
  /** Null until a runner has named one. */
  run: FollowedRun | null = null;
  /** Null unless a runner has let it in. */
  connection: Connection | null = null;
  /** Of the last runner that it was connected to, if that said so. */
  exitCode: number | null = null;
  /** The connection that is being made, or has been. */
  private attempt: Connection | null = null;
  /** A runner that cannot be reached is not tried again. */
  private triedAddress: string | null = null;
  private isClosed = false;

  constructor(
    private readonly stateFolder: string,
    private readonly role: Exclude<ClientRole, 'command'>,
  ) {
    super();
  }

  /** Gives a live run's runner `patienceMs` to let it in. Throws a `HaltError` if the log is damaged. */
  async open(runId: string, patienceMs = 0): Promise<FollowedRun> {
    this.run = new FollowedRun(this.stateFolder, runId);
    await this.look();
    await Promise.race([this.attempt?.opened, sleep(patienceMs)]);
    return this.run;
  }

  /** Resolves once it is closed or `isDone`, which is asked whenever no runner is connected. */
  async follow(isDone = (): boolean => false): Promise<void> {
    while (!this.isClosed) {
      await this.attempt?.closed;
      await this.look();
      if (this.attempt) continue;
      if (isDone()) return;
      await sleep(LOOK_EVERY_MS);
    }
  }

  /** Resolves with whether the runner has let it in. */
  connect(address: string, token?: string): Promise<boolean> {
    this.attempt?.close();
    const connection = new Connection(address, this.role, token);
    const outputs = new RemoteOutputs(connection);
    this.attempt = connection;
    this.triedAddress = address;
    connection.on('message', (message) => {
      if (message.type === 'welcome') this.connection = connection;
      if (message.type === 'run') this.takeUp(message, connection);
      if (message.type === 'event') this.run?.hear(message.event, message.number);
      if (message.type !== 'outputs') return;
      const isUrgent = outputs.take(message);
      this.run?.change({ liveOutputs: outputs.current }, isUrgent);
    });
    void connection.closed.then(() => {
      if (this.attempt !== connection) return;
      const wasOpen = this.connection === connection;
      this.attempt = null;
      this.connection = null;
      if (wasOpen) this.exitCode = connection.exitCode;
      const whyWatchOnly = wasOpen ? null : (connection.objection ?? 'its runner cannot be reached from here');
      this.run?.change({ liveOutputs: [], isConnected: false, whyWatchOnly });
    });
    return connection.opened;
  }

  close(): void {
    this.isClosed = true;
    this.attempt?.close();
  }

  private takeUp({ runId, eventCount }: Extract<RunnerMessage, { type: 'run' }>, { objection }: Connection): void {
    const isAsInLog = this.run?.runId === runId && !this.run.hasHeardEvents;
    const run = this.run && isAsInLog ? this.run : new FollowedRun(this.stateFolder, runId);
    this.run = run;
    run.change({ alive: true, isConnected: true, whyWatchOnly: objection });
    run.takeUpAt(eventCount, () => this.emit('run', run));
  }

  /** Reads the log and the lock, unless it is connected. */
  async look(): Promise<void> {
    const { run } = this;
    if (!run || this.attempt || this.isClosed) return;
    // The lock is asked first: a run that ends in between is then seen as ended, never as dead.
    const owner = await ownerOfRun(this.stateFolder, run.runId);
    if (this.attempt) return;
    run.readLog(Boolean(owner));
    if (!owner) run.change({ whyWatchOnly: null });
    else if (!owner.socket) run.change({ whyWatchOnly: 'its runner has no socket' });
    else if (owner.socket !== this.triedAddress) void this.connect(owner.socket);
  }
}
