import type { ChildProcess } from 'node:child_process';
import { simpleGit } from 'simple-git';
import { messageOf } from '../../engine/errors.ts';
import type { Environment } from '../process/child.ts';
import { endWhenDue } from './git-deadline.ts';
import { gitEnvironment, logGit } from './plumbing.ts';
import { inOwnProcessGroup } from './simple-git-process.ts';

export interface UserGit {
  /** Rejects with all that git and its hooks printed. */
  run(args: string[], input?: string | Buffer): Promise<string>;
  /** As `run`, for content and file names, which need not be UTF-8. */
  bytes(args: string[], input?: string | Buffer): Promise<Buffer>;
  /** The trimmed answer, or null if git ran to its end and answered by failing. */
  ask(args: string[]): Promise<string | null>;
}

export class UserGitError extends Error {
  constructor(
    message: string,
    /** Null if git could not be started, or was ended. */
    readonly exitCode: number | null,
  ) {
    super(message);
  }
}

interface Command {
  folder: string;
  env: Environment;
  args: string[];
  input: string | Buffer | undefined;
}

/** The user's own repository, with their settings, identity and hooks. */
export function userGit(folder: string, extra: Record<string, string> = {}): UserGit {
  const env = { ...gitEnvironment(), GIT_OPTIONAL_LOCKS: '0', GIT_TERMINAL_PROMPT: '0', ...extra };
  const bytes: UserGit['bytes'] = (args, input) => execute({ folder, env, args, input });
  const run: UserGit['run'] = async (args, input) => (await bytes(args, input)).toString();
  return {
    run,
    bytes,
    async ask(args) {
      try {
        return (await run(args)).trim();
      } catch (error) {
        if (error instanceof UserGitError && error.exitCode !== null) return null;
        throw error;
      }
    },
  };
}

async function execute({ folder, env, args, input }: Command): Promise<Buffer> {
  const startedAt = performance.now();
  let exitCode: number | null = null;
  let stdout: Buffer[] = [];
  let stderr: Buffer[] = [];
  try {
    const git = simpleGit({
      baseDir: folder,
      strict: true,
      // The environment is the user's own, and their hooks need all of it.
      allowEnvironment: Object.keys(env),
      allowConfig: ['*'],
      // Left alone, a failure that prints nothing to stderr counts as a success.
      errors(_, result) {
        exitCode = result.exitCode !== null && result.exitCode >= 0 ? result.exitCode : null;
        stdout = result.stdOut;
        stderr = result.stdErr;
        return undefined;
      },
    });
    const onSpawn = (child: ChildProcess): void => {
      child.stdin?.on('error', () => {}).end(input);
      endWhenDue(child);
    };
    await inOwnProcessGroup(git, onSpawn).env(env).raw(args);
  } catch (error) {
    throw new UserGitError(`git ${args[0]} could not be run in ${folder}: ${messageOf(error)}`, null);
  } finally {
    logGit({ args, folder, exitCode, startedAt });
  }
  if (exitCode === 0) return Buffer.concat(stdout);
  const printed = Buffer.concat([...stdout, ...stderr]).toString();
  const ending = exitCode === null ? 'did not finish' : `exited ${exitCode}`;
  throw new UserGitError(printed.trim() || `git ${args[0]} ${ending}`, exitCode);
}
