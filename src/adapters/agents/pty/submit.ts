import { join } from 'node:path';
import type { SessionOutcome } from '../../../engine/session/ports.ts';
import { plainText } from '../../../engine/text/clean.ts';
import type { ScreenWatcher } from './watcher.ts';

const MAX_SENDS = 3;
/** An agent may ask for bracketed paste just after it has drawn its input box. */
const PASTE_MODE_WITHIN_MS = 1000;
const PASTE_SHOWN_WITHIN_MS = 1000;
/** An Enter that comes too soon after a paste is taken for a part of it. */
const PASTE_QUIET_MS = 25;
/** Doubled for each further send. */
const TURN_STARTS_WITHIN_MS = 2000;
const PASTE_START = '\x1b[200~';
const PASTE_END = '\x1b[201~';

/**
 * Pastes the prompt and presses Enter. Keys that are sent just as the input box appears can be lost, so each step is
 * confirmed on the screen. Returns null once the turn is under way.
 */
export async function submitPrompt(watcher: ScreenWatcher): Promise<SessionOutcome | null> {
  await watcher.until(() => watcher.pty.screen.takesPastes, PASTE_MODE_WITHIN_MS);
  const isUnderWay = watchForStart(watcher);
  for (let sends = 0; sends < MAX_SENDS; sends++) {
    if (sends === 0 || !hasDraft(watcher)) await enterPrompt(watcher);
    watcher.pty.type('\r');
    if (await watcher.until(isUnderWay, TURN_STARTS_WITHIN_MS * 2 ** sends)) return null;
  }
  return { kind: 'failed', message: `the agent did not take the prompt. Its screen shows: ${watcher.quote()}` };
}

async function enterPrompt(watcher: ScreenWatcher): Promise<void> {
  const { pty } = watcher;
  const bytesBefore = pty.bytes;
  watcher.typedInstead = pty.screen.takesPastes ? null : pointerToPrompt(watcher);
  pty.type(watcher.typedInstead ?? `${PASTE_START}${asInertText(watcher.launch.prompt)}${PASTE_END}`);
  const isShown = (): boolean => pty.bytes > bytesBefore && hasDraft(watcher) && pty.quietMs > PASTE_QUIET_MS;
  await watcher.until(isShown, PASTE_SHOWN_WITHIN_MS);
}

/** Without bracketed paste each line break would be an Enter, and each line of the prompt a message or a command. */
function pointerToPrompt({ launch }: ScreenWatcher): string {
  const file = plainText(join(launch.output.folder, launch.request.promptFile)).replace(/[\n\t]/g, ' ');
  return `Your instructions are in the file ${file}. Read all of it and follow it exactly, down to how to end your reply.`;
}

/**
 * No escape may end the paste early. In an input box a leading / or ! is a command, and a final @name opens a list
 * that takes the Enter.
 */
const asInertText = (prompt: string): string =>
  plainText(prompt)
    .replace(/^\s*(?=[/!])/, 'Task: ')
    .trimEnd()
    .replace(/@\S*$/, '$& ');

/** Returns a test for whether a turn has begun since this call, or there is nothing more to wait for. */
function watchForStart(watcher: ScreenWatcher): () => boolean {
  const { pty, options } = watcher;
  const reportsBefore = pty.screen.turnReports;
  const conversationBefore = watcher.visibleConversation().join('\n').trim();
  return () => {
    if (pty.exit || watcher.expired || pty.screen.turnReports > reportsBefore) return true;
    const state = watcher.look();
    if (state.kind === 'busy' || state.kind === 'dialog') return true;
    if (state.kind === 'ready' && state.draft) return false;
    const rows = watcher.visibleConversation();
    return rows.join('\n').trim() !== conversationBefore && rows.some((row) => options.cues.echo.test(row));
  };
}

function hasDraft(watcher: ScreenWatcher): boolean {
  const state = watcher.look();
  return state.kind === 'ready' && state.draft;
}
