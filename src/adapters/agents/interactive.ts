import type { Settings } from '../../engine/config/schema.ts';
import type { SessionOutcome, SessionResult } from '../../engine/session/ports.ts';
import { oneLine, plainText } from '../../engine/text/clean.ts';
import { formatSpan } from '../../engine/text/format.ts';
import { afterRunning } from '../process/deadline.ts';
import { classifyFailure } from './failures.ts';
import { modelKey, type ScreenCues, type ScreenState } from './profile.ts';
import { PtySession } from './pty-session.ts';
import { SCREEN } from './screen.ts';
import { dialogText, readScreenAnswer } from './screen-reply.ts';
import { type SessionLaunch, timeoutMessage, wrongModel } from './transport.ts';

/** Every launch is "blocked" on sign-in for a moment, so such a state is believed only when it lasts. */
const BELIEVE_AFTER_MS = 3000;
const MAX_SENDS = 3;

/** Interactive mode: waits for the agent's prompt, pastes ours, and watches the screen until the turn is over. */
export class InteractiveTurn {
  private readonly pty: PtySession;
  private readonly cancellers: (() => void)[] = [];
  private expired: SessionOutcome | null = null;
  private activeModel: string | null = null;
  private since = { what: '', at: 0 };
  private lastKeyAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly launch: SessionLaunch,
    private readonly cues: ScreenCues,
    private readonly timeout: Settings['timeout'],
    /** Somebody is at the dashboard, who could answer a question. */
    private readonly attended: boolean,
  ) {
    this.pty = new PtySession(launch, cues);
  }

  async run(): Promise<SessionResult> {
    const { sessionTimeoutMs } = this.launch.request;
    this.expireAfter(sessionTimeoutMs, () => ({
      kind: 'timeout',
      message: `the session passed timeout.sessionTimeoutMinutes (${formatSpan(sessionTimeoutMs)})`,
    }));
    try {
      const outcome =
        (await this.awaitReady()) ?? this.confirmModel() ?? (await this.submit()) ?? (await this.awaitEnd());
      return { outcome, tokens: null, costUsd: null, model: this.activeModel };
    } finally {
      for (const cancel of this.cancellers) cancel();
      this.pty.finish();
    }
  }

  release(): void {
    this.pty.release();
  }

  private async awaitReady(): Promise<SessionOutcome | null> {
    const { pty } = this;
    const readyMs = this.timeout.readyTimeoutSeconds * 1000;
    const cancel = this.expireAfter(readyMs, () =>
      this.startFailure(`the agent was not ready within ${formatSpan(readyMs)}`),
    );
    for (; ; await pty.changed(100)) {
      if (this.expired) return this.expired;
      if (pty.exit) return this.startFailure(`the agent ${this.howItExited()} before it was ready`);
      const state = this.look();
      const status = pty.screen.status;
      const lasted = this.lasted(state.kind);
      if (state.kind === 'trust' && pty.quietMs > 100) this.press('\r');
      if ((state.kind === 'signedOut' || state.kind === 'firstRun') && lasted > BELIEVE_AFTER_MS && !pty.held) {
        const remedy =
          state.kind === 'signedOut'
            ? this.launch.signInRemedy
            : 'Start the agent once yourself and finish its set-up.';
        return {
          kind: 'unavailable',
          message: `The agent is ${state.kind === 'signedOut' ? 'not signed in' : 'not set up'}. It shows: ${state.text}`,
          remedy,
        };
      }
      // A custom status line hides the footer, so the status code alone may have to do.
      const isIdle =
        status?.state === 'idle' &&
        (state.kind === 'ready' ? pty.quietMs > 15 || lasted > 200 : state.kind === 'starting' && lasted > 1000);
      if (isIdle || (!status && state.kind === 'ready' && lasted > 250)) {
        cancel();
        return null;
      }
    }
  }

  /** Given a model that it cannot use, agy's screen warns and carries on with another. */
  private confirmModel(): SessionOutcome | null {
    const { model } = this.launch;
    this.activeModel = this.cues.activeModel?.(this.pty.screen.visibleRows()) ?? null;
    if (!model || !this.activeModel) return null;
    const [active, wanted] = [modelKey(this.activeModel), modelKey(model.label)];
    // The footer shows an effort, but no other suffix, such as "(Thinking)".
    const matches =
      active.endsWith(wanted) ||
      active.endsWith(modelKey(model.id)) ||
      active.endsWith(modelKey(model.label.replace(/\(.*\)$/, '')));
    return matches ? null : wrongModel(this.activeModel, model);
  }

  /** Keys that are sent just as the prompt appears can be lost, so each step is confirmed on the screen. */
  private async submit(): Promise<SessionOutcome | null> {
    const { pty, launch } = this;
    const { taskTimeoutMs } = launch.request;
    this.expireAfter(taskTimeoutMs, () => this.atTimeout(taskTimeoutMs));
    // No escape may end the paste early. A leading / or ! is a command, and a final @name opens a list that takes the Enter.
    const text = plainText(launch.prompt)
      .replace(/^\s*(?=[/!])/, 'Task: ')
      .trimEnd()
      .replace(/@\S*$/, '$& ');
    const conversation = (): string => this.cues.conversation(pty.screen.visibleRows()).join('\n').trim();
    const [before, reports] = [conversation(), this.turnReports()];
    const hasDraft = (): boolean => {
      const state = this.look();
      return state.kind === 'ready' && state.draft;
    };
    const isUnderWay = (): boolean =>
      Boolean(pty.exit || this.expired) ||
      this.turnReports() > reports ||
      (!hasDraft() &&
        (/busy|dialog/.test(this.look().kind) ||
          (conversation() !== before &&
            conversation()
              .split('\n')
              .some((row) => this.cues.echo.test(row)))));

    for (let sends = 0; sends < MAX_SENDS; sends++) {
      if (sends === 0 || !hasDraft()) {
        const bytes = pty.bytes;
        pty.type(`\x1b[200~${text}\x1b[201~`);
        await this.until(() => pty.bytes > bytes && hasDraft() && pty.quietMs > 25, 1000);
      }
      pty.type('\r');
      if (await this.until(isUnderWay, 2000 * 2 ** sends)) return null;
    }
    return { kind: 'failed', message: `the agent did not take the prompt. Its screen shows: ${this.lastRows()}` };
  }

  private async awaitEnd(): Promise<SessionOutcome> {
    const { pty, timeout } = this;
    const submittedAt = performance.now();
    const silenceMs = timeout.idleSilenceTimeoutSeconds * 1000;
    for (; ; await pty.changed(250)) {
      const status = pty.screen.status?.state;
      if (status === 'done' || status === 'error') return this.atSignal();
      if (pty.exit) return this.atExit();
      if (this.expired) return this.expired;
      const state = this.look();
      // While the status says "working", a dialog's words on the screen are only something that the agent printed.
      const isAsking = status === 'blocked' || (status !== 'working' && state.kind === 'dialog');
      if (this.lasted(`${isAsking && !pty.held}`) > (this.attended ? silenceMs : 1000) && isAsking && !pty.held)
        return this.atQuestion(state);
      const isIdle = state.kind === 'ready' && !isAsking && status !== 'working' && !pty.held;
      if (isIdle && pty.quietMs > 500 && this.cues.isTurnOver?.(this.cues.conversation(pty.screen.visibleRows())))
        return this.conclude(null);
      if (
        isIdle &&
        pty.quietMs >= silenceMs &&
        performance.now() - submittedAt >= timeout.minPromptProcessingSeconds * 1000
      )
        return this.conclude(null);
    }
  }

  /** The status code may come a moment before the frame that holds the reply. */
  private async atSignal(): Promise<SessionOutcome> {
    const { status } = this.pty.screen;
    const isDrawn = (): boolean => {
      if (this.pty.quietMs < 30) return false;
      const { reply, error } = this.answer();
      return (
        Boolean(this.pty.exit) ||
        error !== null ||
        this.launch.isConclusive(reply) ||
        (this.look().kind !== 'busy' && this.pty.quietMs > 500)
      );
    };
    await this.until(isDrawn, 3000);
    return this.conclude(status?.state === 'error' ? status.message || 'the turn ended with an error' : null);
  }

  private atExit(): SessionOutcome {
    const { reply, error } = this.answer();
    const isClean = this.pty.exit?.code === 0 && !this.pty.exit.signal;
    if (error !== null || (isClean && this.launch.isConclusive(reply))) return this.conclude(null);
    return {
      kind: 'failed',
      message: `the agent ${this.howItExited()} in the middle of its turn. Its screen shows: ${this.lastRows()}`,
    };
  }

  private atQuestion(state: ScreenState): SessionOutcome {
    const { status } = this.pty.screen;
    const asked = 'text' in state ? state.text : [status?.message, this.lastRows()].filter(Boolean).join(': ');
    if (status?.kind === 'auth')
      return {
        kind: 'unavailable',
        message: `The agent's sign-in has expired. It shows: ${asked}`,
        remedy: this.launch.signInRemedy,
      };
    return {
      kind: 'failed',
      message: `the agent stopped to ask, and nobody is there to answer: ${oneLine(asked, 600)}`,
    };
  }

  /** An agent that has answered, and is held up only by a server that it left running, has done its turn. */
  private atTimeout(milliseconds: number): SessionOutcome {
    const { reply } = this.answer();
    return this.look().kind === 'background' && this.launch.isConclusive(reply)
      ? { kind: 'replied', reply }
      : { kind: 'timeout', message: timeoutMessage(milliseconds) };
  }

  private conclude(reported: string | null): SessionOutcome {
    const { reply, error } = this.answer();
    if (error === null && this.launch.isConclusive(reply)) return { kind: 'replied', reply };
    // The status code carries only the start of a message, and the row may have the reset time.
    const evidence = [error, reported].filter(Boolean).join('\n');
    if (evidence !== '')
      return (
        this.classify(evidence) ?? { kind: 'failed', message: `the agent failed: ${oneLine(error ?? evidence, 500)}` }
      );
    return reply === '' ? { kind: 'failed', message: 'the agent gave an empty answer' } : { kind: 'replied', reply };
  }

  /** Before our prompt is sent, all that is on the screen is the program's own. */
  private startFailure(what: string): SessionOutcome {
    return (
      this.classify(this.pty.screen.rows().join('\n')) ?? {
        kind: 'failed',
        message: `${what}. Its screen shows: ${this.lastRows()}`,
      }
    );
  }

  private classify(evidence: string): SessionOutcome | null {
    // The splash says this even when all is well.
    return classifyFailure(evidence.replace(/.*currently not signed in.*/, ''), { ...this.launch, now: Date.now() });
  }

  private look(): ScreenState {
    const state = this.cues.state(this.pty.screen.visibleRows());
    if (state.kind === 'survey') this.press('0');
    return state;
  }

  /** At most once a second, since the screen takes a moment to show that a key has been taken. */
  private press(key: string): void {
    if (performance.now() - this.lastKeyAt < 1000) return;
    this.lastKeyAt = performance.now();
    this.pty.type(key);
  }

  /** How long `what` has been the case. */
  private lasted(what: string): number {
    if (what !== this.since.what) this.since = { what, at: performance.now() };
    return performance.now() - this.since.at;
  }

  private async until(condition: () => boolean, maxMs: number): Promise<boolean> {
    for (const started = performance.now(); performance.now() - started < maxMs; await this.pty.changed(15)) {
      if (condition()) return true;
    }
    return condition();
  }

  private expireAfter(milliseconds: number, outcome: () => SessionOutcome): () => void {
    const cancel = afterRunning(milliseconds, () => {
      this.expired ??= outcome();
    });
    this.cancellers.push(cancel);
    return cancel;
  }

  private turnReports(): number {
    return ['working', 'done', 'error'].reduce((count, state) => count + (this.pty.screen.reports.get(state) ?? 0), 0);
  }

  private answer(): { reply: string; error: string | null } {
    return readScreenAnswer(this.pty.screen.rows(), this.launch.prompt, this.cues, SCREEN.cols);
  }

  private howItExited(): string {
    return this.pty.exit?.signal ? `was killed by signal ${this.pty.exit.signal}` : `exited ${this.pty.exit?.code}`;
  }

  private lastRows(): string {
    return oneLine(dialogText(this.pty.screen.visibleRows()), 400) || 'nothing';
  }
}
