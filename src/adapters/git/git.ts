import type { ChildProcess, ChildProcessWithoutNullStreams } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { type SimpleGit, simpleGit } from 'simple-git';
import { codeOf, GitError, messageOf, UserError } from '../../engine/errors.ts';
import type { Environment } from '../process/child.ts';
import { afterRunning } from '../process/deadline.ts';
import { diagnostics } from '../process/diagnostics.ts';
import { isWindows, platform } from '../process/platform.ts';
import { type Confinement, spawnOnPipes } from '../process/spawn.ts';
import { decodeName } from '../store/file-names.ts';

/** The exit code with which git says "no" or "none". */
export const NO = 1;
/** The exit code with which git gives up, as it does outside a repository. */
export const FATAL = 128;
const EXIT_CODE_OF_SIGBUS = 135;

/** Long, because a hook may run a whole test suite. */
const MAX_RUNNING_MS = 30 * 60_000;
const MAX_RUNNING_AFTER_STOP_MS = 3000;
/** Time for git to remove its lock files. */
const GRACE_MS = 1000;
/** How long stderr is read after git has exited. A hook may have left a daemon that holds it for ever. */
const LAST_WORDS_MS = 500;

export type GitInput = string | Buffer | AsyncIterable<Buffer>;

export interface GitOptions {
  input?: GitInput;
  /** Laid over `gitEnvironment()`. Undefined unsets a variable. */
  env?: Environment;
  /** Exit codes other than 0 that are answers. */
  allow?: number[];
  abort?: AbortSignal;
  confinement?: Confinement;
}

export class GitOutput {
  constructor(
    readonly bytes: Buffer,
    readonly exitCode: number,
  ) {}

  /** Without the last line's end. */
  get text(): string {
    return this.bytes.toString().replace(/\n$/, '');
  }

  /** Of a command that was given `-z`. A name in them that is not UTF-8 survives; see `file-names.ts`. */
  get records(): string[] {
    const { bytes } = this;
    const records: string[] = [];
    for (let start = 0, end = bytes.indexOf(0); end !== -1; start = end + 1, end = bytes.indexOf(0, start)) {
      records.push(decodeName(bytes.subarray(start, end)));
    }
    return records;
  }
}

/** Runs git in `folder`, in a process group of its own, with a deadline. */
export async function git(folder: string, args: string[], options: GitOptions = {}): Promise<GitOutput> {
  const { child, exitCode } = start(folder, args, options);
  const [chunks, code] = await Promise.all([child.stdout.toArray(), exitCode]);
  return new GitOutput(Buffer.concat(chunks), code);
}

/** As `git`, for output of any size: git is held back until each chunk is taken. */
export async function* gitChunks(folder: string, args: string[], options: GitOptions = {}): AsyncGenerator<Buffer> {
  const { child, exitCode } = start(folder, args, options);
  // It is awaited below, unless the reader stops early.
  exitCode.catch(() => {});
  try {
    yield* child.stdout;
    await exitCode;
  } finally {
    child.kill();
  }
}

/**
 * Lends simple-git to `read`, for the settings, remotes and revisions of the user's repository. It waits 50 ms after a
 * command that prints nothing, and the terminal's Ctrl+C reaches its git, so it is not for use between two sessions.
 */
export async function readRepository<T>(folder: string, read: (repository: SimpleGit) => Promise<T>): Promise<T> {
  const env = gitEnvironment();
  let args: string[] = [];
  let startedAt = 0;
  let failure: Error | undefined;
  try {
    const repository = simpleGit({
      baseDir: folder,
      strict: true,
      // The environment is the user's own, and so are the settings that it names.
      allowEnvironment: Object.keys(env),
      allowConfig: ['*'],
      timeout: { block: MAX_RUNNING_MS },
      errors(error, { exitCode, stdErr }) {
        logGit(folder, args, exitCode, startedAt);
        const printed = Buffer.concat(stdErr).toString().trim();
        if (exitCode === null) failure = endedEarly(folder, args);
        // simple-git gives the number of the system's error if it could not start git.
        else if (exitCode < 0) failure = gitNotFound();
        else failure = error && new GitError(commandOf(args), exitCode, printed);
        return failure;
      },
    });
    repository.env(env).outputHandler((_program, _stdout, _stderr, given) => {
      [args, startedAt] = [given, performance.now()];
    });
    return await read(repository);
  } catch (error) {
    throw failure ?? new GitError(commandOf(args), FATAL, messageOf(error));
  }
}

