import type { SessionOutcome } from '../../../engine/session/ports.ts';
import { formatSpan } from '../../../engine/text/format.ts';
import type { ScreenState } from '../profile.ts';
import { describeExit, startFailure } from './outcome.ts';
import type { ScreenWatcher } from './watcher.ts';

const POLL_MS = 100;
/** A key that comes while the trust prompt is still being drawn is lost. */
const TRUST_QUIET_MS = 100;
/** A sign-in page may show for a moment on any launch, so it is believed only when it lasts. */
const BLOCKED_BELIEVED_AFTER_MS = 3000;
/** When the status code says "idle", the input box needs only to be fully drawn, or to have stood this long. */
const FRAME_QUIET_MS = 15;
const READY_WITH_STATUS_MS = 200;
const READY_WITHOUT_STATUS_MS = 250;
/** A custom status line hides the cues of the input box, so the status code alone may have to do. */
const STATUS_ALONE_MS = 1000;

/** Waits until the agent can take a prompt. Returns null then, or else why it never will. */
export async function awaitReady(watcher: ScreenWatcher): Promise<SessionOutcome | null> {
  const { pty } = watcher;
  const timeoutMs = watcher.options.timeout.readyTimeoutSeconds * 1000;
  const cancelTimeout = watcher.expireAfter(timeoutMs, () =>
    startFailure(watcher, `the agent was not ready within ${formatSpan(timeoutMs)}`),
  );
  while (!watcher.expired) {
    if (pty.exit) return startFailure(watcher, `the agent ${describeExit(pty.exit)} before it was ready`);
    const state = watcher.look();
    if (state.kind === 'trust' && pty.quietMs > TRUST_QUIET_MS) watcher.press(state.keys);
    const blocked = checkBlocked(watcher, state);
    if (blocked) return blocked;
    if (isReady(watcher, state)) {
      cancelTimeout();
      return null;
    }
    await pty.changed(POLL_MS);
  }
  return watcher.expired;
}

function checkBlocked({ pty, launch, stateAgeMs }: ScreenWatcher, state: ScreenState): SessionOutcome | null {
  if (pty.isHeld || stateAgeMs <= BLOCKED_BELIEVED_AFTER_MS) return null;
  if (state.kind === 'signedOut') {
    const message = `The agent is not signed in. It shows: ${state.text}`;
    return { kind: 'unavailable', message, remedy: launch.profile.remedies.signIn };
  }
  if (state.kind === 'firstRun') {
    const message = `The agent is not set up. It shows: ${state.text}`;
    return { kind: 'unavailable', message, remedy: 'Start the agent once yourself and finish its set-up.' };
  }
  return null;
}

function isReady({ pty, stateAgeMs }: ScreenWatcher, state: ScreenState): boolean {
  const { status } = pty.screen;
  if (status === null) return state.kind === 'ready' && stateAgeMs > READY_WITHOUT_STATUS_MS;
  if (status.state !== 'idle') return false;
  if (state.kind === 'ready') return pty.quietMs > FRAME_QUIET_MS || stateAgeMs > READY_WITH_STATUS_MS;
  return state.kind === 'starting' && stateAgeMs > STATUS_ALONE_MS;
}
