import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, UserError } from '../../engine/errors.ts';
import type { Command, CommandOutcome, CommandSource } from '../../engine/log/commands.ts';
import type { RunEvent } from '../../engine/log/events.ts';
import type { RunState } from '../../engine/log/state.ts';
import type { AgentKeyboard, LiveOutput } from '../../live-output.ts';
import { diagnostics } from '../process/diagnostics.ts';
import { isWindows, platform } from '../process/platform.ts';
import { randomName, removeStaleSockets } from './address.ts';
import { PaneFeed } from './pane-feed.ts';
import type { ClientMessage, ClientRole, RunnerMessage } from './protocol.ts';
import { hearClient, PROTOCOL_VERSION, sendOn } from './protocol.ts';

/** How long the last messages may take to leave. A client that is slower finds the end in the log. */
const FAREWELL_MS = 500;

/** A launch, as its clients reach it. */
export interface Served {
  readonly state: RunState;
  readonly liveOutputs: readonly LiveOutput[];
  subscribe(listener: (event: RunEvent) => void): () => void;
  send(command: Command, source: CommandSource, receipt?: string): CommandOutcome | null;
  /** Whether a process belongs to one of its sessions or checks. */
  owns(pid: number): Promise<boolean>;
}

interface ServerOptions {
  /** Known only to the command that started this runner. */
  token: string | null;
  onInterrupt(): void;
}

interface Client {
  socket: Socket;
  /** Null until it is known who it is. */
  role: ClientRole | null;
  isPerson: boolean;
  isStarter: boolean;
  panes: PaneFeed | null;
  /** The keyboards of agents that it has taken. */
  held: Set<AgentKeyboard>;
}

/** The socket of a runner. It serves one launch after another, and never waits for a client. */
export class RunServer {
  private readonly server = createServer((socket) => this.accept(socket));
  private readonly clients = new Set<Client>();
  private served: Served | null = null;
  private lastEvent: RunnerMessage | null = null;

  private constructor(
    readonly address: string,
    private readonly options: ServerOptions,
  ) {}

  static async listen(address: string, options: ServerOptions): Promise<RunServer> {
    removeStaleSockets(address);
    const listening = new RunServer(address, options);
    const { server } = listening;
    await once(server.listen(address), 'listening').catch((error: unknown) => {
      throw new UserError(`The run's socket cannot be opened (${messageOf(error)}).`);
    });
    server.on('error', (error) => diagnostics.warn({ err: error }, 'socket'));
    if (!isWindows) chmodSync(address, 0o600);
    return listening;
  }

  /** Whether a person has a dashboard open. */
  get isWatched(): boolean {
    return [...this.clients].some(({ role, isPerson }) => role === 'dashboard' && isPerson);
  }

  /** Whether the command that started this runner is still there to show what it prints. */
  get hasStarter(): boolean {
    return [...this.clients].some(({ isStarter }) => isStarter);
  }

  /** Call it just before the launch starts. */
  serve(served: Served): void {
    this.served = served;
    this.lastEvent = null;
    for (const client of this.clients) this.announceRun(client);
    served.subscribe((event) => {
      this.lastEvent = { type: 'event', number: served.state.eventCount, event };
      for (const { socket, role } of this.clients) {
        // The end may be in no log, if that can no longer be written.
        const hasRoom = !socket.writableNeedDrain || event.type === 'run.ended';
        if (isFollowing(role) && hasRoom) sendOn(socket, this.lastEvent);
      }
    });
  }

  async close(code: number): Promise<void> {
    this.server.close();
    const sockets = [...this.clients].map(({ socket }) => socket);
    for (const socket of sockets) sendOn(socket, { type: 'exit', code });
    const sent = sockets.map((socket) => new Promise<void>((resolve) => socket.end(resolve)));
    await Promise.race([Promise.all(sent), sleep(FAREWELL_MS)]);
    for (const socket of sockets) socket.destroy();
  }

