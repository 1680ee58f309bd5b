import { useState } from 'react';
import { type Command, MAX_MESSAGE_CHARACTERS } from '../../../engine/log/commands.ts';
import type { DiffComment } from '../../../engine/manage/comments.ts';
import { plainText } from '../../../engine/text/clean.ts';
import type { Purpose } from '../field-purposes.ts';
import type { Key } from '../key-reader.ts';

export interface Field {
  /** Null while it is closed. */
  purpose: Purpose | null;
  draft: Draft;
  open(purpose: Purpose): void;
  take(key: Key): void;
}

/** The field opens by itself, once, for what is `offered`. */
export function useField(submit: (written: Command | DiffComment) => void, offered: Purpose | null): Field {
  const [opened, setOpened] = useState<Purpose | null>(null);
  const [closed, setClosed] = useState<string[]>([]);
  const [drafts, setDrafts] = useState<Record<string, Draft | undefined>>({});
  const chosen = opened?.isMoot?.() ? null : opened;
  const purpose = chosen ?? (offered && !closed.includes(offered.name) ? offered : null);
  const draft = drafts[purpose?.name ?? ''] ?? { before: purpose?.initial ?? '', after: '' };

  function take(key: Key): void {
    if (!purpose) return;
    const text = (draft.before + draft.after).trim();
    const isSent = key.name === 'return' && (text !== '' || purpose.mayBeEmpty);
    setDrafts({ ...drafts, [purpose.name]: isSent ? undefined : editDraft(draft, key) });
    if (!isSent && key.name !== 'escape') return;
    setOpened(null);
    setClosed([...closed, purpose.name]);
    if (isSent) submit(purpose.resultOf(text));
  }

  return { purpose, draft, open: setOpened, take };
}

// The text that is being typed into the field.

/** The text on each side of the cursor. */
export interface Draft {
  before: string;
  after: string;
}

export const EMPTY_DRAFT: Draft = { before: '', after: '' };

const graphemes = new Intl.Segmenter();

const firstOf = (text: string): string => graphemes.segment(text).containing(0)?.segment ?? '';
const lastOf = (text: string): string => graphemes.segment(text).containing(text.length - 1)?.segment ?? '';

export function editDraft({ before, after }: Draft, { name, sequence }: Key): Draft {
  const withoutLast = before.slice(0, before.length - lastOf(before).length);
  const withoutFirst = after.slice(firstOf(after).length);
  switch (name) {
    case 'backspace':
      return { before: withoutLast, after };
    case 'delete':
      return { before, after: withoutFirst };
    case 'left':
      return { before: withoutLast, after: lastOf(before) + after };
    case 'right':
      return { before: before + firstOf(after), after: withoutFirst };
    case 'home':
    case 'ctrl+a':
      return { before: '', after: before + after };
    case 'end':
    case 'ctrl+e':
      return { before: before + after, after: '' };
    case 'ctrl+u':
      return { before: '', after };
    case 'ctrl+w':
      return { before: before.replace(/\S*\s*$/, ''), after };
  }
  const isText = name === 'paste' || !/\p{Cc}/u.test(sequence);
  const room = MAX_MESSAGE_CHARACTERS - before.length - after.length;
  return { before: before + (isText ? plainText(sequence).slice(0, room) : ''), after };
}
