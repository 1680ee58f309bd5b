import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { closeSync, openSync, rmSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Command, CommandOutcome } from '../../engine/log/commands.ts';
import type { ClientMessage, ClientRole, RunnerMessage } from './protocol.ts';
import { hearRunner, PROTOCOL_VERSION, sendOn } from './protocol.ts';

const ASK_AGAIN_MS = 100;

type MessageOf<Type> = Extract<RunnerMessage, { type: Type }>;

/** A client's end of the socket. Listen to it at once, since messages may follow the welcome without a pause. */
export class Connection extends EventEmitter<{ message: [RunnerMessage] }> {
  /** True once the runner has let it in. False if nobody listens there, or the runner has refused. */
  readonly opened: Promise<boolean>;
  readonly closed: Promise<void>;
  /** Why the runner has refused it, or lets it only watch. */
  objection: string | null = null;
  /** Null unless the runner has said that it exits. */
  exitCode: number | null = null;
  private readonly socket: Socket;
  private openFile: number | null = null;

  constructor(
    address: string,
    private readonly role: ClientRole,
    private readonly token?: string,
  ) {
    super();
    this.socket = connect(address);
    this.closed = new Promise((resolve) => this.socket.once('close', () => resolve(this.closeFile())));
    hearRunner(this.socket, (message) => this.take(message));
    this.opened = this.next((message) => message.type === 'welcome').then((welcome) => welcome !== null);
    this.post({ type: 'hello', version: PROTOCOL_VERSION });
  }

  post(message: ClientMessage): void {
    sendOn(this.socket, message);
  }

  /** Waits while the launch is starting or ending. Null if the runner has gone without an answer. */
  async send(command: Command, receipt: string = randomUUID()): Promise<CommandOutcome | null> {
    while (!this.socket.destroyed) {
      this.post({ type: 'command', command, receipt });
      const reply = await this.next(
        (each): each is MessageOf<'outcome'> => 'receipt' in each && each.receipt === receipt,
      );
      if (reply?.outcome) return reply.outcome;
      await sleep(ASK_AGAIN_MS);
    }
    return null;
  }

  close(): void {
    this.socket.destroy();
  }

  /** Null if the connection ends first. */
  private next<T extends RunnerMessage>(isWanted: (message: RunnerMessage) => message is T): Promise<T | null> {
    return new Promise((resolve) => {
      const listener = (message: RunnerMessage): void => {
        if (!isWanted(message)) return;
        this.off('message', listener);
        resolve(message);
      };
      this.on('message', listener);
      void this.closed.then(() => resolve(null));
    });
  }

  private take(message: RunnerMessage): void {
    if (message.type === 'greeting') this.introduce(message.fileToOpen);
    if (message.type === 'refused') this.objection = message.reason;
    if (message.type === 'exit') this.exitCode = message.code;
    if (message.type === 'welcome') {
      this.objection = message.objection;
      this.closeFile();
    }
    this.emit('message', message);
  }

  private introduce(fileToOpen: string | null): void {
    const { role, token } = this;
    try {
      if (fileToOpen !== null && token === undefined) {
        this.openFile = openSync(fileToOpen, 'wx', 0o600);
        // The system still shows its name, and nothing is left behind.
        rmSync(fileToOpen);
      }
    } catch {
      // The runner then objects, and says why.
    }
    this.post({ type: 'introduce', role, pid: process.pid, token });
  }

  private closeFile(): void {
    if (this.openFile !== null) closeSync(this.openFile);
    this.openFile = null;
  }
}