  private accept(socket: Socket): void {
    const client: Client = { socket, role: null, isPerson: false, isStarter: false, panes: null, held: new Set() };
    const fileToOpen = isWindows ? null : `${this.address}-${randomName()}`;
    this.clients.add(client);
    hearClient(socket, (message) => {
      if (message.type === 'hello') greet(socket, message.version, fileToOpen);
      else if (message.type === 'introduce') void this.admit(client, message, fileToOpen);
      else if (client.role !== null) this.take(client, message);
    });
    socket.on('drain', () => isFollowing(client.role) && this.lastEvent && sendOn(socket, this.lastEvent));
    socket.on('close', () => {
      this.clients.delete(client);
      client.panes?.stop();
      for (const keyboard of client.held) this.hold(client, keyboard, false);
      diagnostics.info({ role: client.role }, 'client left');
    });
  }

  private async admit(
    client: Client,
    { role, pid, token }: Extract<ClientMessage, { type: 'introduce' }>,
    fileToOpen: string | null,
  ): Promise<void> {
    const isStarter = token === this.options.token;
    const objection = isStarter ? null : await this.objectionTo(pid, fileToOpen).catch(messageOf);
    const { socket } = client;
    if (socket.destroyed || client.role !== null) return;
    client.role = role;
    client.isStarter = isStarter;
    client.isPerson = objection === null;
    sendOn(socket, { type: 'welcome', objection });
    this.announceRun(client);
    if (role === 'dashboard') client.panes = new PaneFeed(socket, () => this.served?.liveOutputs ?? []);
    diagnostics.info({ client: pid, role, objection }, 'client came');
  }

  /** Why a client is not taken for the person. Node cannot ask a socket who is at its other end. */
  private async objectionTo(pid: number, fileToOpen: string | null): Promise<string | null> {
    if (fileToOpen !== null && !(await platform.holdsOpen(pid, fileToOpen)))
      return 'the runner cannot see which process it is';
    return (await this.served?.owns(pid)) ? "it belongs to one of the run's own sessions or checks" : null;
  }

  private announceRun({ socket, role }: Client): void {
    const state = this.served?.state;
    if (!state?.started || !isFollowing(role)) return;
    // All of a run that has never been launched is news.
    sendOn(socket, { type: 'run', runId: state.started.runId, eventCount: state.launch ? state.eventCount : 0 });
  }

  private take(client: Client, message: Exclude<ClientMessage, { type: 'hello' | 'introduce' }>): void {
    if (message.type === 'watch') client.panes?.watch(message.pages);
    else if (message.type === 'command') {
      const { command, receipt } = message;
      const outcome = this.served?.send(command, sourceOf(client), receipt) ?? null;
      sendOn(client.socket, { type: 'outcome', receipt, outcome });
    } else if (!client.isPerson) return;
    else if (message.type === 'interrupt') this.options.onInterrupt();
    else {
      const keyboard = this.served?.liveOutputs.find(({ file }) => file === message.file)?.keyboard;
      if (message.type === 'keys') keyboard?.type(message.keys);
      else if (keyboard) this.hold(client, keyboard, message.isHeld);
    }
  }

  private hold({ held }: Client, keyboard: AgentKeyboard, isHeld: boolean): void {
    if (isHeld) held.add(keyboard);
    else held.delete(keyboard);
    keyboard.hold([...this.clients].some((each) => each.held.has(keyboard)));
  }
}

const isFollowing = (role: ClientRole | null): boolean => role === 'dashboard' || role === 'follower';

function sourceOf({ role, isPerson }: Client): CommandSource {
  if (!isPerson) return 'stranger';
  return role === 'dashboard' ? 'terminal' : 'shell';
}

function greet(socket: Socket, version: string, fileToOpen: string | null): void {
  if (version === PROTOCOL_VERSION) sendOn(socket, { type: 'greeting', fileToOpen });
  else {
    sendOn(socket, { type: 'refused', reason: `its runner is another version of agy-runner (${PROTOCOL_VERSION})` });
    socket.end();
  }
}
