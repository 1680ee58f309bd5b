import type { ChildProcess } from 'node:child_process';
import { delimiter } from 'node:path';
import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { afterRunning } from './deadline.ts';
import { TextEnd } from './lines.ts';
import { isWindows } from './platform.ts';
import { type ProcessSpec, spawnOnPipes } from './spawn.ts';
import type { ProcessTree } from './supervisor.ts';

const DRAIN_ROUND_MS = 500;
const MAX_DRAIN_ROUNDS = 6;
const MAX_CAPTURED_CHARACTERS = 1_000_000;

export type Environment = ProcessSpec['env'];

/** Windows spells it Path. */
export const pathVariableOf = (environment: Environment): string =>
  Object.keys(environment).findLast((key) => key.toUpperCase() === 'PATH') ?? 'PATH';

export function withFirstOnPath(environment: Environment, folder: string): Environment {
  const name = pathVariableOf(environment);
  return { ...environment, [name]: [folder, environment[name]].filter(Boolean).join(delimiter) };
}

export interface ChildOptions {
  /** Written to stdin, which is then closed. */
  input?: string;
  timeoutMs: number;
  signal?: AbortSignal;
  onOutput(text: string, stream: 'stdout' | 'stderr'): void;
  /** Says that the child has said all that it will, and need not be waited for. */
  dismissal?: AbortSignal;
}

export interface Exit {
  how: 'exited' | 'timeout' | 'dismissed';
  /** Null if it was killed or could not be started. */
  code: number | null;
  problem: string | null;
}

export interface CapturedOutput extends Exit {
  stdout: string;
  stderr: string;
}

/** Runs a program on pipes until it exits, whoever else still holds them. The caller ends `tree`. Rejects on abort. */
export async function runChild(spec: ProcessSpec, tree: ProcessTree, options: ChildOptions): Promise<Exit> {
  options.signal?.throwIfAborted();
  const child = spawnOnPipes(spec, tree);
  const streams = [child.stdout, child.stderr];
  child.stdout.setEncoding('utf8').on('data', (text: string) => options.onOutput(text, 'stdout'));
  child.stderr.setEncoding('utf8').on('data', (text: string) => options.onOutput(text, 'stderr'));
  child.stdin.write(options.input ?? '');
  // `end` closes only when the runner is next idle, and a child that reads without blocking would fail meanwhile.
  if (child.stdin.writableLength === 0 && !isWindows) child.stdin.destroy();
  else child.stdin.end();
  try {
    const exit = await waitForExit(child, options);
    if (exit.how === 'exited') await waitForLastOutput(streams);
    return exit;
  } finally {
    for (const stream of streams) stream.destroy();
  }
}

/** For short commands: runs one, ends `tree`, and returns the end of what it printed. */
export async function capture(
  spec: ProcessSpec,
  tree: ProcessTree,
  options: Omit<ChildOptions, 'onOutput'>,
): Promise<CapturedOutput> {
  const output = { stdout: new TextEnd(MAX_CAPTURED_CHARACTERS), stderr: new TextEnd(MAX_CAPTURED_CHARACTERS) };
  try {
    const exit = await runChild(spec, tree, { ...options, onOutput: (text, stream) => output[stream].add(text) });
    return { ...exit, stdout: output.stdout.text, stderr: output.stderr.text };
  } finally {
    await tree.end();
  }
}

function waitForExit(child: ChildProcess, { timeoutMs, signal, dismissal }: ChildOptions): Promise<Exit> {
  let cleanUp = (): void => {};
  const exit = new Promise<Exit>((resolve, reject) => {
    const abort = (): void => reject(signal?.reason);
    const cancelTimeout = afterRunning(timeoutMs, () => resolve({ how: 'timeout', code: null, problem: null }));
    child.once('exit', (code, killedBy) => {
      resolve({ how: 'exited', code, problem: killedBy && `it was killed by ${killedBy}` });
    });
    child.once('error', ({ message }) => resolve({ how: 'exited', code: null, problem: message }));
    dismissal?.addEventListener('abort', () => resolve({ how: 'dismissed', code: null, problem: null }));
    signal?.addEventListener('abort', abort);
    cleanUp = () => {
      cancelTimeout();
      signal?.removeEventListener('abort', abort);
    };
  });
  return exit.finally(cleanUp);
}

/** Waits for the pipes to close, but only while they still yield output: a stray child may hold them for ever. */
async function waitForLastOutput(streams: Readable[]): Promise<void> {
  const closed = Promise.allSettled(streams.map((stream) => finished(stream))).then(() => 'closed');
  let isFlowing = true;
  for (const stream of streams) {
    stream.on('data', () => {
      isFlowing = true;
    });
  }
  for (let round = 0; isFlowing && round < MAX_DRAIN_ROUNDS; round++) {
    isFlowing = false;
    // The immediate lets a loop that was held up read what is waiting before the silence is believed.
    const roundOver = sleep(DRAIN_ROUND_MS, null, { ref: false }).then(() => setImmediate('open'));
    if ((await Promise.race([closed, roundOver])) === 'closed') return;
  }
}
