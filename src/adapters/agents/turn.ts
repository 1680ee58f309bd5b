import type { SessionOutcome } from '../../engine/session/ports.ts';
import { oneLine, plainText } from '../../engine/text/clean.ts';
import type { Exit } from '../process/child.ts';
import { LineSplitter } from '../process/lines.ts';
import { afterEcho } from './echo.ts';
import { classifyFailure, type FailureContext } from './failures.ts';
import type { Profile, StreamEvent, Turn } from './profile.ts';

const MAX_EVENT_CHARACTERS = 4_000_000;
const MAX_REPLY_CHARACTERS = 200_000;
const MAX_STDERR_CHARACTERS = 20_000;

export interface TurnContext extends Omit<FailureContext, 'now'> {
  prompt: string;
  isConclusive(reply: string): boolean;
}

/** Follows one headless turn on stdout and stderr, in bounded memory, and says how it ended. */
export class TurnReader {
  readonly turn: Turn;
  private readonly lines = new LineSplitter(MAX_EVENT_CHARACTERS, (line, wasCut) => this.takeLine(line, wasCut));
  private events = 0;
  /** What stdout held other than events. From a program that prints plain text, that is the reply. */
  private plain = '';
  private stderr = '';

  constructor(
    private readonly read: Profile['oneShot']['read'],
    private readonly feed: { write(text: string): void; writeLine(text: string): void },
  ) {
    this.turn = {
      say: (text) => feed.write(text),
      line: (text) => feed.writeLine(text),
      ...{ reply: '', finished: false, error: null, mayHaveRecovered: false, failure: null, stalled: null },
      ...{ resetAt: null, tokens: null, costUsd: null, model: null },
    };
  }

  push(text: string, stream: 'stdout' | 'stderr'): void {
    if (stream === 'stdout' && this.read) this.lines.push(text);
    else if (stream === 'stdout') this.takePlain(text);
    else {
      this.stderr = keepEnd(this.stderr + text, MAX_STDERR_CHARACTERS);
      // Machine-readable errors and stack traces repeat what the line before them said.
      this.feed.write(text.replace(/^(?:AGY_ERROR:|\s+at ).*\n?/gm, ''));
    }
  }

  /** A plain-text program has no final event: a marker as its last words must do. */
  seemsFinished({ prompt, isConclusive }: TurnContext): boolean {
    if (this.events > 0) return this.turn.finished;
    return isConclusive(afterEcho(this.plain.slice(-2000), prompt).trimEnd().split('\n').at(-1) ?? '');
  }

  conclude(exit: Exit, context: TurnContext, timeoutMessage: string): SessionOutcome {
    this.lines.end();
    const { turn } = this;
    const plain = afterEcho(plainText(this.plain), context.prompt);
    const stderr = afterEcho(plainText(this.stderr), context.prompt).trim();
    const reply = this.events > 0 ? turn.reply : plain;
    const classify = (evidence: string): SessionOutcome | null => {
      const outcome = classifyFailure(evidence, { ...context, now: Date.now() });
      return outcome?.kind === 'limited' && turn.resetAt !== null ? { ...outcome, resetAt: turn.resetAt } : outcome;
    };
    if (turn.failure) return turn.failure;
    if (!turn.finished && turn.stalled && exit.how !== 'exited')
      return classify(turn.stalled.message) ?? { kind: 'failed', message: turn.stalled.message };
    if (exit.how === 'timeout' && !turn.finished) return { kind: 'timeout', message: timeoutMessage };

    const isConclusive = context.isConclusive(reply);
    const endedWell =
      turn.error === null && (exit.how !== 'exited' || exit.code === 0) && (turn.finished || this.events === 0);
    if (isConclusive && (endedWell || turn.mayHaveRecovered)) return { kind: 'replied', reply };
    // In plain text the program's words cannot be told from the model's, unless a notice is all that there is.
    const notice = this.events > 0 || (plain.trim().split('\n').length <= 2 && plain.length < 400) ? plain : '';
    const isNotice =
      this.events > 0 ||
      exit.code !== 0 ||
      /^\W*(?:error|api error|you(?:['’]ve| have)|(?:[\w-]+ ){0,3}(?:limit|quota) (?:reached|exceeded))/i.test(notice);
    const known =
      classify(turn.error ?? exit.problem ?? '') ??
      (endedWell && reply.trim() !== '' ? null : classify(stderr)) ??
      (isNotice && !(endedWell && turn.reply) ? classify(notice) : null);
    if (known) return known;
    if (endedWell)
      return reply.trim() === ''
        ? { kind: 'failed', message: 'the agent gave an empty answer, although it exited 0' }
        : { kind: 'replied', reply };

    const lastWords = (stderr || plain)
      .split('\n')
      .findLast((line) => /\S/.test(line) && !line.startsWith('AGY_ERROR'));
    const how = exit.problem ?? (exit.code === 0 ? 'it exited 0 without a final answer' : `it exited ${exit.code}`);
    return {
      kind: 'failed',
      message: `the agent failed: ${oneLine(turn.error ?? [how, lastWords].filter(Boolean).join(': '), 500)}`,
    };
  }

  private takeLine(line: string, wasCut: boolean): void {
    const looksLikeEvent = line.startsWith('{"');
    const event = looksLikeEvent && !wasCut ? parseEvent(line) : null;
    if (event) {
      this.events++;
      this.read?.(event, this.turn);
      this.turn.reply = keepEnd(this.turn.reply, MAX_REPLY_CHARACTERS);
    } else if (!looksLikeEvent) this.takePlain(`${line}\n`);
    else {
      // A final event that is too long to parse repeats a reply that has already come in pieces.
      this.turn.finished ||= /^\{"(?:event|type)":"result".{0,200}"(?:SUCCESS|success)"/.test(line);
      this.feed.writeLine('(an event that could not be read was left out)');
    }
  }

  private takePlain(text: string): void {
    this.plain = keepEnd(this.plain + text, MAX_REPLY_CHARACTERS);
    this.feed.write(text);
  }
}

const keepEnd = (text: string, most: number): string => (text.length > 2 * most ? text.slice(-most) : text);

function parseEvent(line: string): StreamEvent | null {
  try {
    return JSON.parse(line);
  } catch {
    return null;
  }
}

/** A tool call as a line of the feed: its name, and the argument that says most about it. */
export function toolLine(name: unknown, parameters: Record<string, unknown> | undefined): string {
  const values = Object.entries(parameters ?? {}).filter(([, value]) => typeof value === 'string');
  const main = values.find(([key]) => /command|path|file|pattern|query|url/i.test(key)) ?? values[0];
  return `● ${oneLine(String(name ?? 'tool'), 40)}${main ? ` ${oneLine(String(main[1]), 200)}` : ''}`;
}

/** The end of a tool's output, set off so that it is never taken for the agent's own words. */
export function toolOutput(turn: Turn, output: unknown): void {
  const lines = typeof output === 'string' ? output.slice(-2000).trim().split(/\r?\n/).slice(-4) : [];
  for (const line of lines.filter(Boolean)) turn.line(`  │ ${oneLine(line, 200)}`);
}
