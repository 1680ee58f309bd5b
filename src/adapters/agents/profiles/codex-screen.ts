import type { ScreenCues } from '../profile.ts';
import { inputBoxTop, quoteScreen } from '../pty/screen-text.ts';

const BOX_ROW = /^›(\s|$)/;
const EMPTY_BOX_ROW = /^›( Ask Codex to do anything)?$/;
const BUSY_ROW = /\(.*esc to interrupt\)/;
/** How far above the input box the busy row may be. */
const BUSY_ROW_REACH = 4;
const KEY_HINTS = /↑\/↓|esc to cancel|\? for shortcuts/;

// The conversation is a list of cells, each of which starts with a mark: › a prompt, • a message or a tool, ■ an error.
const PROMPT_CELL = /^› /;
const ANSWER_CELL = /^[•■] /;
const ERROR_CELL = /^■ /;
const TOOL_CELL = /^• (Ran|Running|Added|Edited|Deleted|Explored|Exploring|Called|Searched|Updated Plan|Waited)\b/;
const TOOL_OUTPUT_ROW = /^\s+([└│]|\d+ [ +-])/;
const END_OF_TURN = /^\W*Worked for \d/;

export const codexScreen: ScreenCues = {
  echo: /^› \S/,
  keyHints: KEY_HINTS,

  state(rows) {
    const boxTop = inputBoxTop(rows, BOX_ROW);
    const shows = (pattern: RegExp): boolean => rows.some((row) => pattern.test(row));
    const bottom = rows.slice(Math.max(0, boxTop - BUSY_ROW_REACH));
    if (bottom.some((row) => BUSY_ROW.test(row))) return { kind: 'busy' };
    if (boxTop !== -1) return { kind: 'ready', draft: !EMPTY_BOX_ROW.test(rows[boxTop + 1] ?? '') };
    if (shows(/Trust this folder\?/)) return { kind: 'trust', keys: '\r' };
    if (shows(/Sign in with ChatGPT/)) return { kind: 'signedOut', text: 'Sign in with ChatGPT' };
    if (shows(/^[›>] 1\. /)) return { kind: 'dialog', text: quoteScreen(rows, KEY_HINTS) };
    return { kind: 'starting' };
  },

  conversation(rows) {
    const boxTop = inputBoxTop(rows, BOX_ROW);
    return boxTop === -1 ? rows : rows.slice(0, boxTop);
  },

  answer(rows) {
    const start = rows.findLastIndex((row) => ANSWER_CELL.test(row));
    const cell = start === -1 ? [] : rows.slice(start).filter((row) => !END_OF_TURN.test(row));
    const [first = ''] = cell;
    if (ERROR_CELL.test(first)) return { reply: [], error: cell.join(' ').replace(ERROR_CELL, '').trim() };
    // A tool's cell has its output under it, and a sentence may start with the same verb.
    const isTool = TOOL_CELL.test(first) && cell.slice(1, 3).some((row) => TOOL_OUTPUT_ROW.test(row));
    return { reply: isTool ? [] : cell.map((row) => row.replace(/^• /, '  ')), error: null };
  },

  isTurnOver(rows) {
    const marks = [END_OF_TURN, PROMPT_CELL, ANSWER_CELL];
    const lastMarked = rows.findLast((row) => marks.some((mark) => mark.test(row))) ?? '';
    return END_OF_TURN.test(lastMarked) || ERROR_CELL.test(lastMarked);
  },
};
