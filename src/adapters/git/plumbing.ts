import { isAscii } from 'node:buffer';
import { rmSync } from 'node:fs';
import { constants } from 'node:os';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { codeOf, UserError } from '../../engine/errors.ts';
import { diagnostics } from '../diagnostics/logger.ts';
import type { Environment } from '../process/child.ts';
import { isWindows } from '../process/platform.ts';
import { spawnOnPipes } from '../process/spawn.ts';
import { StandbyShell } from '../process/standby-shell.ts';
import type { Confinement } from '../sandbox/confinement.ts';
import { decodeName, encodeName } from '../store/file-names.ts';
import { endWhenDue } from './git-deadline.ts';

/** Windows allows 32,767 for a whole command. */
const MAX_PATH_ARGUMENT_CHARACTERS = 8000;

const EXIT_CODE_IF_NOT_FOUND = 127;
const EXIT_CODE_OF_SIGBUS = 135;

export type GitInput = string | Buffer | AsyncIterable<Buffer>;

export interface GitCall {
  cwd: string;
  env?: Environment;
  input?: GitInput;
  abort?: AbortSignal;
  confinement?: Confinement;
}

/** Git ran to its end, and failed. */
export class GitFailure extends Error {
  constructor(
    command: string | undefined,
    readonly exitCode: number,
    /** What it wrote to stderr. */
    readonly printed: string,
  ) {
    super(`git ${command} failed: ${printed || `exit code ${exitCode}`}`);
  }
}

/** The user's environment, less what would point git at another repository or index. */
export const gitEnvironment = (): Environment =>
  Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX|CONFIG_PARAMETERS)$/.test(name),
    ),
  );

const readAll = async (stream: Readable): Promise<Buffer> => Buffer.concat(await stream.toArray());

/** Spawns git directly. simple-git waits 50 ms on every silent command, and a task needs some twenty of those. */
export async function git(args: string[], call: GitCall): Promise<Buffer> {
  const { child, succeeded } = startGit(args, call);
  const [output] = await Promise.all([readAll(child.stdout), succeeded]);
  return output;
}

/** As `git`, but quicker, for a command that takes no input and starts no hook, filter or daemon of the user's. */
export async function quickGit(args: string[], call: Pick<GitCall, 'cwd' | 'env'>): Promise<Buffer> {
  if (isWindows) return git(args, call);
  const { cwd, env = gitEnvironment() } = call;
  const startedAt = performance.now();
  const shell = StandbyShell.take();
  endWhenDue(shell);
  const { exitCode, stdout, stderr } = await shell.run({ argv: ['git', ...args], cwd, env });
  logGit({ args, folder: cwd, exitCode, startedAt });
  if (exitCode === EXIT_CODE_IF_NOT_FOUND) throw gitNotFound();
  const signal = Object.entries(constants.signals).find(([, number]) => exitCode === 128 + number)?.[0] ?? null;
  assertSucceeded(args, { cwd, env }, { exitCode: signal ? null : exitCode, signal, printed: stderr });
  return stdout;
}

/** Git's output in chunks. Git is held back until each one is taken, so output of any size fits. */
export async function* gitStream(args: string[], call: GitCall): AsyncGenerator<Buffer> {
  const { child, succeeded } = startGit(args, call);
  // It is awaited below, unless the reader stops early.
  succeeded.catch(() => {});
  try {
    yield* child.stdout;
    await succeeded;
  } finally {
    child.kill();
  }
}

export function logGit({
  startedAt,
  ...command
}: {
  args: string[];
  folder: string;
  exitCode: number | null;
  startedAt: number;
}): void {
  diagnostics.info({ ...command, milliseconds: Math.round(performance.now() - startedAt) }, 'git');
}

function startGit(args: string[], { cwd, env = gitEnvironment(), input, abort, confinement }: GitCall) {
  abort?.throwIfAborted();
  const child = spawnOnPipes({ argv: ['git', ...args], cwd, env, confinement });
  endWhenDue(child, abort);
  const startedAt = performance.now();
  child.once('exit', (exitCode) => logGit({ args, folder: cwd, exitCode, startedAt }));
  const closed = new Promise<number | null>((resolve, reject) => child.on('error', reject).on('close', resolve));
  const isWhole = input === undefined || typeof input === 'string' || Buffer.isBuffer(input);
  const written = isWhole ? void child.stdin.end(input) : pipeline(input, child.stdin);
  const succeeded = Promise.all([closed, readAll(child.stderr), written]).then(
    ([exitCode, printed]) =>
      assertSucceeded(args, { cwd, env }, { exitCode, signal: child.signalCode, printed: printed.toString() }),
    (error: unknown) => {
      throw codeOf(error) === 'ENOENT' ? gitNotFound() : error;
    },
  );
  return { child, succeeded };
}

function assertSucceeded(
  [command = '']: string[],
  { cwd, env }: { cwd: string; env: Environment },
  { exitCode, signal, printed }: { exitCode: number | null; signal: string | null; printed: string },
): void {
  const heldOwnIndex = env.GIT_INDEX_FILE !== undefined && ['update-index', 'write-tree'].includes(command);
  if (exitCode === null && heldOwnIndex) rmSync(`${env.GIT_INDEX_FILE}.lock`, { force: true });
  // Git maps files into memory, so it dies if another program shortens one that it is reading.
  if (signal === 'SIGBUS') throw new GitFailure(command, EXIT_CODE_OF_SIGBUS, 'short read of a file');
  if (exitCode === null) throw new UserError(`git ${command} did not finish in ${cwd}, and was ended.`);
  if (exitCode !== 0) throw new GitFailure(command, exitCode, printed.trim());
}

const gitNotFound = (): UserError =>
  new UserError(
    'The git program was not found. Install it: the runner needs it for snapshots, even outside a repository.',
  );

/** The answer to a question that git may answer by failing. */
export const askGit = (args: string[], call: GitCall): Promise<string | null> =>
  git(args, call).then(
    (output) => output.toString().replace(/\n$/, ''),
    (error: unknown) => (error instanceof GitFailure ? null : Promise.reject(error)),
  );

/** The records of output that git wrote with `-z`. A name in them that is not UTF-8 survives; see `file-names.ts`. */
export function splitNul(output: Buffer): string[] {
  const records: string[] = [];
  for (let start = 0, end = output.indexOf(0); end !== -1; start = end + 1, end = output.indexOf(0, start)) {
    records.push(decodeName(output.subarray(start, end)));
  }
  return records;
}

export const joinNul = (records: readonly string[]): Buffer => encodeName(records.map((each) => `${each}\0`).join(''));

/** Arguments that spare git a look at other paths. None if these do not fit on a command line, so expect others too. */
export function limitedTo(paths: readonly string[]): string[] {
  const names = paths.join(' ');
  return names.length < MAX_PATH_ARGUMENT_CHARACTERS && isAscii(Buffer.from(names)) ? ['--', ...paths] : [];
}

/** A path as git reads it from a line of input, whatever bytes are in it. */
export function quotedPath(path: string): string {
  const escaped = [...encodeName(path)].map((byte) => `\\${byte.toString(8).padStart(3, '0')}`);
  return `"${escaped.join('')}"`;
}
