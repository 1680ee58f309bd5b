import type { AgentName } from './config/schema.ts';
import type { NewEvent, RunEvent } from './run/events.ts';
import type { Check, CheckResult } from './verify/checks.ts';
import type { Evidence } from './verify/evidence.ts';

/** All that the engine can do to the world. `src/cli` fills it from `src/adapters`. */
export interface Ports {
  journal: Journal;
  files: RunFiles;
  checklist: ChecklistFile;
  snapshots: Snapshots;
  outsideFiles: OutsideFiles;
  agents: Agents;
  checks: Checks;
  syntax: Syntax;
  secrets: Secrets;
  /** Null unless tasks are committed. */
  repository: Repository | null;
}

export interface Journal {
  /** Returns the event as it was stored, once it is on disk. */
  append(event: NewEvent): RunEvent;
  /** Throws the cause if the log is gone or was altered. */
  verify(): void;
}

/** The run's folder. Names are relative to it. */
export interface RunFiles {
  locate(name: string): string;
  read(name: string): string | null;
  /** For people to read: known secrets are masked. */
  write(name: string, text: string): void;
  /** For the runner to rely on: exact, atomic and flushed. */
  keep(name: string, text: string): void;
  /** Masks a folder's files again, after new secrets have become known. */
  scrub(folder: string): void;
  /** What was noted when the last launch was killed: the time, and the checklist as it then stood. */
  lastBreath(): { at: number; checklist: string | null } | null;
}

export interface ChecklistFile {
  path: string;
  read(): string;
  write(text: string): void;
  assertWritable(): void;
  /** The specification files that lie beside it. */
  companions(): string[];
}

export interface Change {
  path: string;
  kind: Evidence['files'][number]['kind'];
  from?: string;
  /** Blob ids; null where the file does not exist. */
  before: string | null;
  after: string | null;
  modeBefore: string;
  modeAfter: string;
  modeChanged: boolean;
  /** Or too large to compare as text. */
  binary: boolean;
  added: number;
  removed: number;
}

/** A change's two sides: empty where the file does not exist, null where it is binary or too large to read. */
export type Texts = (change: Change) => Promise<{ before: string | null; after: string | null }>;

/** By path: the content to put there, or null to remove the file. */
export type Overrides = Record<string, { blob: string } | { text: string } | null>;

export interface Snapshots {
  /** The id of the workspace's present content. */
  take(): Promise<string>;
  changes(from: string, to: string): Promise<Change[]>;
  /** A reader for these changes, which fetches contents in batches. */
  texts(changes: Change[]): Texts;
  /** For reading. */
  patch(from: string, to: string, changes: Change[]): Promise<string>;
  /** For `git apply`: byte for byte, binary files included. */
  savePatch(from: string, to: string, changes: Change[], file: string): Promise<void>;
  paths(tree: string): Promise<string[]>;
  emptyFolders(): Promise<string[]>;
  /** When the file was last written or moved; 0 if it is not there. */
  touchedAt(path: string): number;
  /** Takes these changes back. Returns the paths that it left alone, because later edits to them conflict. */
  undo(changes: Change[]): Promise<string[]>;
}

/** Protected files that no snapshot holds: git hooks, and a settings file outside the workspace. */
export interface OutsideFiles {
  capture(): Record<string, string>;
  /** The paths that differ from `captured`, less those modified after `until`. */
  changedSince(captured: Record<string, string>, until?: number): string[];
  restore(captured: Record<string, string>, paths: string[]): void;
}

export interface Target {
  agent: AgentName;
  /** Null for the agent's own default. */
  model: string | null;
}

export type LimitCause = 'quota' | 'rate' | 'outage' | 'network';

export type SessionOutcome =
  | { kind: 'replied'; reply: string }
  | { kind: 'failed' | 'timeout'; message: string }
  | { kind: 'unavailable'; message: string; remedy: string }
  | { kind: 'limited'; message: string; cause: LimitCause; resetAt: number | null };

export interface SessionResult {
  outcome: SessionOutcome;
  tokens: number | null;
  costUsd: number | null;
  /** The model as the agent itself named it. */
  model: string | null;
}

export interface SessionRequest {
  target: Target;
  prompt: string;
  /** In the run's folder: where the session's prompt and output are kept. */
  promptFile: string;
  outputFile: string;
  taskTimeoutMs: number;
  sessionTimeoutMs: number;
  mayUseGit: boolean;
  /** Whether a reply carries a marker. */
  isConclusive(reply: string): boolean;
}

export interface Session {
  result: Promise<SessionResult>;
  /** Resolves when every process of the session is dead. */
  close(): Promise<void>;
}

export interface Agents {
  /** Checks that the agent can work and knows the model. Returns the target with the model's id. */
  resolve(target: Target, signal: AbortSignal): Promise<Target>;
  start(request: SessionRequest, signal: AbortSignal): Session;
  sharesQuota(one: Target, other: Target): boolean;
  /** For each of `targets`: when its quota returns, if it is known to be spent. Spends none. */
  spentUntil(targets: Target[], signal: AbortSignal): Promise<(number | null)[]>;
}

export interface Checks {
  detect(): Check[];
  /** `root` is a copy of the workspace to run in. Output is added to `outputFile`. */
  run(check: Check, outputFile: string, signal: AbortSignal, root?: string): Promise<CheckResult>;
  inCopy<T>(tree: string, overrides: Overrides, use: (root: string) => Promise<T>): Promise<T>;
}

export interface Syntax {
  /** True only if the two differ in nothing but comments and layout. */
  isCosmetic(path: string, before: string, after: string): Promise<boolean>;
  /** True only if all that was there is untouched, and what is new cannot affect it. */
  onlyAddsTests(path: string, before: string, after: string): Promise<boolean>;
  /** Assertions that can run and fail, and tests that have none. */
  countAssertions(path: string, text: string): Promise<{ assertions: number; emptyTests: number }>;
}

export interface Secrets {
  scan(path: string, text: string): Promise<{ value: string; line: number; what: string; inUrl: boolean }[]>;
  mask(text: string): string;
  /** How many values are being masked. */
  known(): number;
}

export interface CommitRequest {
  subject: string;
  body: string;
  /** Names the run and the task, so that a commit is never made twice. */
  trailer: string;
  changes: Change[];
  /** Cuts a slow hook short. */
  signal: AbortSignal;
}

export interface Repository {
  /** Throws the remedy if git could not make a commit here. */
  assertCanCommit(): Promise<void>;
  /** Uncommitted paths in the workspace, other than the checklist. */
  dirtyPaths(): Promise<string[]>;
  /** Whether the commit with this trailer has been made. */
  has(trailer: string): Promise<boolean>;
  commit(request: CommitRequest): Promise<{ commit: string } | { refused: string; byHook: boolean }>;
}

/** Output as lines, which may hold colour codes and nothing else that a terminal acts on. */
export interface Pane {
  readonly length: number;
  line(index: number): string;
}

/** What is going on this instant, and is not worth a place in the log. */
export interface Live {
  /** The file that `pane` will be saved as. */
  file: string;
  pane: Pane;
  bytes: number;
  lastOutputAt: number;
  /** Set while an agent's PTY can take keys. */
  keyboard?: { type(keys: string): void; hold(held: boolean): void };
}

/** Where adapters show what is going on. */
export interface Monitor {
  show(live: Live | null): void;
  /** Whether anybody reads what is printed. */
  isPrinting: boolean;
  /** Whole lines of agent or check output, as plain text. */
  print(text: string): void;
}
