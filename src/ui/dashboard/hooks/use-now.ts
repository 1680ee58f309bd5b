import { useEffect, useReducer } from 'react';

/** The time, with a render at each whole second. All clocks tick together, and so share one frame. */
export function useNow(): number {
  const [, tick] = useReducer((ticks: number) => ticks + 1, 0);
  useEffect(() => {
    const timer = setTimeout(tick, 1000 - (Date.now() % 1000));
    return () => clearTimeout(timer);
  });
  return Date.now();
}
