/** The engine's `Clock` port: the time of day plus all the waiting that has been skipped. */
export class VirtualClock {
  skippedMs = 0;
  isManual = false;
  timers = new Set();

  now = () => Date.now() + this.skippedMs;
  random = () => 0.5;

  setTimeout = (callback, milliseconds) => {
    const timer = { callback, deadline: this.now() + milliseconds };
    this.timers.add(timer);
    if (!this.isManual) setImmediate(() => this.timers.has(timer) && this.advance(timer.deadline - this.now()));
    return timer;
  };

  clearTimeout = (timer) => void this.timers.delete(timer);

  /** From now on a wait ends only when the test calls `advance`. Otherwise each one passes at once. */
  holdWaits() {
    this.isManual = true;
  }

  advance(milliseconds) {
    this.skippedMs += Math.ceil(Math.max(0, milliseconds));
    for (const timer of [...this.timers].sort((one, other) => one.deadline - other.deadline)) {
      if (timer.deadline <= this.now() && this.timers.delete(timer)) timer.callback();
    }
  }
}
