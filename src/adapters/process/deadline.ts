const TICK_MS = 1000;

/** Calls `expire` after this much running time: a sleeping laptop or a Ctrl+Z does not count. Returns a canceller. */
export function afterRunning(milliseconds: number, expire: () => void): () => void {
  let timer: NodeJS.Timeout;
  const tick = (left: number): void => {
    const from = performance.now();
    timer = setTimeout(
      () => {
        const rest = left - Math.min(performance.now() - from, 5 * TICK_MS);
        if (rest > 0) tick(rest);
        else expire();
      },
      Math.min(left, TICK_MS),
    );
  };
  tick(milliseconds);
  return () => clearTimeout(timer);
}
