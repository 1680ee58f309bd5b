import type { ScreenCues } from '../profile.ts';
import { dialogText, inputBoxTop } from '../screen-reply.ts';
import { FILTER_MESSAGE, FILTER_NOTICE } from './agy-stream.ts';

const BOX_ROW = /^>(\s|$)/;
const SPINNER = /^\s?[\u2800-\u28ff]\s/;
const HINT = /^> (?:[\w-]+ mode:.*|.*\(shift\+tab to cycle\))$/i;
const DIALOG =
  /^\s*(?:Question \d+\/\d+|Run this command\?|Allow creation of this file\?|Accept this file edit\?|Requesting permission for)/;
const ERROR_ROW = /^\s?⚠|^Agent execution terminated due to error/;

export const agyScreen: ScreenCues = {
  echo: /^> \S/,

  state(rows) {
    const top = inputBoxTop(rows, BOX_ROW);
    const below = rows.slice(top + 1);
    const footer = rows.slice(-3).join('\n');
    const shows = (pattern: RegExp): boolean => below.some((row) => pattern.test(row));
    // The survey and the dialogs stand in place of the input box. Above a box, such words are only conversation.
    if (/\[0\] Skip/.test(footer) || (top === -1 && shows(/\[1\] Good .*\[0\] Skip/))) return { kind: 'survey' };
    if (top === -1) {
      if (shows(/^\s*Do you trust the contents/)) return { kind: 'trust' };
      if (shows(/^\s*Select login method/)) return { kind: 'signedOut', text: dialogText(rows) };
      if (shows(/Terms of Service & Data Use|colou?r.scheme/i) && !shows(/for shortcuts|esc to cancel/))
        return { kind: 'firstRun', text: dialogText(rows) };
    }
    const asked = below.findLastIndex((row) => DIALOG.test(row));
    if (shows(/↑\/↓ Navigate/) || (asked !== -1 && shows(/^\s*> \d\./)))
      return { kind: 'dialog', text: dialogText(below.slice(Math.max(0, asked - 2))) };
    if (/artifact to review/.test(footer)) return { kind: 'dialog', text: 'it wants its plan approved' };
    if (
      /^esc to cancel/m.test(footer) ||
      (top !== -1 && rows.slice(Math.max(0, top - 2), top).some((row) => SPINNER.test(row)))
    )
      return { kind: 'busy' };
    if (/\d+ task\(s\)/.test(footer)) return { kind: 'background' };
    if (top === -1) return /^\? for shortcuts/m.test(footer) ? { kind: 'ready', draft: false } : { kind: 'starting' };
    const [typed = ''] = below;
    return { kind: 'ready', draft: typed.length > 2 && !HINT.test(typed) };
  },

  conversation(rows) {
    const top = inputBoxTop(rows, BOX_ROW);
    const survey = rows.findLastIndex((row) => /^\s*How's the CLI experience/.test(row));
    const end = Math.max(top, survey);
    return end === -1 ? rows.filter((row) => !/^\? for shortcuts/.test(row)) : rows.slice(0, end);
  },

  answer(rows) {
    let reply: string[] = [];
    let error: string[] | null = null;
    let inToolOutput = false;
    for (const [index, row] of rows.entries()) {
      inToolOutput = /^\s*[└⎿]/.test(row) || (inToolOutput && /^ {3,}\S/.test(row));
      if (/^[●○▸]/.test(row)) [reply, error] = [[], null];
      else if (ERROR_ROW.test(row)) error = [row];
      else if (error && row !== '' && (rows[index - 1] !== '' || /Error ID/.test(row))) error.push(row.trim());
      else if (!inToolOutput && !SPINNER.test(row) && !/^\s*[┃│]|^─{8}/.test(row)) {
        // Words after an error mean that the agent got over it.
        if (error && row !== '') [reply, error] = [[], null];
        reply.push(row);
      }
    }
    if (reply.join('').trim().startsWith(FILTER_NOTICE)) return { reply: [], error: FILTER_MESSAGE };
    return { reply, error: error?.join(' ').replace(/^\s?⚠\ufe0f?\s*/, '') ?? null };
  },

  activeModel(rows) {
    const footer = rows.slice(-2).findLast((row) => /^(\? for shortcuts|esc to cancel)\s{2,}\S/.test(row));
    const inFooter = footer
      ?.split(/\s{2,}/)
      .at(-1)
      ?.replace(/ · \d+ task\(s\).*/, '')
      .replace(/^(accept.edits|auto|plan) · /i, '');
    const inBanner = rows
      .findLast((row) => !ERROR_ROW.test(row) && /\((Low|Medium|High|Xhigh|Max)\)$/.test(row))
      ?.replace(/^[^A-Za-z]*/, '');
    return inFooter ?? inBanner ?? null;
  },
};
