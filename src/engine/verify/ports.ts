import type { Copy, Texts } from './changes.ts';
import type { Check, CheckResult } from './checks.ts';

export interface Syntax {
  /** True only if the two differ in nothing but comments and layout. */
  isCosmetic(path: string, before: string, after: string): Promise<boolean>;
  /** True only if all that was there is untouched, and what is new cannot affect it. */
  onlyAddsTests(path: string, before: string, after: string): Promise<boolean>;
  /** True only if all that was there is untouched, and the rest is tests and their helpers. */
  keepsOldTests(path: string, before: string, after: string): Promise<boolean>;
  newFunctions(path: string, before: string, after: string): Promise<NewFunction[]>;
  /**
   * `after`, with all of its declarations and less of what they do. `functions`: the new ones are emptied, and the others
   * have their old bodies. `values`: the new variables hold nothing. A list: the new functions with these ids are emptied.
   * Null if that changes nothing, or cannot be done in this language.
   */
  rewriteBodies(
    path: string,
    before: string,
    after: string,
    which: 'functions' | 'values' | number[],
  ): Promise<string | null>;
  /** The strings and numbers that code compares with or returns, as they are written. */
  decidingLiterals(path: string, text: string): Promise<string[]>;
  countAssertions(
    path: string,
    before: string,
    after: string,
  ): Promise<{ before: AssertionCounts; after: AssertionCounts }>;
}

export interface NewFunction {
  /** Unique in its file. */
  id: number;
  /** Empty for a callback. */
  name: string;
  /** It is only a "not implemented" error, or a TODO. */
  isStub: boolean;
  canBeEmptied: boolean;
}

export interface AssertionCounts {
  /** Those that can run and fail. */
  assertions: number;
  /** Tests that have none. */
  emptyTests: number;
}

export interface FoundSecret {
  value: string;
  line: number;
  what: string;
  inUrl: boolean;
  /** It may well be harmless, as an example or a password for development is. */
  isDoubtful: boolean;
}

/** A file's text, whole or as it is read. */
export type Content = string | AsyncIterable<string>;

/** A scan ends when it has found this many, so that its memory is bounded. */
export const MAX_SECRETS_PER_FILE = 10_000;

export interface Secrets {
  /** Finds secrets in a file's text. Each one that it finds is masked from then on. */
  scan(path: string, content: Content): Promise<FoundSecret[]>;
  mask(text: string): string;
  /** Each line of `text` is a path or something that the user wrote. `mask` leaves those whole from then on. */
  spare(text: string): void;
  /** Takes the values of the `.env` files in this workspace for the user's secrets too. */
  learnFrom(workspace: string): void;
  /** How many values are being masked. */
  known(): number;
}

/** The tree that the task began from. Each question costs a process, so a verdict asks only when it must. */
export interface BaseFiles {
  paths(): Promise<string[]>;
  /** Null if there is no such file. */
  read(path: string): Promise<string | null>;
  /** For each of `texts` that is found: the files that hold it. */
  search(texts: string[]): Promise<Map<string, string[]>>;
}

/** How a verdict reads the candidate's files. */
export interface Readers {
  base: BaseFiles;
  texts: Texts;
  syntax: Syntax;
}

/** How a verdict gets the results of checks on the candidate. It asks only for the runs that it needs. */
export interface CheckRunner {
  run(checks: Check[]): Promise<CheckResult[]>;
  runInCopy(copy: Copy, checks: Check[]): Promise<CheckResult[]>;
}
