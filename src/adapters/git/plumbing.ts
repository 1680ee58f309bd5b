import { buffer } from 'node:stream/consumers';
import { codeOf, UserError } from '../../engine/errors.ts';
import type { Environment } from '../process/child.ts';
import { spawnOnPipes } from '../process/spawn.ts';

export interface GitCall {
  cwd: string;
  env?: Environment;
  input?: string | Buffer;
}

export class GitFailure extends Error {}

/** The user's environment, less what would point git at another repository or index. */
export const gitEnvironment = (): Environment =>
  Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX|CONFIG_PARAMETERS)$/.test(name),
    ),
  );

/** Spawns git directly. simple-git waits 50 ms on every silent command, and snapshots run several for each task. */
export async function git(args: string[], { cwd, env = gitEnvironment(), input }: GitCall): Promise<Buffer> {
  const child = spawnOnPipes({ argv: ['git', ...args], cwd, env });
  const closed = new Promise<number | null>((resolve, reject) => child.on('error', reject).on('close', resolve));
  child.stdin.end(input);
  try {
    const [code, stdout, stderr] = await Promise.all([closed, buffer(child.stdout), buffer(child.stderr)]);
    if (code === 0) return stdout;
    throw new GitFailure(`git ${args[0]} failed: ${stderr.toString().trim() || `exit code ${code}`}`);
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw error;
    throw new UserError(
      'The git program was not found. Install it: the runner needs it for snapshots, even outside a repository.',
    );
  }
}

/** The answer to a question that git may answer by failing. */
export const askGit = (args: string[], call: GitCall): Promise<string | null> =>
  git(args, call).then(
    (output) => output.toString().replace(/\n$/, ''),
    (error: unknown) => (error instanceof GitFailure ? null : Promise.reject(error)),
  );

export const splitNul = (output: Buffer | string): string[] => output.toString().split('\0').filter(Boolean);

export const joinNul = (paths: readonly string[]): string => paths.map((path) => `${path}\0`).join('');

export function chunked<T>(items: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}
