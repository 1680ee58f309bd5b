import type { ChildProcess, ChildProcessWithoutNullStreams } from 'node:child_process';
import type { EventEmitter } from 'node:events';
import crossSpawn from 'cross-spawn';
import type { IPty } from 'node-pty';
import { diagnostics } from './diagnostics.ts';
import { isWindows, platform } from './platform.ts';
import { drainOnExit } from './pty-drain.ts';
import type { ProcessTree } from './supervisor.ts';
import type { CommandLine } from './systems/system.ts';

// Every agent, check, probe and notification is started here, so that each is owned and logged in the same way.

export interface ProcessSpec extends CommandLine {
  cwd: string;
  /** The whole environment. Nothing is inherited. */
  env: Record<string, string | undefined>;
  /** Set if it is to run in the sandbox. */
  confinement?: Confinement;
}

/** Gives the command that runs a program in the sandbox. */
export type Confinement = (spec: ProcessSpec) => ProcessSpec;

/**
 * Starts a program on pipes, in a process group of its own, so that the terminal's Ctrl+C reaches only the runner.
 * `tree` takes charge of it and of all that it starts. Without one it costs no more than a bare spawn, and the caller
 * must log it and see to its end.
 */
export function spawnOnPipes(wanted: ProcessSpec, tree?: ProcessTree): ChildProcessWithoutNullStreams {
  const spec = wanted.confinement?.(wanted) ?? wanted;
  const [program = '', ...args] = spec.argv;
  // cross-spawn knows how to start a .cmd shim on Windows.
  const child = crossSpawn(program, args, {
    cwd: spec.cwd,
    env: environmentOf(spec, tree),
    // On Windows this would open a console window, and there are no groups to lead.
    detached: !isWindows,
    windowsVerbatimArguments: spec.verbatim,
    windowsHide: true,
  }) as ChildProcessWithoutNullStreams;
  tree?.adopt(child.pid);
  if (tree) child.once('exit', logSpawn(spec, child.pid));
  child.on('error', ({ message }) => diagnostics.warn({ program, problem: message }, 'spawn failed'));
  // A program need not read its input.
  child.stdin.on('error', () => {});
  return child;
}

/** Starts a program that outlives this one and its terminal. It reads from a pipe, and prints to these open files. */
export function spawnInBackground(argv: string[], stdout: number | 'ignore', stderr: number | 'ignore'): ChildProcess {
  const [program = '', ...args] = argv;
  const child = crossSpawn(program, args, { detached: true, stdio: ['pipe', stdout, stderr], windowsHide: true });
  child.stdin?.on('error', () => {});
  return child;
}

/** For a command that the user is waiting for. It keeps their terminal and has no deadline, so it can ask for a passphrase. */
export function runInForeground(spec: ProcessSpec): { code: number | null; printed: string } {
  const [program = '', ...args] = spec.argv;
  const { status, stdout, stderr, error } = crossSpawn.sync(program, args, {
    cwd: spec.cwd,
    env: environmentOf(spec, undefined),
    encoding: 'utf8',
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  return { code: status, printed: error?.message ?? `${stdout}${stderr}` };
}

/** Runs a shell command that takes over the user's terminal, and returns its exit code. */
export function runInTerminal(command: string, { cwd, env }: Pick<ProcessSpec, 'cwd' | 'env'>): number | null {
  return crossSpawn.sync(command, [], { cwd, env, shell: true, stdio: 'inherit' }).status;
}

/** Starts a program in a pseudo-terminal. Its output comes as bytes, except on Windows, where ConPTY gives only text. */
export async function spawnInPty(
  wanted: ProcessSpec,
  size: { cols: number; rows: number },
  tree?: ProcessTree,
): Promise<IPty> {
  // It has no build for some systems, where everything else must still work.
  const pty = await import('node-pty');
  const spec = wanted.confinement?.(wanted) ?? wanted;
  const { argv, verbatim } = platform.inPty(spec.argv);
  const [program = '', ...args] = argv;
  const child = pty.spawn(program, verbatim ? args.join(' ') : args, {
    cols: size.cols,
    rows: size.rows,
    name: 'xterm-256color',
    cwd: spec.cwd,
    // Unlike Node's own spawn, node-pty would pass an unset variable on as "undefined".
    env: Object.fromEntries(Object.entries(environmentOf(spec, tree)).filter(([, value]) => value !== undefined)),
    encoding: isWindows ? undefined : null,
  });
  if (isWindows) {
    releaseAfterEnd(child, tree);
    await untilStarted(child, program);
  } else drainOnExit(child);
  tree?.adopt(child.pid);
  const logExit = logSpawn(spec, child.pid);
  // node-pty reports a killed child with the exit code 0.
  child.onExit(({ exitCode, signal }) => logExit(signal ? null : exitCode, signal || null));
  return child;
}

function environmentOf({ env, cwd }: ProcessSpec, tree: ProcessTree | undefined): ProcessSpec['env'] {
  return { ...env, ...platform.environment, PWD: cwd, ...tree?.tag };
}

/** Returns the function that logs the exit. The environment is never logged. */
function logSpawn({ argv, cwd }: ProcessSpec, child: number | undefined) {
  const startedAt = performance.now();
  diagnostics.info({ child, argv, cwd }, 'spawn');
  return (code: number | null, signal: string | number | null): void => {
    const milliseconds = Math.round(performance.now() - startedAt);
    diagnostics.info({ child, code, signal, milliseconds }, 'exit');
  };
}

// What node-pty leaves to its caller on Windows.

/**
 * ConPTY starts the program only once its pipes are connected, and the pid is 0 until then. The event is not in
 * node-pty's types. It comes before any output, which polling could miss. The interactive stories in test/windows fail
 * without it.
 */
function untilStarted(child: IPty, program: string): Promise<void> {
  return new Promise((resolve, reject) => {
    const fail = (reason: string): void =>
      reject(new Error(`${program} could not be started in a pseudo-terminal: ${reason}.`));
    (child as unknown as EventEmitter).once('ready_datapipe', () => {
      if (child.pid > 0) resolve();
      else fail('it has no process id');
    });
    child.onExit(({ exitCode }) => fail(`Windows gave the error code ${exitCode}`));
  });
}

/** ConPTY holds its handles until it has seen the exit or is told of it. */
function releaseAfterEnd(child: IPty, tree: ProcessTree | undefined): void {
  let hasExited = false;
  child.onExit(() => {
    hasExited = true;
  });
  tree?.afterEnd(() => {
    if (!hasExited) child.kill();
  });
}