/** The user's environment, less what would point git at another repository or index. */
export const usersEnvironment = (): Environment =>
  Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX|CONFIG_PARAMETERS)$/.test(name),
    ),
  );

/** Nobody is there to answer a prompt, and a mere look must not lock the user's index. */
const gitEnvironment = (): Environment => ({
  ...usersEnvironment(),
  GIT_OPTIONAL_LOCKS: '0',
  GIT_TERMINAL_PROMPT: '0',
});

function start(folder: string, args: string[], options: GitOptions) {
  const { env, abort, confinement } = options;
  abort?.throwIfAborted();
  const child = spawnOnPipes({
    argv: ['git', ...args],
    cwd: folder,
    env: { ...gitEnvironment(), ...env },
    confinement,
  });
  endWhenDue(child, abort);
  return { child, exitCode: exitCodeOf(child, folder, args, options) };
}

async function exitCodeOf(
  child: ChildProcessWithoutNullStreams,
  folder: string,
  args: string[],
  { input, env, allow = [] }: GitOptions,
): Promise<number> {
  const command = commandOf(args);
  const startedAt = performance.now();
  const printed: Buffer[] = [];
  child.stderr.on('data', (chunk: Buffer) => printed.push(chunk));
  child.once('exit', (code) => {
    logGit(folder, args, code, startedAt);
    if (code !== null) setTimeout(() => setImmediate(() => child.stderr.destroy()), LAST_WORDS_MS).unref();
  });
  const closed = new Promise<number | null>((resolve, reject) => child.on('error', reject).on('close', resolve));
  const isWhole = input === undefined || typeof input === 'string' || Buffer.isBuffer(input);
  const written = isWhole ? void child.stdin.end(input) : pipeline(input, child.stdin);
  const [code] = await Promise.all([closed, written]).catch((error: unknown) => {
    if (codeOf(error) !== 'ENOENT') throw error;
    throw existsSync(folder) ? gitNotFound() : new GitError(command, FATAL, `there is no folder ${folder}`);
  });
  if (code === null) {
    const heldOwnIndex = env?.GIT_INDEX_FILE !== undefined && ['update-index', 'write-tree'].includes(command);
    if (heldOwnIndex) rmSync(`${env.GIT_INDEX_FILE}.lock`, { force: true });
    // Git maps files into memory, so it dies if another program shortens one that it is reading.
    if (child.signalCode === 'SIGBUS') throw new GitError(command, EXIT_CODE_OF_SIGBUS, 'short read of a file');
    throw endedEarly(folder, args);
  }
  if (code === 0 || allow.includes(code)) return code;
  throw new GitError(command, code, Buffer.concat(printed).toString().trim());
}

const commandOf = (args: string[]): string =>
  args.find((arg, at) => !arg.startsWith('-') && args[at - 1] !== '-c') ?? '';

function logGit(folder: string, args: string[], exitCode: number | null, startedAt: number): void {
  diagnostics.info({ args, folder, exitCode, milliseconds: Math.round(performance.now() - startedAt) }, 'git');
}

const endedEarly = (folder: string, args: string[]): UserError =>
  new UserError(`git ${commandOf(args)} did not finish in ${folder}, and was ended.`);

const gitNotFound = (): UserError =>
  new UserError(
    'The git program was not found. Install it: the runner needs it for snapshots, even outside a repository.',
  );

/** For each command that is running, what shortens its time. */
const hurriers = new Set<() => void>();
let isStopping = false;

/** The user wants to stop. From now on a git that hangs is ended after a few seconds. */
export function hurryGit(): void {
  isStopping = true;
  for (const hurry of hurriers) hurry();
}

/** Ends git, with its hooks and filters, when it is aborted or its time is up. */
function endWhenDue(child: ChildProcess, abort?: AbortSignal): void {
  const { pid } = child;
  if (pid === undefined) return;
  const group = [isWindows ? pid : -pid];
  const cancellers: (() => void)[] = [];
  const end = (): void => {
    void platform.signal(group, 'terminate');
    cancellers.push(afterRunning(GRACE_MS, () => void platform.signal(group, 'kill')));
  };
  const hurry = (): void => {
    cancellers.push(afterRunning(MAX_RUNNING_AFTER_STOP_MS, end));
  };
  cancellers.push(afterRunning(MAX_RUNNING_MS, end));
  if (isStopping) hurry();
  hurriers.add(hurry);
  abort?.addEventListener('abort', end);
  child.once('close', () => {
    for (const cancel of cancellers) cancel();
    hurriers.delete(hurry);
    abort?.removeEventListener('abort', end);
  });
}
