import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Confinement } from '../../sandbox/confinement.ts';
import type { Location } from '../locate.ts';
import { askGit, type GitCall, GitFailure, type GitInput, git, gitEnvironment, gitStream } from '../plumbing.ts';

const OPERATIONS = {
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  BISECT_LOG: 'bisection',
};

export interface Head {
  /** A full ref name. Null for a detached HEAD. */
  branch: string | null;
  /** Null before the first commit. */
  commit: string | null;
  operation: string | null;
}

export interface CallOptions {
  input?: GitInput;
  /** Takes the place of the user's index. */
  index?: string;
  env?: Record<string, string>;
  confinement?: Confinement;
}

/** A repository of the user's that is being committed to, with their settings, identity and filters. */
export class Target {
  private readonly environment = gitEnvironment();

  constructor(
    readonly location: Location,
    private readonly abort?: AbortSignal,
  ) {}

  get idLength(): number {
    return this.location.objectFormat === 'sha256' ? 64 : 40;
  }

  run(args: string[], options: CallOptions = {}): Promise<Buffer> {
    return git(args, this.callWith(options));
  }

  async line(args: string[], options: CallOptions = {}): Promise<string> {
    return (await this.run(args, options)).toString().trim();
  }

  stream(args: string[]): AsyncIterable<Buffer> {
    return gitStream(args, this.callWith({}));
  }

  /** For a command that says "none" by exiting 1. */
  async runOrNothing(args: string[], options: CallOptions = {}): Promise<Buffer> {
    try {
      return await this.run(args, options);
    } catch (error) {
      if (error instanceof GitFailure && error.exitCode === 1) return Buffer.alloc(0);
      throw error;
    }
  }

  async head(): Promise<Head> {
    const answer = await askGit(['rev-parse', 'HEAD', '--symbolic-full-name', 'HEAD', '--'], this.callWith({}));
    const [commit = null, name = await this.line(['symbolic-ref', 'HEAD'])] = answer?.split('\n') ?? [];
    const under = Object.entries(OPERATIONS).find(([mark]) => existsSync(join(this.location.gitFolder, mark)));
    return { branch: name === 'HEAD' ? null : name, commit, operation: under?.[1] ?? null };
  }

  /** Stores a file's content as `git add` would, with the filters and line ends of its path. */
  store(path: string, content: GitInput): Promise<string> {
    return this.line(['hash-object', '-w', '--stdin', `--path=${path}`], { input: content });
  }

  /** The id that `store` would give. */
  idOf(path: string, content: GitInput): Promise<string> {
    return this.line(['hash-object', '--stdin', `--path=${path}`], { input: content });
  }

  emptyTree(): Promise<string> {
    return this.line(['hash-object', '-t', 'tree', '--stdin']);
  }

  private callWith({ input, index, env, confinement }: CallOptions): GitCall {
    const all = { ...this.environment, GIT_TERMINAL_PROMPT: '0', GIT_INDEX_FILE: index, ...env };
    return { cwd: this.location.top, env: all, input, confinement, abort: this.abort };
  }
}
