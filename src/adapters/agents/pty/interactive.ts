import type { SessionOutcome, SessionResult } from '../../../engine/session/ports.ts';
import { formatSpan } from '../../../engine/text/format.ts';
import { type SessionLaunch, wrongModel } from '../transport.ts';
import { awaitEnd } from './await-end.ts';
import { awaitReady } from './await-ready.ts';
import { outcomeAtTimeout } from './outcome.ts';
import { PtySession } from './pty-session.ts';
import { submitPrompt } from './submit.ts';
import { type InteractiveOptions, ScreenWatcher } from './watcher.ts';

/** Interactive mode: waits for the agent's prompt, pastes ours, and watches the screen until the turn is over. */
export async function runInPty(launch: SessionLaunch, options: InteractiveOptions): Promise<SessionResult> {
  const { sessionTimeoutMs, taskTimeoutMs } = launch.request;
  const startedAt = Date.now();
  const pty = await PtySession.start(launch, options.cues);
  const watcher = new ScreenWatcher(pty, launch, options);
  watcher.expireAfter(sessionTimeoutMs, () => ({
    kind: 'timeout',
    message: `the session passed timeout.sessionTimeoutMinutes (${formatSpan(sessionTimeoutMs)})`,
  }));
  try {
    const notReady = await awaitReady(watcher);
    if (notReady) return resultOf(notReady, null);

    const { activeModel } = options.cues;
    const shown = activeModel?.read(pty.screen.visibleRows()) ?? null;
    if (shown && launch.model && !activeModel?.matches(shown, launch.model))
      return resultOf(wrongModel(shown, launch.model), shown);

    watcher.expireAfter(taskTimeoutMs, () => outcomeAtTimeout(watcher, taskTimeoutMs));
    const notTaken = await submitPrompt(watcher);
    const outcome = notTaken ?? (await awaitEnd(watcher));
    const conversation = launch.profile.interactive?.conversations?.find(launch.spec.env, launch.prompt, startedAt);
    return { ...resultOf(outcome, shown), conversation: conversation ?? undefined };
  } finally {
    watcher.cancelDeadlines();
    pty.finish();
  }
}

/** A screen shows no tokens and no cost. */
function resultOf(outcome: SessionOutcome, model: string | null): SessionResult {
  return { outcome, tokens: null, costUsd: null, model };
}
