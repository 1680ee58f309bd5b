import { useState } from 'react';
import type { Command } from '../../../engine/log/commands.ts';
import { type Draft, EMPTY_DRAFT, editDraft } from '../draft.ts';
import type { Purpose } from '../field-purposes.ts';
import type { Key } from '../key-reader.ts';

export interface Field {
  /** Null while it is closed. */
  purpose: Purpose | null;
  draft: Draft;
  open(purpose: Purpose): void;
  take(key: Key): void;
}

/** The field opens by itself, once, for what is `offered`. Without `submit` it never opens. */
export function useField(submit: ((command: Command) => void) | undefined, offered: Purpose | null): Field {
  const [opened, setOpened] = useState<Purpose | null>(null);
  const [closed, setClosed] = useState<string[]>([]);
  const [drafts, setDrafts] = useState<Record<string, Draft>>({});
  const chosen = opened?.isMoot?.() ? null : opened;
  const purpose = (submit && (chosen ?? (offered && !closed.includes(offered.name) ? offered : null))) ?? null;
  const draft = drafts[purpose?.name ?? ''] ?? EMPTY_DRAFT;

  function take(key: Key): void {
    if (!purpose) return;
    const text = (draft.before + draft.after).trim();
    const isSent = key.name === 'return' && (text !== '' || purpose.mayBeEmpty);
    setDrafts({ ...drafts, [purpose.name]: isSent ? EMPTY_DRAFT : editDraft(draft, key) });
    if (!isSent && key.name !== 'escape') return;
    setOpened(null);
    setClosed([...closed, purpose.name]);
    if (isSent) submit?.(purpose.commandFor(text));
  }

  return { purpose, draft, open: setOpened, take };
}
