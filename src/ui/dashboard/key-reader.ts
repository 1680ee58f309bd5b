import { EventEmitter } from 'node:events';
import { emitKeypressEvents, type Interface, type Key as Keypress } from 'node:readline';
import { useEffect, useEffectEvent, useLayoutEffect, useReducer, useRef } from 'react';

export interface Key {
  /** The character itself, or a name such as `pageup`, `shift+tab` or `ctrl+c`. Pasted text is one key, `paste`. */
  name: string;
  /** What the terminal sent, for passing on to an agent. */
  sequence: string;
}

export type KeyReader = EventEmitter<{ key: [Key] }>;

/** How long an Escape waits for the rest of a sequence before it counts as a key of its own. */
const ESCAPE_TIMEOUT_MS = 40;

/** One screen follows another on the same terminal. */
const readers = new WeakMap<NodeJS.ReadableStream, KeyReader>();

/** Ink's `useInput` joins keys that arrive together, knows no pastes and drops the raw bytes, so readline decodes them. */
export function readKeys(input: NodeJS.ReadableStream): KeyReader {
  const known = readers.get(input);
  if (known) return known;
  const keys: KeyReader = new EventEmitter();
  readers.set(input, keys);
  let pasted: string | null = null;
  emitKeypressEvents(input, { escapeCodeTimeout: ESCAPE_TIMEOUT_MS } as unknown as Interface);
  input.on('keypress', (_: unknown, keypress: Keypress) => {
    const sequence = keypress.sequence ?? '';
    if (keypress.name === 'paste-start') pasted = '';
    if (pasted === null) {
      keys.emit('key', { name: nameOf(keypress), sequence });
      return;
    }
    pasted += sequence;
    if (keypress.name !== 'paste-end') return;
    keys.emit('key', { name: 'paste', sequence: pasted });
    pasted = null;
  });
  return keys;
}

function nameOf({ name = '', ctrl, meta, shift, sequence = '' }: Keypress): string {
  if (/^[!-~]$/.test(sequence)) return sequence;
  if (meta && name !== 'escape') return `alt+${name}`;
  if (ctrl) return `ctrl+${name}`;
  if (shift) return `shift+${name}`;
  return name === 'enter' ? 'return' : name;
}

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
