import type { SessionOutcome } from '../../../engine/session/ports.ts';
import { outcomeAtExit, outcomeAtQuestion, outcomeDespiteServer, outcomeOfAnswer } from './outcome.ts';
import type { Status } from './screen.ts';
import type { ScreenWatcher } from './watcher.ts';

const POLL_MS = 250;
/** While the agent works, only its output can end the turn, or a deadline. */
const POLL_WHILE_WORKING_MS = 1000;
/** How long a question may stand when nobody is at the dashboard. Some dialogs close by themselves. */
const UNATTENDED_QUESTION_MS = 1000;
/** Silence for this long means that a frame is complete. */
const FRAME_QUIET_MS = 30;
/** Silence for this long means that no further frame is coming. */
const SETTLED_QUIET_MS = 500;
/** How long a background command may still take once the marker has been given. */
const BACKGROUND_GRACE_MS = 5000;
const ANSWER_DRAWN_WITHIN_MS = 3000;

/** Watches a turn that is under way until it is over. */
export async function awaitEnd(watcher: ScreenWatcher): Promise<SessionOutcome> {
  const { pty } = watcher;
  const { timeout, attended } = watcher.options;
  const questionMs = attended ? timeout.idleSilenceTimeoutSeconds * 1000 : UNATTENDED_QUESTION_MS;
  const submittedAt = performance.now();
  let askingSince: number | null = null;
  while (true) {
    const { status } = pty.screen;
    if (status?.state === 'done' || status?.state === 'error') return awaitAnswer(watcher, status);
    if (pty.exit) return outcomeAtExit(watcher, pty.exit);
    if (watcher.expired) return watcher.expired;

    const state = watcher.look();
    // While the status says "working", a dialog's words on the screen are only something that the agent printed.
    const isLeftAlone = status?.state !== 'working' && !pty.isHeld;
    const isAsking = isLeftAlone && (status?.state === 'blocked' || state.kind === 'dialog');
    const isIdle = isLeftAlone && !isAsking && state.kind === 'ready';
    askingSince = isAsking ? (askingSince ?? performance.now()) : null;
    if (askingSince !== null && performance.now() - askingSince > questionMs) return outcomeAtQuestion(watcher, state);
    if (isIdle && hasFallenSilent(watcher, submittedAt)) return outcomeOfAnswer(watcher, null);
    const hasWaitedEnough = !pty.isHeld && watcher.stateAgeMs > BACKGROUND_GRACE_MS;
    const answered = state.kind === 'background' && hasWaitedEnough ? outcomeDespiteServer(watcher) : null;
    if (answered) return answered;
    await pty.changed(isAsking || isIdle ? POLL_MS : POLL_WHILE_WORKING_MS);
  }
}

/** Without a status code, a turn ends with the agent's own mark of that, or else with a long silence. */
function hasFallenSilent(watcher: ScreenWatcher, submittedAt: number): boolean {
  const { quietMs } = watcher.pty;
  const { cues, timeout } = watcher.options;
  if (quietMs > SETTLED_QUIET_MS && cues.isTurnOver?.(watcher.visibleConversation())) return true;
  const hasHadItsTime = performance.now() - submittedAt >= timeout.minPromptProcessingSeconds * 1000;
  return hasHadItsTime && quietMs >= timeout.idleSilenceTimeoutSeconds * 1000;
}

/** The status code may come a moment before the frame that holds the answer. */
async function awaitAnswer(watcher: ScreenWatcher, status: Status): Promise<SessionOutcome> {
  const { pty, launch } = watcher;
  const isDrawn = (): boolean => {
    if (pty.quietMs < FRAME_QUIET_MS) return false;
    const { reply, error } = watcher.answer();
    if (pty.exit || error !== null || launch.isConclusive(reply)) return true;
    return watcher.look().kind !== 'busy' && pty.quietMs > SETTLED_QUIET_MS;
  };
  await watcher.until(isDrawn, ANSWER_DRAWN_WITHIN_MS);
  const reportedError = status.state === 'error' ? status.message || 'the turn ended with an error' : null;
  return outcomeOfAnswer(watcher, reportedError);
}
