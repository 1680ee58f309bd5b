import { EventEmitter, once } from 'node:events';

interface Use {
  isExclusive: boolean;
  hasOverlapped: boolean;
}

/** Lets only so many actions run at once, in the order in which they ask. An action must not ask for a second slot. */
export class Slots {
  private readonly waiting: Use[] = [];
  private readonly running = new Set<Use>();
  private readonly changes = new EventEmitter().setMaxListeners(0);

  constructor(readonly limit: () => number) {}

  /** `wasAlone` says whether no other action has run beside this one so far. */
  share<T>(signal: AbortSignal, action: (wasAlone: () => boolean) => Promise<T>): Promise<T> {
    const use: Use = { isExclusive: false, hasOverlapped: false };
    return this.run(use, signal, () => action(() => !use.hasOverlapped));
  }

  alone<T>(signal: AbortSignal, action: () => Promise<T>): Promise<T> {
    return this.run({ isExclusive: true, hasOverlapped: false }, signal, action);
  }

  private async run<T>(use: Use, signal: AbortSignal, action: () => Promise<T>): Promise<T> {
    this.waiting.push(use);
    try {
      while (!this.mayStart(use)) await once(this.changes, 'change', { signal });
      this.running.add(use);
      if (this.running.size > 1) for (const each of this.running) each.hasOverlapped = true;
    } finally {
      this.waiting.splice(this.waiting.indexOf(use), 1);
      this.changes.emit('change');
    }
    try {
      signal.throwIfAborted();
      return await action();
    } finally {
      this.running.delete(use);
      this.changes.emit('change');
    }
  }

  private mayStart(use: Use): boolean {
    if (this.waiting[0] !== use || [...this.running].some(({ isExclusive }) => isExclusive)) return false;
    return this.running.size < (use.isExclusive ? 1 : this.limit());
  }
}
