import type { SessionOutcome } from '../../../engine/session/ports.ts';
import { oneLine } from '../../../engine/text/clean.ts';
import type { Exit } from '../../process/child.ts';
import { classifyByCodes, classifyFailure } from '../failures.ts';
import type { ErrorCodes, Turn } from '../profile.ts';
import { type TurnContext, timedOut } from '../transport.ts';
import type { TurnOutput } from './turn.ts';

const MAX_NOTICE_LINES = 2;
const MAX_NOTICE_CHARACTERS = 400;
const MAX_MESSAGE_CHARACTERS = 500;
const NOTICE_START =
  /^\W*(?:error|api error|you(?:['’]ve| have)|(?:[\w-]+ ){0,3}(?:limit|quota) (?:reached|exceeded))/i;

/** What the runtimes of Go, Node, Rust and Python, and the system, print when a program crashes. */
const CRASH =
  /^panic: |^fatal error: |^goroutine \d+ |^Node\.js v\d|panicked at|^Traceback \(|segmentation fault|core dumped|out of memory/im;

const CAUSE_OF_CRASH = /^[\w.]*(?:Error|Exception)\b|^panic: |^fatal error: /;

export interface EndedTurn extends TurnOutput {
  exit: Exit;
  timeoutMs: number;
}

/** How a one-shot turn ended. The first case that fits decides. */
export function outcomeOf(ended: EndedTurn, context: TurnContext): SessionOutcome {
  const { turn, exit } = ended;
  const reply = replyOf(ended);
  const wasCutShort = !turn.finished && exit.how !== 'exited';
  const endedWell = hasEndedWell(ended);

  if (turn.failure) return turn.failure;
  if (wasCutShort && turn.stalled) {
    const { message } = turn.stalled;
    return findKnownFailure([message], ended, context) ?? classifyByCodes(message, context, Date.now(), {});
  }
  if (wasCutShort && exit.how === 'timeout') return timedOut(ended.timeoutMs);
  if (context.isConclusive(reply) && (endedWell || turn.mayHaveRecovered)) return { kind: 'replied', reply };

  const knownFailure = findKnownFailure(programsOwnWords(ended), ended, context);
  if (knownFailure) return knownFailure;
  const report = context.profile.reportsErrors && !endedWell ? reportOf(ended, context) : null;
  if (report !== null)
    return withStatedReset(classifyByCodes(report, context, Date.now(), codesOf(ended, context)), turn);
  if (!endedWell) return { kind: 'failed', message: `the agent failed: ${describeFailure(ended, context)}` };
  if (reply.trim() === '') return { kind: 'failed', message: 'the agent gave an empty answer, although it exited 0' };
  return { kind: 'replied', reply };
}

const replyOf = ({ hasEvents, turn, plain }: EndedTurn): string => (hasEvents ? turn.reply.text : plain);

function hasEndedWell({ turn, hasEvents, exit }: EndedTurn): boolean {
  const exitedBadly = exit.how === 'exited' && exit.code !== 0;
  const lacksFinalEvent = hasEvents && !turn.finished;
  return turn.error === null && !exitedBadly && !lacksFinalEvent;
}

/** Where the program may have said what went wrong, surest first. The model's words are never among them. */
function programsOwnWords(ended: EndedTurn): string[] {
  const { turn, exit, stderr, plain, hasEvents } = ended;
  const reported = turn.error ?? exit.problem ?? '';
  const hasAnswered = hasEndedWell(ended) && replyOf(ended).trim() !== '';
  // What comes with an answer is about troubles that the agent got over.
  const besides = hasAnswered ? [] : [stderr];
  const isStdoutItsOwn = hasEvents ? !hasAnswered : isNotice(plain, exit);
  return isStdoutItsOwn ? [reported, ...besides, plain] : [reported, ...besides];
}

/** In plain text the program's words cannot be told from the model's, unless a notice is all that there is. */
function isNotice(plain: string, exit: Exit): boolean {
  const isShort = plain.length < MAX_NOTICE_CHARACTERS && plain.trim().split('\n').length <= MAX_NOTICE_LINES;
  return isShort && (exit.code !== 0 || NOTICE_START.test(plain));
}

const codesOf = ({ turn, stderr, exit }: EndedTurn, { profile }: TurnContext): ErrorCodes => ({
  ...profile.errorCodes?.({ stderr, exitCode: exit.code }),
  ...turn.codes,
});

function findKnownFailure(texts: string[], ended: EndedTurn, context: TurnContext): SessionOutcome | null {
  const codes = codesOf(ended, context);
  if (codes.known) return classifyByCodes(describeFailure(ended, context), context, Date.now(), codes);
  for (const text of texts) {
    const outcome = classifyFailure(text, context, Date.now(), codes);
    if (outcome) return withStatedReset(outcome, ended.turn);
  }
  return null;
}

/** A time from an event is more exact than one that is read from a sentence. */
const withStatedReset = (outcome: SessionOutcome, { resetAt }: Turn): SessionOutcome =>
  outcome.kind === 'limited' ? { ...outcome, resetAt: resetAt ?? outcome.resetAt } : outcome;

/** The error that the program reported. Null if it crashed, or went without a word. */
function reportOf(ended: EndedTurn, context: TurnContext): string | null {
  const { turn, exit, stderr } = ended;
  if (turn.error !== null) return turn.error;
  const hasCrashed = exit.problem !== null || CRASH.test(stderr);
  return exit.code === 0 || hasCrashed ? null : (lastWordsOf(ended, context) ?? null);
}

function lastWordsOf({ stderr, plain }: EndedTurn, { profile }: TurnContext): string | undefined {
  const lines = (stderr || plain).split('\n');
  const causeOfCrash = CRASH.test(stderr) ? lines.findLast((line) => CAUSE_OF_CRASH.test(line)) : undefined;
  return causeOfCrash ?? lines.findLast((line) => line.trim() !== '' && !profile.oneShot.stderrNoise?.test(line));
}

function describeFailure(ended: EndedTurn, context: TurnContext): string {
  const { turn, exit } = ended;
  if (turn.error !== null) return oneLine(turn.error, MAX_MESSAGE_CHARACTERS);
  const how = exit.problem ?? (exit.code === 0 ? 'it exited 0 without a final answer' : `it exited ${exit.code}`);
  const lastWords = lastWordsOf(ended, context);
  return oneLine(lastWords ? `${how}: ${lastWords}` : how, MAX_MESSAGE_CHARACTERS);
}
