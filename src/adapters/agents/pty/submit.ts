import type { SessionOutcome } from '../../../engine/session/ports.ts';
import { plainText } from '../../../engine/text/clean.ts';
import type { ScreenWatcher } from './watcher.ts';

const MAX_SENDS = 3;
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
  const isUnderWay = watchForStart(watcher);
  for (let sends = 0; sends < MAX_SENDS; sends++) {
    if (sends === 0 || !hasDraft(watcher)) await paste(watcher);
    watcher.pty.type('\r');
    if (await watcher.until(isUnderWay, TURN_STARTS_WITHIN_MS * 2 ** sends)) return null;
  }
  return { kind: 'failed', message: `the agent did not take the prompt. Its screen shows: ${watcher.quote()}` };
}

async function paste(watcher: ScreenWatcher): Promise<void> {
  const { pty } = watcher;
  const bytesBefore = pty.bytes;
  pty.type(`${PASTE_START}${asInertText(watcher.launch.prompt)}${PASTE_END}`);
  const isShown = (): boolean => pty.bytes > bytesBefore && hasDraft(watcher) && pty.quietMs > PASTE_QUIET_MS;
  await watcher.until(isShown, PASTE_SHOWN_WITHIN_MS);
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
