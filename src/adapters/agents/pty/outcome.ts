// What each way for an interactive turn to end means for the session.
import type { SessionOutcome } from '../../../engine/session/ports.ts';
import { oneLine } from '../../../engine/text/clean.ts';
import { classifyByCodes, classifyFailure } from '../failures.ts';
import type { ScreenState } from '../profile.ts';
import { timedOut } from '../transport.ts';
import type { PtyExit } from './pty-session.ts';
import type { ScreenWatcher } from './watcher.ts';

const MAX_QUESTION_CHARACTERS = 600;

/** `reportedError` is from the status code. */
export function outcomeOfAnswer(watcher: ScreenWatcher, reportedError: string | null): SessionOutcome {
  const { reply, error } = watcher.answer();
  if (error === null && watcher.launch.isConclusive(reply)) return { kind: 'replied', reply };
  // The status code carries only the start of a message, and the row may have the reset time.
  const errors = [error ?? '', reportedError ?? ''].filter(Boolean);
  if (errors[0]) return findKnownFailure(watcher, errors) ?? classifyByCodes(errors[0], watcher.launch, Date.now(), {});
  if (reply === '') return { kind: 'failed', message: 'the agent gave an empty answer' };
  return { kind: 'replied', reply };
}

export function outcomeAtExit(watcher: ScreenWatcher, exit: PtyExit): SessionOutcome {
  const { reply, error } = watcher.answer();
  const isClean = exit.code === 0 && exit.signal === 0;
  if (error !== null || (isClean && watcher.launch.isConclusive(reply))) return outcomeOfAnswer(watcher, null);
  const message = `the agent ${describeExit(exit)} in the middle of its turn. Its screen shows: ${watcher.quote()}`;
  return { kind: 'failed', message };
}

export function outcomeAtQuestion(watcher: ScreenWatcher, state: ScreenState): SessionOutcome {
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
export function outcomeDespiteServer(watcher: ScreenWatcher): SessionOutcome | null {
  if (watcher.look().kind !== 'background') return null;
  const { reply } = watcher.answer();
  return watcher.launch.isConclusive(reply) ? { kind: 'replied', reply } : null;
}

export const outcomeAtTimeout = (watcher: ScreenWatcher, milliseconds: number): SessionOutcome =>
  outcomeDespiteServer(watcher) ?? timedOut(milliseconds);

/** Before our prompt is sent, all that is on the screen is the program's own. */
export function startFailure(watcher: ScreenWatcher, what: string): SessionOutcome {
  const known = findKnownFailure(watcher, watcher.pty.screen.rows());
  return known ?? { kind: 'failed', message: `${what}. Its screen shows: ${watcher.quote()}` };
}

export const describeExit = ({ code, signal }: PtyExit): string =>
  signal === 0 ? `exited ${code}` : `was killed by signal ${signal}`;

function findKnownFailure({ launch, options }: ScreenWatcher, rows: string[]): SessionOutcome | null {
  const evidence = rows.filter((row) => !options.cues.falseAlarm?.test(row));
  return classifyFailure(evidence.join('\n'), launch, Date.now());
}
