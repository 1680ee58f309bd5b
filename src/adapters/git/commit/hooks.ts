import { GitError } from '../../../engine/errors.ts';
import type { Confinement } from '../../process/spawn.ts';
// The commit is made by plumbing, which runs no hooks, so that nothing but the verified tree can get into it.

import { accessSync, constants } from 'node:fs';
import { join } from 'node:path';
import type { CommitTarget } from './target.ts';

export type HookName = 'pre-commit' | 'prepare-commit-msg' | 'commit-msg' | 'post-commit';

/** An alias that runs its arguments, with their output on stderr. Unlike `git hook run`, every git has aliases. */
const RUN_ALIAS = 'alias.agy-runner-hook=!exec 1>&2;';

export interface HookSandbox {
  /** `index` is the one that the hook is given. */
  forHook(top: string, index: string | undefined): Confinement;
}

export class HookRefusal extends Error {
  constructor(
    readonly hook: HookName,
    message: string,
  ) {
    super(message);
  }
}

export class Hooks {
  /** `configured` are the hooks that git's settings name, which only `git hook run` knows how to start. */
  constructor(
    private readonly target: CommitTarget,
    private readonly configured: ReadonlySet<string>,
    private readonly sandbox: HookSandbox | null,
  ) {}

  has(name: HookName): boolean {
    if (this.configured.has(name)) return true;
    try {
      accessSync(this.fileOf(name), constants.X_OK);
      return true;
    } catch {
      return false;
    }
  }

  /** Throws a `HookRefusal` with what the hook printed. */
  async run(name: HookName, args: string[], index?: string): Promise<void> {
    if (!this.has(name)) return;
    const command = this.configured.has(name)
      ? ['hook', 'run', '--ignore-missing', name, '--']
      : ['-c', RUN_ALIAS, 'agy-runner-hook', this.fileOf(name)];
    const confinement = this.sandbox?.forHook(this.target.location.top, index);
    const env = { GIT_EDITOR: ':', GIT_OPTIONAL_LOCKS: process.env.GIT_OPTIONAL_LOCKS };
    try {
      await this.target.run([...command, ...args], { index, confinement, env });
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      throw new HookRefusal(name, error.printed || `the ${name} hook exited ${error.exitCode}`);
    }
  }

  private fileOf(name: HookName): string {
    return join(this.target.location.hooksFolder, name);
  }
}
