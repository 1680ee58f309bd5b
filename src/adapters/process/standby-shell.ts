// Node holds up its event loop for milliseconds to start a process, and a task needs dozens of git commands. A shell that
// is already running starts one in a third of the time. All commands of a shell share its pipe, so this is only for
// programs that leave no process behind.

import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import type { Socket } from 'node:net';
import { type ProcessSpec, spawnOnPipes } from './spawn.ts';

export interface Finished {
  /** As a shell gives it: 127 if there is no such program, and 128 plus a signal's number. Null if the shell was ended. */
  exitCode: number | null;
  stdout: Buffer;
  stderr: string;
}

const SETTABLE_NAME = /^(?!(?:E?UID|PPID|OPTIND|SHELLOPTS|BASHOPTS|BASH_VERSINFO)$)[A-Za-z_]\w*$/;
const MAX_IDLE_MS = 10_000;
/** A command's output is followed by the first of these, its exit code and stderr, and the second. */
const [AFTER_OUTPUT, END] = [randomUUID(), randomUUID()];

const idle = new Set<StandbyShell>();
process.once('exit', () => {
  for (const shell of idle) shell.close();
});

const quoted = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;

/** It leads a process group, and emits `close` whenever a command is over. */
export class StandbyShell extends EventEmitter {
  private readonly child: ChildProcessWithoutNullStreams;
  private chunks: Buffer[] = [];
  private idleTimer: NodeJS.Timeout | undefined;

  /** One that is idle, or else a new one. It is good for one `run`. */
  static take(): StandbyShell {
    const [shell = new StandbyShell()] = idle;
    idle.delete(shell);
    return shell;
  }

  private constructor() {
    super();
    this.child = spawnOnPipes({ argv: ['/bin/sh'], cwd: '/', env: {} });
    this.child.stderr.destroy();
    this.child.stdout.on('data', (chunk: Buffer) => this.hear(chunk));
    this.child.once('close', () => {
      idle.delete(this);
      this.emit('close', { exitCode: null, stdout: Buffer.alloc(0), stderr: '' });
    });
  }

  get pid(): number | undefined {
    return this.child.pid;
  }

  /** Variables that a shell cannot set are left out. */
  run({ argv, cwd, env }: ProcessSpec): Promise<Finished> {
    const variables = Object.entries(env).flatMap(([name, value]) =>
      value !== undefined && SETTABLE_NAME.test(name) ? `${name}=${quoted(value)}` : [],
    );
    const command = `cd ${quoted(cwd)} && export ${variables.join(' ')} && exec ${argv.map(quoted).join(' ')}`;
    clearTimeout(this.idleTimer);
    this.keepRunnerAlive(true);
    this.child.stdin.write(
      `{ said=$(exec 2>&1 >&3 </dev/null; ${command}); } 3>&1; printf '${AFTER_OUTPUT}%d %s${END}' $? "$said"\n`,
    );
    return new Promise((resolve) => this.once('close', resolve));
  }

  close(): void {
    idle.delete(this);
    this.child.kill('SIGKILL');
  }

  private hear(chunk: Buffer): void {
    this.chunks.push(chunk);
    const ending = Buffer.concat(this.chunks.slice(-END.length).map((each) => each.subarray(-END.length)));
    if (!ending.toString('latin1').endsWith(END)) return;
    const printed = Buffer.concat(this.chunks);
    const outputEnd = printed.lastIndexOf(AFTER_OUTPUT);
    const [exitCode, ...words] = printed
      .subarray(outputEnd + AFTER_OUTPUT.length, -END.length)
      .toString()
      .split(' ');
    this.chunks = [];
    this.keepRunnerAlive(false);
    this.idleTimer = setTimeout(() => this.close(), MAX_IDLE_MS).unref();
    idle.add(this);
    this.emit('close', { exitCode: Number(exitCode), stdout: printed.subarray(0, outputEnd), stderr: words.join(' ') });
  }

  private keepRunnerAlive(isNeeded: boolean): void {
    const { child } = this;
    for (const handle of [child, child.stdin as Socket, child.stdout as Socket]) handle[isNeeded ? 'ref' : 'unref']();
  }
}
