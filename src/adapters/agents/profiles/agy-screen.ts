import { baseName, modelKey } from '../models.ts';
import type { AgentModel, ScreenCues, ScreenState } from '../profile.ts';
import { inputBoxTop, quoteScreen } from '../pty/screen-text.ts';
import { FILTER_MESSAGE, FILTER_NOTICE } from './agy-stream.ts';

const BOX_ROW = /^>(\s|$)/;
const SPINNER = /^\s?[\u2800-\u28ff]\s/;
/** What an empty input box shows. */
const PLACEHOLDER = /^> (?:[\w-]+ mode:.*|.*\(shift\+tab to cycle\))$/i;
const DIALOG_TITLE =
  /^\s*(?:Question \d+\/\d+|Run this command\?|Allow creation of this file\?|Accept this file edit\?|Requesting permission for)/;
const ERROR_ROW = /^\s?⚠|^Agent execution terminated due to error/;
const TOOL_ROW = /^[●○▸]/;
const FRAME_ROW = /^\s*[┃│]|^─{8}/;
const KEY_HINTS = /↑\/↓|esc to cancel|\? for shortcuts/;
const FOOTER_ROWS = 3;

export const agyScreen: ScreenCues = {
  echo: /^> \S/,
  keyHints: KEY_HINTS,
  // The splash says this while it signs in.
  falseAlarm: /currently not signed in/,
  state,
  conversation,
  answer,
  // Given a model that it cannot use, agy warns and carries on with another.
  activeModel: { read: readActiveModel, matches: isShownNameOf },
};

function state(rows: string[]): ScreenState {
  const boxTop = inputBoxTop(rows, BOX_ROW);
  const hasBox = boxTop !== -1;
  // The survey and the dialogs stand in place of the input box. Above a box, their words are only conversation.
  const bottom = rows.slice(boxTop + 1);
  const footer = rows.slice(-FOOTER_ROWS).join('\n');
  const shows = (pattern: RegExp): boolean => bottom.some((row) => pattern.test(row));

  const isSurvey = /\[0\] Skip/.test(footer) || (!hasBox && shows(/\[1\] Good .*\[0\] Skip/));
  if (isSurvey) return { kind: 'survey', keys: '0' };
  if (!hasBox) {
    if (shows(/^\s*Do you trust the contents/)) return { kind: 'trust', keys: '\r' };
    if (shows(/^\s*Select login method/)) return { kind: 'signedOut', text: quoteScreen(rows, KEY_HINTS) };
    const isSetUpPage = shows(/Terms of Service & Data Use|colou?r.scheme/i) && !shows(/for shortcuts|esc to cancel/);
    if (isSetUpPage) return { kind: 'firstRun', text: quoteScreen(rows, KEY_HINTS) };
  }

  const title = bottom.findLastIndex((row) => DIALOG_TITLE.test(row));
  const isDialog = shows(/↑\/↓ Navigate/) || (title !== -1 && shows(/^\s*> \d\./));
  if (isDialog) return { kind: 'dialog', text: quoteScreen(bottom.slice(Math.max(0, title - 2)), KEY_HINTS) };
  if (/artifact to review/.test(footer)) return { kind: 'dialog', text: 'it wants its plan approved' };

  const aboveBox = hasBox ? rows.slice(Math.max(0, boxTop - 2), boxTop) : [];
  if (/^esc to cancel/m.test(footer) || aboveBox.some((row) => SPINNER.test(row))) return { kind: 'busy' };
  // Unlike a server, a subagent comes to an end, and its work belongs to the turn.
  if (/\d+ subagent\(s\)/.test(footer)) return { kind: 'busy' };
  if (/\d+ task\(s\)/.test(footer)) return { kind: 'background' };
  if (!hasBox) return /^\? for shortcuts/m.test(footer) ? { kind: 'ready', draft: false } : { kind: 'starting' };
  const [typed = ''] = bottom;
  return { kind: 'ready', draft: typed.length > '> '.length && !PLACEHOLDER.test(typed) };
}

function conversation(rows: string[]): string[] {
  const boxTop = inputBoxTop(rows, BOX_ROW);
  const surveyTop = rows.findLastIndex((row) => /^\s*How's the CLI experience/.test(row));
  const end = Math.max(boxTop, surveyTop);
  return end === -1 ? rows.filter((row) => !/^\? for shortcuts/.test(row)) : rows.slice(0, end);
}

/** The answer is what follows the last tool call. */
function answer(rows: string[]): { reply: string[]; error: string | null } {
  const afterTools = rows.slice(rows.findLastIndex((row) => TOOL_ROW.test(row)) + 1);
  let reply: string[] = [];
  let error: string | null = null;
  let inToolOutput = false;
  for (const [index, row] of afterTools.entries()) {
    inToolOutput = /^\s*[└⎿]/.test(row) || (inToolOutput && /^ {3,}\S/.test(row));
    const goesOn = row !== '' && (afterTools[index - 1] !== '' || /Error ID/.test(row));
    const isSpoken = !inToolOutput && !SPINNER.test(row) && !FRAME_ROW.test(row);
    if (ERROR_ROW.test(row)) error = row.replace(/^\s?⚠\ufe0f?\s*/, '');
    else if (error !== null && goesOn) error += ` ${row.trim()}`;
    else if (error !== null && isSpoken && row !== '') {
      // Words after an error mean that the agent got over it.
      error = null;
      reply = [row];
    } else if (isSpoken) reply.push(row);
  }
  if (reply.join('').trim().startsWith(FILTER_NOTICE)) return { reply: [], error: FILTER_MESSAGE };
  return { reply, error };
}

function readActiveModel(rows: string[]): string | null {
  const footer = rows.slice(-2).findLast((row) => /^(\? for shortcuts|esc to cancel)\s{2,}\S/.test(row));
  if (footer) {
    const rightSide = footer.split(/\s{2,}/).at(-1) ?? '';
    return rightSide.replace(/ · \d+ (task|subagent)\(s\).*/, '').replace(/^(accept.edits|auto|plan) · /i, '');
  }
  const banner = rows.findLast((row) => !ERROR_ROW.test(row) && /\((Low|Medium|High|Xhigh|Max)\)$/.test(row));
  return banner?.replace(/^[^A-Za-z]*/, '') ?? null;
}

/** The footer shows an effort, but no other suffix, such as "(Thinking)". */
function isShownNameOf(shown: string, model: AgentModel): boolean {
  return [model.label, model.id, baseName(model)].some((name) => modelKey(shown).endsWith(modelKey(name)));
}
