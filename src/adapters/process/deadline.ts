const TICK_MS = 1000;
/** A tick that took longer than this was spent asleep or suspended, and counts as no more. */
const MAX_COUNTED_TICK_MS = 5000;

/** All deadlines tick at each whole second, so that the process wakes once for all of them. */
const untilNextTick = (): number => TICK_MS - (Date.now() % TICK_MS);

/** Calls `expire` after this much running time: a sleeping laptop or a Ctrl+Z does not count. Returns a canceller. */
export function afterRunning(milliseconds: number, expire: () => void): () => void {
  let leftMs = milliseconds;
  let timer: NodeJS.Timeout;
  const startTick = (): void => {
    const startedAt = performance.now();
    timer = setTimeout(() => endTick(performance.now() - startedAt), Math.min(leftMs, untilNextTick()));
  };
  const endTick = (elapsedMs: number): void => {
    leftMs -= Math.min(elapsedMs, MAX_COUNTED_TICK_MS);
    if (leftMs > 0) startTick();
    else expire();
  };
  startTick();
  return () => clearTimeout(timer);
}
