import { EventEmitter, once } from 'node:events';
import { byUrgency } from '../log/stage.ts';
import type { Submission, TaskRecord } from '../log/state.ts';

/** A candidate's entry in the queue. */
export interface QueueEntry {
  task: TaskRecord;
  submission: Submission;
  /** It lands if it passes. Otherwise a proof or a review comes first, and it leaves the queue for that. */
  isLanding: boolean;
  /** The tree on which its checks failed when they ran ahead. */
  redTree: string | null;
}

/** Which candidates are being checked, and in which order they are to land. None of it outlives the launch. */
export class Queue {
  /** It grows with every change. */
  version = 0;
  private readonly waiting = new Set<QueueEntry>();
  private readonly admitted = new Set<QueueEntry>();
  /** The keys of the tasks that have asked for a turn alone. While the first has it, no other task lands. */
  private readonly turns = new Set<string>();
  private readonly changes = new EventEmitter().setMaxListeners(0);

  constructor(private readonly room: () => number) {}

  /** The entries that are to land, in their order. */
  get line(): QueueEntry[] {
    return [...this.admitted].filter(({ isLanding }) => isLanding);
  }

  /** Waits until there is room for the entry, and keeps it in the queue until `action` has ended. */
  async during<T>(entry: QueueEntry, signal: AbortSignal, action: () => Promise<T>): Promise<T> {
    this.waiting.add(entry);
    try {
      while (this.next() !== entry) await this.changeSince(this.version, signal);
      this.waiting.delete(entry);
      this.admitted.add(entry);
      this.announceChange();
      return await action();
    } finally {
      this.waiting.delete(entry);
      this.admitted.delete(entry);
      this.announceChange();
    }
  }

  /** Resolves once the head will stay as it is until this task lands, or `endTurn` is called. */
  async takeTurn(key: string, signal: AbortSignal): Promise<void> {
    this.turns.add(key);
    while (this.turnHolder !== key || this.line.length > 0) await this.changeSince(this.version, signal);
  }

  endTurn(key: string): void {
    if (this.turns.delete(key)) this.announceChange();
  }

  async changeSince(version: number, signal: AbortSignal): Promise<void> {
    if (version === this.version) await once(this.changes, 'change', { signal });
  }

  announceChange(): void {
    this.version++;
    this.changes.emit('change');
  }

  private get turnHolder(): string | undefined {
    return this.turns.values().next().value;
  }

  private next(): QueueEntry | undefined {
    if (this.admitted.size >= this.room()) return undefined;
    const mayEnter = ({ task, isLanding }: QueueEntry): boolean =>
      !isLanding || (this.turnHolder ?? task.key) === task.key;
    return [...this.waiting].filter(mayEnter).sort((one, other) => byUrgency(one.submission, other.submission))[0];
  }
}
