import { useEffect, useState } from 'react';
import type { AgentKeyboard } from '../../../live-output.ts';
import type { Key } from '../key-reader.ts';

const CTRL_RIGHT_BRACKET = '\x1d';

/** Typing to an agent in its own terminal. */
export interface Typing {
  isPossible: boolean;
  isActive: boolean;
  start(): void;
  /** Passes a key on to the agent, except for Ctrl+], which ends the typing. */
  take(key: Key): void;
}

/** `keyboard` is that of the session in view. Typing ends with that session, and never goes on to the next. */
export function useTyping(keyboard: AgentKeyboard | undefined): Typing {
  const [taken, setTaken] = useState<AgentKeyboard | undefined>(undefined);
  const active = taken === keyboard ? taken : undefined;

  useEffect(() => {
    active?.hold(true);
    return () => active?.hold(false);
  }, [active]);

  return {
    isPossible: keyboard !== undefined,
    isActive: active !== undefined,
    start: () => setTaken(keyboard),
    take({ sequence }) {
      if (sequence === CTRL_RIGHT_BRACKET) setTaken(undefined);
      else active?.type(sequence);
    },
  };
}
