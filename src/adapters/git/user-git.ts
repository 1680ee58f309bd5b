import { GitError, simpleGit } from 'simple-git';
import { gitEnvironment } from './plumbing.ts';

const SILENCE_MS = 30 * 60_000;

export interface UserGit {
  /** Rejects with all that git and its hooks printed. */
  run(args: string[], input?: string | Buffer): Promise<string>;
  /** The trimmed answer, or null if git answers by failing. */
  ask(args: string[]): Promise<string | null>;
}

/** The user's own repository, with their settings, identity and hooks. */
export function userGit(folder: string, extra: Record<string, string> = {}, abort?: AbortSignal): UserGit {
  const env = { ...gitEnvironment(), GIT_OPTIONAL_LOCKS: '0', GIT_TERMINAL_PROMPT: '0', ...extra };
  const run: UserGit['run'] = (args, input) =>
    simpleGit({
      baseDir: folder,
      strict: true,
      abort,
      // The environment is the user's own, and their hooks need all of it.
      allowEnvironment: Object.keys(env),
      allowConfig: ['*'],
      timeout: { block: SILENCE_MS },
      // An empty input would hang.
      input: () => (input?.length ? input : undefined),
      // Left alone, a failure that prints nothing to stderr counts as a success.
      errors: (error, { exitCode, stdOut, stdErr }) =>
        exitCode === 0
          ? error
          : new GitError(
              undefined,
              Buffer.concat([...stdOut, ...stdErr])
                .toString()
                .trim() || `git ${args[0]} exited ${exitCode}`,
            ),
    })
      .env(env)
      .raw(args);
  return {
    run,
    ask: (args) =>
      run(args).then(
        (answer) => answer.trim(),
        () => null,
      ),
  };
}
