import { UserError } from '../errors.ts';
import type { ListedCommit } from '../land/ports.ts';

/** Where a repository's branches are published. */
export interface Remotes {
  /** `addresses` are those that it pushes to and fetches from, in that order. */
  list(repository: string): Promise<{ name: string; addresses: string[] }[]>;
  setting(repository: string, name: string): Promise<string | null>;
  /** Null if git does not know it. */
  defaultBranch(repository: string, remote: string): Promise<string | null>;
  /** The commits up to `tip` that git has not seen on these remotes, and that lead to none of `excluded`. Newest first. */
  unpublished(repository: string, tip: string, remotes: string[], excluded: string[]): Promise<ListedCommit[]>;
  /** The commits that submodules have gained since `from`, and that their remotes lack. The innermost comes first. */
  unpublishedInSubmodules(repository: string, from: string, to: string): Promise<{ folder: string; commit: string }[]>;
  /** Never with force. */
  push(repository: string, remote: string, commit: string, branch: string): ProgramResult;
  /** Returns the branch's commit. `source` is a remote or an address. */
  fetch(repository: string, source: string, branch: string): Promise<string>;
}

export interface ProgramResult {
  hasSucceeded: boolean;
  /** The end of it, in one line. */
  printed: string;
}

/** GitHub, through its CLI. `folder` tells that which repository is meant. */
export interface GitHub {
  /** Throws unless gh is there and signed in. */
  assertReady(folder: string): Promise<void>;
  /** The body is written to `bodyFile`. Without `base`, the remote's default branch is meant. */
  createPullRequest(
    folder: string,
    request: { head: string; base?: string; title: string; body: string; bodyFile: string; isDraft: boolean },
  ): ProgramResult;
  /** Those from a branch of this name, newest first. */
  pullRequestsOf(
    folder: string,
    branch: string,
  ): Promise<{ address: string; isOpen: boolean; head: string; owner: string | null }[]>;
  readIssue(folder: string, number: number): Promise<{ number: number; title: string; body: string }>;
  open(folder: string, address: string): PullRequest;
}

/** GitHub cannot answer now. `until` is when a rate limit ends, and null for any other cause. */
export class GitHubUnavailable extends UserError {
  constructor(
    message: string,
    readonly until: number | null,
  ) {
    super(message);
  }
}

/** Each list has all of its pages. */
export interface PullRequest {
  status(): Promise<PullRequestStatus>;
  /** `revision` is a commit or a branch of the repository that it goes to. */
  checksOf(revision: string): Promise<CiCheck[]>;
  logOf(check: CiCheck): Promise<string>;
  /** The comments of one thread are in the order in which they were written. */
  conversation(): Promise<Comment[]>;
  /** False if GitHub will not say. */
  mayWrite(login: string): Promise<boolean>;
  reply(comment: Comment, text: string): Promise<void>;
  resolve(thread: Thread): Promise<void>;
}

export interface PullRequestStatus {
  state: 'open' | 'merged' | 'closed';
  head: string;
  base: { branch: string; repository: string; address: string };
  isFromFork: boolean;
  /** Null while GitHub works it out. */
  hasConflict: boolean | null;
}

export interface CiCheck {
  name: string;
  /** `stopped`: it was cancelled, or waits for a person. */
  result: 'running' | 'passed' | 'failed' | 'stopped';
  /** What it says of itself. */
  summary: string;
  /** Null unless it is a job of GitHub Actions, whose log can be read. */
  job: number | null;
}

/** A comment on the pull request or on one of its lines, or the summary of a review. */
export interface Comment {
  id: string;
  author: string;
  /** It was written by the account that gh is signed in to. */
  isOwn: boolean;
  text: string;
  address: string;
  thread: Thread | null;
}

export interface Thread {
  id: string;
  /** GitHub's number for its first comment, to which replies go. */
  firstComment: number;
  isResolved: boolean;
  /** A path, with the line if that is known. */
  place: string;
  /** The lines of the diff that it is about. */
  code: string;
}
