import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import spawn from 'cross-spawn';
import { afterRunning } from './deadline.ts';
import { type CommandLine, isWindows } from './platform.ts';
import type { ProcessTree } from './supervisor.ts';

export type Environment = Record<string, string | undefined>;

export interface ChildOptions {
  cwd: string;
  env: Environment;
  /** Written to stdin, which is then closed. */
  input?: string;
  timeoutMs: number;
  signal?: AbortSignal;
  onOutput(text: string, stream: 'stdout' | 'stderr'): void;
  /** The child has said all that it will. It is not waited for beyond this. */
  dismissed?: Promise<void>;
}

export interface Exit {
  how: 'exited' | 'timeout' | 'dismissed';
  /** Null if it was killed or could not be started. */
  code: number | null;
  problem: string | null;
}

const DRAIN_MS = 500;
const MAX_DRAIN_ROUNDS = 6;

/**
 * Runs a program on pipes until it exits, whoever else still holds them. The caller ends the processTree. Rejects on abort.
 */
export async function runChild(
  { file, args, verbatim }: CommandLine,
  processTree: ProcessTree,
  options: ChildOptions,
): Promise<Exit> {
  options.signal?.throwIfAborted();
  // cross-spawn knows how to start a .cmd shim on Windows.
  const child = spawn(file, args, {
    cwd: options.cwd,
    env: { ...options.env, PWD: options.cwd, ...processTree.tag },
    // On Windows this would open a console window, and there are no groups to lead.
    detached: !isWindows,
    windowsVerbatimArguments: verbatim,
    windowsHide: true,
  }) as ChildProcessWithoutNullStreams;
  processTree.adopt(child.pid);
  const streams = (['stdout', 'stderr'] as const).map((name) =>
    child[name].setEncoding('utf8').on('data', (text: string) => options.onOutput(text, name)),
  );
  child.stdin.on('error', () => {}).end(options.input ?? '');

  const undo: (() => void)[] = [];
  try {
    const exit = await new Promise<Exit>((resolve, reject) => {
      child.once('exit', (code, signal) =>
        resolve({ how: 'exited', code, problem: signal && `it was killed by ${signal}` }),
      );
      child.on('error', ({ message }) => resolve({ how: 'exited', code: null, problem: message }));
      void options.dismissed?.then(() => resolve({ how: 'dismissed', code: null, problem: null }));
      const abort = (): void => reject(options.signal?.reason);
      options.signal?.addEventListener('abort', abort);
      undo.push(
        () => options.signal?.removeEventListener('abort', abort),
        afterRunning(options.timeoutMs, () => resolve({ how: 'timeout', code: null, problem: null })),
      );
    });
    if (exit.how === 'exited') await drained(streams);
    return exit;
  } finally {
    for (const step of undo) step();
    for (const stream of streams) stream.destroy();
  }
}

/** Waits for the pipes to close, but only while they still yield output: a stray child may hold them for ever. */
async function drained(streams: Readable[]): Promise<void> {
  const closed = Promise.allSettled(streams.map((stream) => finished(stream))).then(() => true);
  let isFlowing = true;
  for (const stream of streams) {
    stream.on('data', () => {
      isFlowing = true;
    });
  }
  for (let round = 0; isFlowing && round < MAX_DRAIN_ROUNDS; round++) {
    isFlowing = false;
    // The immediate lets a loop that was held up read what is waiting before the silence is believed.
    if (await Promise.race([closed, sleep(DRAIN_MS, false, { ref: false }).then(() => setImmediate(false))])) return;
  }
}

export interface Captured extends Exit {
  stdout: string;
  stderr: string;
}

/** For short commands: runs one, ends its processTree, and returns the end of what it printed. */
export async function capture(
  launch: CommandLine,
  processTree: ProcessTree,
  options: Omit<ChildOptions, 'onOutput'>,
): Promise<Captured> {
  const output = { stdout: '', stderr: '' };
  try {
    const onOutput: ChildOptions['onOutput'] = (text, stream) => {
      output[stream] = (output[stream] + text).slice(-1_000_000);
    };
    return { ...(await runChild(launch, processTree, { ...options, onOutput })), ...output };
  } finally {
    await processTree.end();
  }
}
