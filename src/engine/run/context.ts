import type { Box } from '../checklist/model.ts';
import { type Permissions, permissionsFor } from '../checklist/permissions.ts';
import type { Settings } from '../config/schema.ts';
import type { Permission } from '../config/task-options.ts';
import type { Ports } from '../ports.ts';
import { type Protection, protectionFor } from '../verify/protected.ts';
import { ChecklistKeeper } from './checklist-keeper.ts';
import type { NewEvent, RunEvent, Worktree } from './events.ts';
import { apply } from './fold.ts';
import type { RunState, TaskRecord } from './state.ts';

export interface RunOptions {
  runId: string;
  launch: string;
  /** Where the agent works: the worktree, if there is one. */
  workspace: string;
  worktree: Worktree | null;
  /** Relative to the workspace, even if it lies outside. */
  settingsFile: string | null;
  command: string;
  task: string | null;
  maxTasks: number | null;
  allow: Permission[];
  allowDirty: boolean;
  /** The key of a halted task that the operator accepts unverified. */
  accept: string | null;
  /** Somebody can answer a question on screen. */
  attended: boolean;
  notices: string[];
}

/** What the steps of one launch share. Whatever must outlive the launch goes through `record`. */
export class Run {
  readonly checklist: ChecklistKeeper;
  readonly protection: Protection;
  /** The previous launch died without ending. */
  readonly crashed: boolean;
  readonly launchedAt = Date.now();
  readonly maxAttempts: number;
  /** Counts for this launch alone. */
  readonly tally = { sessions: 0, tasks: 0, tokens: 0, released: 0 };
  /** The key of the box that `--task` chose. Its id may be a line number, which edits would move. */
  scope: string | null = null;
  selected: Box | null = null;
  pauseRequested = false;
  private given: Box | null = null;
  private tree: string | null = null;
  private wake = (): void => {};

  constructor(
    readonly ports: Ports,
    readonly settings: Settings,
    readonly options: RunOptions,
    readonly state: RunState,
    private readonly announce: (event: RunEvent) => void,
  ) {
    this.checklist = new ChecklistKeeper(ports.checklist, ports.files, settings.checklist);
    this.protection = protectionFor(settings.gates, options.settingsFile);
    this.crashed = state.launch !== null && state.ended === null;
    this.maxAttempts = settings.retry.maxRetries + 1;
  }

  record(event: NewEvent): void {
    this.absorb(this.ports.journal.append(event));
  }

  absorb(event: RunEvent): void {
    apply(this.state, event);
    this.announce(event);
    this.wake();
  }

  notice(level: 'info' | 'warning', message: string): void {
    if (!this.state.notices.some((known) => known.message === message)) this.record({ type: 'notice', level, message });
  }

  get box(): Box {
    if (!this.selected) throw new Error('no task is selected');
    return this.selected;
  }

  /** The task as it was worded when this launch took it up: an agent's notes in the checklist must not widen what counts. */
  get asGiven(): Box {
    if (this.given?.key !== this.box.key) this.given = this.box;
    return { ...this.given, options: this.box.options };
  }

  /** After a pause the wording is the user's again. */
  trustWording(): void {
    this.given = null;
  }

  get task(): TaskRecord {
    const task = this.state.tasks.get(this.box.key);
    if (!task) throw new Error('the selected task was never opened');
    return task;
  }

  get permissions(): Permissions {
    return permissionsFor(this.asGiven, this.options.allow, this.settings.checklist.inferPermissions);
  }

  /** The workspace's content id. It is taken anew only after `touch`. */
  async currentTree(): Promise<string> {
    this.tree ??= await this.ports.snapshots.take();
    return this.tree;
  }

  /** Says that the workspace may have changed. */
  touch(): void {
    this.tree = null;
  }

  togglePause(): void {
    this.pauseRequested = !this.pauseRequested;
    this.wake();
  }

  /** Waits for `done`. The clock is read each second, so a deadline holds although the machine slept. */
  async until(done: () => boolean, signal: AbortSignal, deadline = Number.POSITIVE_INFINITY): Promise<void> {
    const wake = (): void => this.wake();
    signal.addEventListener('abort', wake);
    while (!signal.aborted && !done() && Date.now() < deadline) {
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, Math.min(1000, deadline - Date.now()));
        this.wake = () => resolve(clearTimeout(timer));
      });
    }
    signal.removeEventListener('abort', wake);
    this.touch();
    signal.throwIfAborted();
  }
}
