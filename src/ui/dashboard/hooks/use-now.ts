import { useEffect, useReducer } from 'react';

/** A timer may fire a millisecond early, and the second would then need another frame. */
const MARGIN_MS = 5;

const clocks = new Set<() => void>();
let timer: NodeJS.Timeout | undefined;

function tickAtNextSecond(): void {
  timer = setTimeout(
    () => {
      tickAtNextSecond();
      for (const tick of clocks) tick();
    },
    1000 + MARGIN_MS - (Date.now() % 1000),
  );
}

/** The time, with a render at each whole second. All clocks share one timer, and so one frame. */
export function useNow(): number {
  const [, tick] = useReducer((ticks: number) => ticks + 1, 0);
  useEffect(() => {
    if (clocks.size === 0) tickAtNextSecond();
    clocks.add(tick);
    return () => {
      clocks.delete(tick);
      if (clocks.size === 0) clearTimeout(timer);
    };
  }, []);
  return Date.now();
}
