import { plainText } from '../../../engine/text/clean.ts';
import { afterEcho } from '../../../engine/text/echo.ts';
import { LineSplitter, parseJson, TextEnd } from '../../process/lines.ts';
import { type Feed, MAX_REPLY_CHARACTERS, newTurn, type Turn } from '../profile.ts';
import type { TurnContext } from '../transport.ts';

const MAX_EVENT_CHARACTERS = 4_000_000;
export const MAX_STDERR_CHARACTERS = 20_000;
const LAST_WORDS_CHARACTERS = 2000;
const STACK_FRAME = /^\s+at /;

/** All that a one-shot turn printed, less any echo of the prompt. */
export interface TurnOutput {
  turn: Turn;
  hasEvents: boolean;
  /** What stdout held other than events. From a program that prints plain text, that is the reply. */
  plain: string;
  stderr: string;
}

/** Follows one turn on stdout and stderr, in bounded memory. */
export class TurnReader {
  readonly turn = newTurn();
  private readonly lines = new LineSplitter(MAX_EVENT_CHARACTERS, (line, wasCut) => this.takeLine(line, wasCut));
  private readonly readEvent: ((event: unknown) => void) | undefined;
  private hasEvents = false;
  private readonly plain = new TextEnd(MAX_REPLY_CHARACTERS);
  private readonly stderr = new TextEnd(MAX_STDERR_CHARACTERS);

  constructor(
    private readonly context: TurnContext,
    private readonly feed: Feed,
  ) {
    this.readEvent = context.profile.oneShot.stream?.newReader(this.turn, feed);
  }

  push(text: string, stream: 'stdout' | 'stderr'): void {
    if (stream === 'stderr') this.takeStderr(text);
    else if (this.readEvent) this.lines.push(text);
    else this.takePlain(text);
  }

  /** A plain-text program has no final event: a marker as its last words must do. */
  seemsFinished(): boolean {
    const { finished, awaitsBackground, reply } = this.turn;
    // With its marker given, what is still running is a server that it has left behind.
    if (this.hasEvents) return finished && (!awaitsBackground || this.context.isConclusive(reply.text));
    const lastWords = afterEcho(this.plain.text.slice(-LAST_WORDS_CHARACTERS), this.context.prompt);
    return this.context.isConclusive(lastWords.trimEnd().split('\n').at(-1) ?? '');
  }

  end(): TurnOutput {
    this.lines.end();
    const { prompt } = this.context;
    return {
      turn: this.turn,
      hasEvents: this.hasEvents,
      plain: afterEcho(plainText(this.plain.text), prompt),
      stderr: afterEcho(plainText(this.stderr.text), prompt).trim(),
    };
  }

  private takeLine(line: string, wasCut: boolean): void {
    if (!line.startsWith('{"')) {
      this.takePlain(`${line}\n`);
      return;
    }
    const event = wasCut ? null : parseJson(line);
    if (event === null) {
      if (this.context.profile.oneShot.stream?.successStart?.test(line)) this.turn.finished = true;
      this.feed.writeLine('(an event that could not be read was left out)');
      return;
    }
    this.hasEvents = true;
    this.readEvent?.(event);
  }

  private takePlain(text: string): void {
    this.plain.add(text);
    this.feed.write(text);
  }

  private takeStderr(text: string): void {
    this.stderr.add(text);
    const { stderrNoise } = this.context.profile.oneShot;
    const linesWithEndings = text.split(/(?<=\n)/);
    this.feed.write(linesWithEndings.filter((line) => !STACK_FRAME.test(line) && !stderrNoise?.test(line)).join(''));
  }
}
