import { useEffect, useEffectEvent, useLayoutEffect, useReducer, useRef } from 'react';
import type { Key, KeyReader } from '../key-reader.ts';

/**
 * Calls `onKey` for one key at a time, with a render in between. Keys often arrive together, and the second must act on
 * the screen that the first led to: `y` means nothing until `s` has asked its question.
 */
export function useKeys(reader: KeyReader, onKey: (key: Key) => void): void {
  const queue = useRef<Key[]>([]);
  const keysTaken = useRef(0);
  const [keysRendered, countKey] = useReducer((count: number) => count + 1, 0);

  const takeNextKey = useEffectEvent(() => {
    if (keysRendered < keysTaken.current) return;
    const key = queue.current.shift();
    if (!key) return;
    keysTaken.current++;
    countKey();
    onKey(key);
  });

  // Before the screen is painted, so that no key that answers it goes to the screen before.
  useLayoutEffect(() => {
    const enqueue = (key: Key): void => {
      queue.current.push(key);
      takeNextKey();
    };
    reader.on('key', enqueue);
    return () => {
      reader.off('key', enqueue);
    };
  }, [reader]);

  useEffect(() => takeNextKey());
}
