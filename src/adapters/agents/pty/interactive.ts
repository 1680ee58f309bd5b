import { join } from 'node:path';
import type { SessionOutcome, SessionResult } from '../../../engine/session/ports.ts';
import { oneLine, plainText } from '../../../engine/text/clean.ts';
import { formatSpan } from '../../../engine/text/format.ts';
import { classifyByCodes, classifyFailure } from '../failures.ts';
import type { ScreenState } from '../profile.ts';
import { type SessionLaunch, timedOut, wrongModel } from '../transport.ts';
import { type PtyExit, PtySession } from './pty-session.ts';
import type { Status } from './screen.ts';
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
    launch.onSignedIn();
    if (notReady) return resultOf(notReady, null);

    const { activeModel } = options.cues;
    const shown = activeModel?.read(pty.screen.visibleRows()) ?? null;
    if (shown && launch.model && !activeModel?.matches(shown, launch.model))
      return resultOf(wrongModel(shown, launch.model), shown);

    watcher.expireAfter(taskTimeoutMs, () => outcomeAtTimeout(watcher, taskTimeoutMs));
    const notTaken = await submitPrompt(watcher, launch.prompt, pointerToPrompt(watcher));
    const outcome = notTaken ?? (await followUp(watcher, await awaitEnd(watcher)));
    const conversations = launch.profile.interactive?.conversations;
    const conversation = conversations?.find(launch.spec.env, launch.prompt, startedAt) ?? undefined;
    const usage = (conversation && conversations?.usageOf(launch.spec.env, conversation)) || undefined;
    return { ...resultOf(outcome, shown), conversation, usage, tokens: usage ? usage.input + usage.output : null };
  } finally {
    watcher.cancelDeadlines();
    pty.finish();
  }
}

/**
 * Gives the agent the hints that came during its turn, if it thinks that it is done. Typed any earlier, they could land
 * in a dialog, and an agent only queues what is typed while it works.
 */
async function followUp(watcher: ScreenWatcher, outcome: SessionOutcome): Promise<SessionOutcome> {
  const { pty, launch } = watcher;
  const isDone = outcome.kind === 'replied' && launch.request.claimsDone(outcome.reply);
  const hints = isDone && !pty.exit && !watcher.expired ? launch.request.takeLateHints() : null;
  if (!hints || !(await watcher.until(() => watcher.look().kind === 'ready', ANSWER_DRAWN_WITHIN_MS))) return outcome;
  // The last turn's code must not be taken for the end of this one.
  pty.screen.status = null;
  const notTaken = await submitPrompt(watcher, hints.prompt, asInertText(hints.prompt).replace(/\s+/g, ' '));
  if (notTaken) return outcome;
  hints.confirm();
  return followUp(watcher, await awaitEnd(watcher));
}

