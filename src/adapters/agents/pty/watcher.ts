import type { Settings } from '../../../engine/config/schema.ts';
import type { SessionOutcome } from '../../../engine/session/ports.ts';
import { oneLine } from '../../../engine/text/clean.ts';
import { afterRunning } from '../../process/deadline.ts';
import { diagnostics } from '../../process/diagnostics.ts';
import type { ScreenCues, ScreenState } from '../profile.ts';
import type { SessionLaunch } from '../transport.ts';
import type { PtySession } from './pty-session.ts';
import { SCREEN } from './screen.ts';
import { quoteScreen, readScreenAnswer, type ScreenAnswer } from './screen-text.ts';

/** The screen takes a moment to show that a key has been taken, and a second one would go to what comes next. */
const MIN_KEY_INTERVAL_MS = 1000;
const POLL_MS = 15;
const MAX_QUOTE_CHARACTERS = 400;

export interface InteractiveOptions {
  cues: ScreenCues;
  timeout: Settings['timeout'];
  /** Whether somebody is at a dashboard, who could answer a question. */
  isWatched(): boolean;
}

/** Reads an agent's screen through its profile's cues, and keeps the deadlines of the turn. */
export class ScreenWatcher {
  /** The outcome of the first deadline that has passed. */
  expired: SessionOutcome | null = null;
  /** What was entered last. The answer follows its echo. */
  entered = '';
  private readonly cancellers: (() => void)[] = [];
  private seen = { kind: '', since: 0 };
  private lastKeyAt = Number.NEGATIVE_INFINITY;

  constructor(
    readonly pty: PtySession,
    readonly launch: SessionLaunch,
    readonly options: InteractiveOptions,
  ) {}

  /** What the screen shows now. A survey can come at any moment, so it is dismissed here. */
  look(): ScreenState {
    const state = this.options.cues.state(this.pty.screen.visibleRows());
    if (state.kind !== this.seen.kind) {
      this.seen = { kind: state.kind, since: performance.now() };
      diagnostics.info({ child: this.pty.pid, state }, 'screen');
    }
    if (state.kind === 'survey') this.press(state.keys);
    return state;
  }

  /** How long the state that `look` last returned has lasted. */
  get stateAgeMs(): number {
    return performance.now() - this.seen.since;
  }

  press(keys: string): void {
    if (performance.now() - this.lastKeyAt < MIN_KEY_INTERVAL_MS) return;
    this.lastKeyAt = performance.now();
    this.pty.type(keys);
  }

  /** Whether `condition` came true in time. */
  async until(condition: () => boolean, maxMs: number): Promise<boolean> {
    const deadline = performance.now() + maxMs;
    while (!condition()) {
      if (performance.now() >= deadline) return false;
      await this.pty.changed(POLL_MS);
    }
    return true;
  }

  /** Returns a canceller. */
  expireAfter(milliseconds: number, outcome: () => SessionOutcome): () => void {
    const cancel = afterRunning(milliseconds, () => {
      this.expired ??= outcome();
    });
    this.cancellers.push(cancel);
    return cancel;
  }

  cancelDeadlines(): void {
    for (const cancel of this.cancellers) cancel();
  }

  visibleConversation(): string[] {
    return this.options.cues.conversation(this.pty.screen.visibleRows());
  }

  answer(): ScreenAnswer {
    return readScreenAnswer(this.pty.screen.rows(), this.entered, this.options.cues, SCREEN.cols);
  }

  /** The bottom of the screen, for a message. */
  quote(): string {
    const quoted = quoteScreen(this.pty.screen.visibleRows(), this.options.cues.keyHints);
    return oneLine(quoted, MAX_QUOTE_CHARACTERS) || 'nothing';
  }
}
