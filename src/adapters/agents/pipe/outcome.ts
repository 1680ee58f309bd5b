import type { SessionOutcome } from '../../../engine/session/ports.ts';
import { oneLine } from '../../../engine/text/clean.ts';
import type { Exit } from '../../process/child.ts';
import { classifyFailure } from '../failures.ts';
import { type TurnContext, timedOut } from '../transport.ts';
import type { TurnOutput } from './turn.ts';

const MAX_NOTICE_LINES = 2;
const MAX_NOTICE_CHARACTERS = 400;
const MAX_MESSAGE_CHARACTERS = 500;
const NOTICE_START =
  /^\W*(?:error|api error|you(?:['’]ve| have)|(?:[\w-]+ ){0,3}(?:limit|quota) (?:reached|exceeded))/i;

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
    return findKnownFailure([message], ended, context) ?? { kind: 'failed', message };
  }
  if (wasCutShort && exit.how === 'timeout') return timedOut(ended.timeoutMs);
  if (context.isConclusive(reply) && (endedWell || turn.mayHaveRecovered)) return { kind: 'replied', reply };

  const knownFailure = findKnownFailure(programsOwnWords(ended), ended, context);
  if (knownFailure) return knownFailure;
  if (!endedWell) return { kind: 'failed', message: `the agent failed: ${describeFailure(ended, context)}` };
  if (reply.trim() === '') return { kind: 'failed', message: 'the agent gave an empty answer, although it exited 0' };
  return { kind: 'replied', reply };
}

const replyOf = ({ hasEvents, turn, plain }: EndedTurn): string => (hasEvents ? turn.reply : plain);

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

function findKnownFailure(texts: string[], { turn }: EndedTurn, context: TurnContext): SessionOutcome | null {
  for (const text of texts) {
    const outcome = classifyFailure(text, context, Date.now());
    // A time from an event is more exact than one that is read from a sentence.
    if (outcome?.kind === 'limited') return { ...outcome, resetAt: turn.resetAt ?? outcome.resetAt };
    if (outcome) return outcome;
  }
  return null;
}

function describeFailure({ turn, exit, stderr, plain }: EndedTurn, { profile }: TurnContext): string {
  if (turn.error !== null) return oneLine(turn.error, MAX_MESSAGE_CHARACTERS);
  const how = exit.problem ?? (exit.code === 0 ? 'it exited 0 without a final answer' : `it exited ${exit.code}`);
  const lines = (stderr || plain).split('\n');
  const lastWords = lines.findLast((line) => line.trim() !== '' && !profile.oneShot.stderrNoise?.test(line));
  return oneLine(lastWords ? `${how}: ${lastWords}` : how, MAX_MESSAGE_CHARACTERS);
}
