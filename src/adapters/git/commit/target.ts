import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { TASK_TRAILER } from '../../../engine/land/commit-message.ts';
import { oneLine } from '../../../engine/text/clean.ts';
import { FATAL, type GitInput, type GitOptions, type GitOutput, git, gitChunks, NO } from '../git.ts';
import type { Location } from '../locate.ts';

const OPERATIONS = {
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  BISECT_LOG: 'bisection',
};

/** A repository that keeps its refs in a reftable has no files for these. */
const MARKS_THAT_ARE_REFS = ['CHERRY_PICK_HEAD', 'REVERT_HEAD'];

export interface Head {
  /** A full ref name. Null for a detached HEAD. */
  branch: string | null;
  /** Null before the first commit. */
  commit: string | null;
  operation: string | null;
}

interface CallOptions extends Omit<GitOptions, 'abort'> {
  /** Takes the place of the user's index. */
  index?: string;
}

/** A repository of the user's that is being committed to, with their settings, identity and filters. */
export class CommitTarget {
  constructor(
    readonly location: Location,
    private readonly abort?: AbortSignal,
  ) {}

  get idLength(): number {
    return this.location.objectFormat === 'sha256' ? 64 : 40;
  }

  run(args: string[], { index, env, ...options }: CallOptions = {}): Promise<GitOutput> {
    return git(this.location.top, args, { ...options, env: { GIT_INDEX_FILE: index, ...env }, abort: this.abort });
  }

  stream(args: string[]): AsyncIterable<Buffer> {
    return gitChunks(this.location.top, args, { abort: this.abort });
  }

  async head(): Promise<Head> {
    const answer = await this.run(['rev-parse', 'HEAD', '--symbolic-full-name', 'HEAD', '--'], { allow: [FATAL] });
    const lines = answer.exitCode === 0 ? answer.text.split('\n') : [];
    const [commit = null, name = (await this.run(['symbolic-ref', 'HEAD'])).text] = lines;
    return { branch: name === 'HEAD' ? null : name, commit, operation: await this.operation() };
  }

  private async operation(): Promise<string | null> {
    const { gitFolder, commonFolder } = this.location;
    const hasReftable = existsSync(join(commonFolder, 'reftable'));
    for (const [mark, operation] of Object.entries(OPERATIONS)) {
      if (existsSync(join(gitFolder, mark))) return operation;
      if (!hasReftable || !MARKS_THAT_ARE_REFS.includes(mark)) continue;
      if ((await this.run(['rev-parse', '--quiet', '--verify', mark], { allow: [NO] })).exitCode === 0)
        return operation;
    }
    return null;
  }

  /** Stores a file's content as `git add` would, with the filters and line ends of its path. */
  async store(path: string, content: GitInput): Promise<string> {
    return (await this.run(['hash-object', '-w', '--stdin', `--path=${path}`], { input: content })).text;
  }

  /** The id that `store` would give. */
  async idOf(path: string, content: GitInput): Promise<string> {
    return (await this.run(['hash-object', '--stdin', `--path=${path}`], { input: content })).text;
  }

  async emptyTree(): Promise<string> {
    return (await this.run(['hash-object', '-t', 'tree', '--stdin'])).text;
  }
}

const SUBJECTS_SHOWN = 8;

/** The first lines of the latest commits, other than merges and the runner's own. */
export async function recentSubjectsIn(target: CommitTarget): Promise<string[]> {
  const byPeople = ['--no-merges', '--basic-regexp', '--invert-grep', `--grep=^${TASK_TRAILER}: `];
  const shape = ['--no-show-signature', '--ignore-missing', '--format=%s', `-${SUBJECTS_SHOWN}`];
  const subjects = (await target.run(['log', ...byPeople, ...shape, 'HEAD', '--'])).text;
  return subjects.split('\n').flatMap((subject) => oneLine(subject, 100) || []);
}