/** A screen shows no tokens and no cost. */
function resultOf(outcome: SessionOutcome, model: string | null): SessionResult {
  return { outcome, tokens: null, costUsd: null, model };
}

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
async function awaitReady(watcher: ScreenWatcher): Promise<SessionOutcome | null> {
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
    return { kind: 'unavailable', message, remedy: launch.profile.remedies.signIn, recheck: 'inMidRun' };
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
 * confirmed on the screen. `line` is for an agent that takes no pastes. Returns null once the turn is under way.
 */
async function submitPrompt(watcher: ScreenWatcher, prompt: string, line: string): Promise<SessionOutcome | null> {
  await watcher.until(() => watcher.pty.screen.takesPastes, PASTE_MODE_WITHIN_MS);
  const isUnderWay = watchForStart(watcher);
  for (let sends = 0; sends < MAX_SENDS; sends++) {
    if (sends === 0 || !hasDraft(watcher)) await enterPrompt(watcher, prompt, line);
    watcher.pty.type('\r');
    if (await watcher.until(isUnderWay, TURN_STARTS_WITHIN_MS * 2 ** sends)) return null;
  }
  return { kind: 'failed', message: `the agent did not take the prompt. Its screen shows: ${watcher.quote()}` };
}

async function enterPrompt(watcher: ScreenWatcher, prompt: string, line: string): Promise<void> {
  const { pty } = watcher;
  const bytesBefore = pty.bytes;
  watcher.entered = pty.screen.takesPastes ? prompt : line;
  pty.type(pty.screen.takesPastes ? `${PASTE_START}${asInertText(prompt)}${PASTE_END}` : line);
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

const POLL_WHILE_QUIET_MS = 250;
/** While the agent works, only its output can end the turn, or a deadline. */
const POLL_WHILE_WORKING_MS = 1000;
/** How long a question may stand when nobody is at the dashboard. Some dialogs close by themselves. */
const UNATTENDED_QUESTION_MS = 1000;
/** Silence for this long means that a frame is complete. */
const LAST_FRAME_QUIET_MS = 30;
/** Silence for this long means that no further frame is coming. */
const SETTLED_QUIET_MS = 500;
/** How long a background command may still take once the marker has been given. */
const BACKGROUND_GRACE_MS = 5000;
const ANSWER_DRAWN_WITHIN_MS = 3000;

/** Watches a turn that is under way until it is over. */
async function awaitEnd(watcher: ScreenWatcher): Promise<SessionOutcome> {
  const { pty } = watcher;
  const { timeout, isWatched } = watcher.options;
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
    const questionMs = isWatched() ? timeout.idleSilenceTimeoutSeconds * 1000 : UNATTENDED_QUESTION_MS;
    if (askingSince !== null && performance.now() - askingSince > questionMs) return outcomeAtQuestion(watcher, state);
    if (isIdle && hasFallenSilent(watcher, submittedAt)) return outcomeOfAnswer(watcher, null);
    const hasWaitedEnough = !pty.isHeld && watcher.stateAgeMs > BACKGROUND_GRACE_MS;
    const answered = state.kind === 'background' && hasWaitedEnough ? outcomeDespiteServer(watcher) : null;
    if (answered) return answered;
    await pty.changed(isAsking || isIdle ? POLL_WHILE_QUIET_MS : POLL_WHILE_WORKING_MS);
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
    if (pty.quietMs < LAST_FRAME_QUIET_MS) return false;
    const { reply, error } = watcher.answer();
    if (pty.exit || error !== null || launch.isConclusive(reply)) return true;
    return watcher.look().kind !== 'busy' && pty.quietMs > SETTLED_QUIET_MS;
  };
  await watcher.until(isDrawn, ANSWER_DRAWN_WITHIN_MS);
  const reportedError = status.state === 'error' ? status.message || 'the turn ended with an error' : null;
  return outcomeOfAnswer(watcher, reportedError);
}

// What each way for an interactive turn to end means for the session.

const MAX_QUESTION_CHARACTERS = 600;

/** `reportedError` is from the status code. */
function outcomeOfAnswer(watcher: ScreenWatcher, reportedError: string | null): SessionOutcome {
  const { reply, error } = watcher.answer();
  if (error === null && watcher.launch.isConclusive(reply)) return { kind: 'replied', reply };
  // The status code carries only the start of a message, and the row may have the reset time.
  const errors = [error ?? '', reportedError ?? ''].filter(Boolean);
  if (errors[0]) return findKnownFailure(watcher, errors) ?? classifyByCodes(errors[0], watcher.launch, Date.now(), {});
  if (reply === '') return { kind: 'failed', message: 'the agent gave an empty answer' };
  return { kind: 'replied', reply };
}

function outcomeAtExit(watcher: ScreenWatcher, exit: PtyExit): SessionOutcome {
  const { reply, error } = watcher.answer();
  const isClean = exit.code === 0 && exit.signal === 0;
  if (error !== null || (isClean && watcher.launch.isConclusive(reply))) return outcomeOfAnswer(watcher, null);
  const message = `the agent ${describeExit(exit)} in the middle of its turn. Its screen shows: ${watcher.quote()}`;
  return { kind: 'failed', message };
}

function outcomeAtQuestion(watcher: ScreenWatcher, state: ScreenState): SessionOutcome {
  const { status } = watcher.pty.screen;
  const asked = 'text' in state ? state.text : [status?.message, watcher.quote()].filter(Boolean).join(': ');
  if (status?.kind === 'auth') {
    const message = `The agent's sign-in has expired. It shows: ${asked}`;
    return { kind: 'unavailable', message, remedy: watcher.launch.profile.remedies.signIn, recheck: 'inMidRun' };
  }
  const message = `the agent stopped to ask, and nobody is there to answer: ${oneLine(asked, MAX_QUESTION_CHARACTERS)}`;
  return { kind: 'failed', message };
}

/** An agent that has answered, and is held up only by a server that it left running, has done its turn. */
function outcomeDespiteServer(watcher: ScreenWatcher): SessionOutcome | null {
  if (watcher.look().kind !== 'background') return null;
  const { reply } = watcher.answer();
  return watcher.launch.isConclusive(reply) ? { kind: 'replied', reply } : null;
}

const outcomeAtTimeout = (watcher: ScreenWatcher, milliseconds: number): SessionOutcome =>
  outcomeDespiteServer(watcher) ?? timedOut(milliseconds);

/** Before our prompt is sent, all that is on the screen is the program's own. */
function startFailure(watcher: ScreenWatcher, what: string): SessionOutcome {
  const known = findKnownFailure(watcher, watcher.pty.screen.rows());
  return known ?? { kind: 'failed', message: `${what}. Its screen shows: ${watcher.quote()}` };
}

const describeExit = ({ code, signal }: PtyExit): string =>
  signal === 0 ? `exited ${code}` : `was killed by signal ${signal}`;

function findKnownFailure({ launch, options }: ScreenWatcher, rows: string[]): SessionOutcome | null {
  const evidence = rows.filter((row) => !options.cues.falseAlarm?.test(row));
  return classifyFailure(evidence.join('\n'), launch, Date.now());
}
