import type {
  PromptResponse,
  RequestError,
  RequestPermissionRequest,
  RequestPermissionResponse,
  SessionNotification,
  StopReason,
} from '@agentclientprotocol/sdk';
import * as z from 'zod';
import { valueAt } from '../../../engine/text/data.ts';
import { diagnostics } from '../../process/diagnostics.ts';
import { number, optional, showToolCall, showToolOutput, usageOf } from '../events.ts';
import { classifyFailure } from '../failures.ts';
import { type Feed, newTurn } from '../profile.ts';
import type { TurnContext } from '../transport.ts';

export const AUTHENTICATION_REQUIRED = -32000;
/** The protocol's codes for a missing sign-in, a spent quota and an overload. Some agents pass an HTTP status on instead. */
const STATUS_BY_CODE = new Map([
  [AUTHENTICATION_REQUIRED, 401],
  [-32003, 429],
  [-32004, 503],
]);
/** Such an agent may be asleep until a limit ends, as OpenCode is for as long as `Retry-After` says. */
const LONG_SILENCE_MS = 5 * 60_000;
const SIGNS_OF_WORK = ['agent_message_chunk', 'agent_thought_chunk', 'tool_call', 'tool_call_update', 'plan'];
const MAX_NOTICE_CHARACTERS = 1000;
const ERROR_START = /^\W*(?:(?:api |stream )?error|unexpected status|stream disconnected|exceeded retry limit)\b/i;
const PERMITTING_KINDS = ['allow_once', 'allow_always'];

const EARLY_STOPS: Partial<Record<StopReason, string>> = {
  max_tokens: 'the reply reached its limit of tokens',
  max_turn_requests: 'the turn reached its limit of requests',
  refusal: 'the model refused to go on',
  cancelled: 'the turn was cancelled',
};

/** Follows one turn in the agent's updates. What comes before our own prompt is a replayed history, old marker included. */
export class AcpTurn {
  readonly turn = newTurn();
  private isListening = false;
  private isAnswered = false;
  /** As it gave it in `initialize`. */
  agentName = '';
  /** On the clock of `performance.now`. Null until it has shown any work. */
  private workedAt: number | null = null;
  private hasCalledTool = false;
  private shownTitle = '';
  private readonly runningTools = new Set<string>();
  /** Set while the last thing that it sent is a piece of text that belongs to no message of the model's. */
  private loosePiece: string | null = null;

  constructor(
    private readonly context: TurnContext,
    private readonly feed: Feed,
  ) {}

  begin(sessionId: string, model: string | null): void {
    this.turn.conversation = sessionId;
    this.turn.model = model;
    this.isListening = true;
  }

  close(): void {
    this.isListening = false;
  }

  take({ sessionId, update }: SessionNotification): void {
    const { turn, feed } = this;
    if (!this.isListening || sessionId !== turn.conversation) return;
    if (SIGNS_OF_WORK.includes(update.sessionUpdate)) this.noteWork(update);
    if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text') {
      const { text } = update.content;
      // A notice comes as a piece of its own, and often with no line break before it.
      const piece = this.context.profile.acp?.noticeStart?.test(text) ? `\n\n${text}` : text;
      if (this.isAnswered) this.beginAgain();
      turn.reply.add(piece);
      feed.write(piece);
    } else if (update.sessionUpdate === 'tool_call') {
      // Nothing else separates the text before a tool call from the text after it.
      turn.reply.restart();
      this.showTool(update);
    } else if (update.sessionUpdate === 'tool_call_update') {
      // OpenCode says what a call is about only now.
      if (update.status === 'in_progress' && update.title && update.title !== this.shownTitle) this.showTool(update);
      for (const part of update.content ?? [])
        if (part.type === 'content' && part.content.type === 'text') showToolOutput(feed, part.content.text);
    } else if (update.sessionUpdate === 'usage_update' && update.cost?.currency === 'USD') {
      turn.costUsd = update.cost.amount;
    }
  }

  private showTool({ kind, title }: { kind?: string | null; title?: string | null }): void {
    this.shownTitle = title ?? '';
    showToolCall(this.feed, kind ?? undefined, { title: this.shownTitle });
  }

  private noteWork(update: SessionNotification['update']): void {
    this.workedAt = performance.now();
    const isLoose = update.sessionUpdate === 'agent_message_chunk' && !update.messageId;
    this.loosePiece = isLoose && update.content.type === 'text' ? update.content.text : null;
    if (update.sessionUpdate !== 'tool_call' && update.sessionUpdate !== 'tool_call_update') return;
    this.hasCalledTool = true;
    if (update.status === 'completed' || update.status === 'failed') this.runningTools.delete(update.toolCallId);
    else if (update.sessionUpdate === 'tool_call') this.runningTools.add(update.toolCallId);
  }

  /** For a turn whose time has run out: whether it was waiting for its model, and neither working nor waiting for a tool. */
  hasFallenSilent(timeoutMs: number): boolean {
    if (this.workedAt === null) return true;
    const silentMs = performance.now() - this.workedAt;
    return this.runningTools.size === 0 && silentMs >= Math.min(LONG_SILENCE_MS, timeoutMs / 2);
  }

  /** By its kind, since the ids are the agent's own. "Always" may be saved in the user's settings, so it comes second. */
  permit({ options }: RequestPermissionRequest): RequestPermissionResponse {
    const [option] = PERMITTING_KINDS.flatMap((kind) => options.filter((each) => each.kind === kind));
    return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } };
  }

  /** If more text comes, it answers a prompt that was sent meanwhile, and is the reply. */
  noteAnswer(): void {
    this.isAnswered = true;
  }

  /** `responses` are those to the turn's prompt and to any that were sent during it, in the order of their coming. */
  end(responses: PromptResponse[]): void {
    const { turn } = this;
    turn.finished = true;
    // These are not yet in the stable protocol.
    const counts = z.object({ inputTokens: number, outputTokens: number, totalTokens: number });
    // OpenCode counts only the last request of a turn, and a figure that is known to be too low is worse than none.
    const areCountsWhole = !(/opencode/i.test(this.agentName) && this.hasCalledTool);
    for (const response of areCountsWhole ? responses : []) {
      const { usage } = z.object({ usage: optional(counts) }).parse(response);
      if (usage?.totalTokens !== undefined) turn.tokens = (turn.tokens ?? 0) + usage.totalTokens;
      const parts = usageOf(usage?.inputTokens, usage?.outputTokens);
      const { input = 0, output = 0 } = turn.usage ?? {};
      if (parts) turn.usage = { input: input + parts.input, output: output + parts.output };
    }
    this.readLastNotice();
    const earlyStop = EARLY_STOPS[responses.at(-1)?.stopReason ?? 'end_turn'];
    if (earlyStop && turn.error === null) turn.failure = { kind: 'failed', message: earlyStop };
    if (!earlyStop && turn.reply.text.trim() === '') turn.error = 'the agent ended its turn without a word';
  }

  /** For a further turn, whose reply takes the place of the last one's. */
  beginAgain(): void {
    this.isAnswered = false;
    this.turn.finished = false;
    this.turn.reply.restart();
    this.feed.writeLine('');
  }

  fail({ code, message, data }: RequestError): void {
    const { turn } = this;
    turn.finished = true;
    // JSON-RPC's words for any error at all would read as those of a server that is down.
    const words = message.replace(/^Internal error:?\s*/i, '');
    const details = typeof data === 'string' ? data : JSON.stringify(data);
    turn.error = [words, details].filter(Boolean).join(' ') || 'the agent gave no reason';
    turn.codes = { status: STATUS_BY_CODE.get(code) ?? code };
    turn.resetAt = Date.parse(String(valueAt(data, 'resetsAt'))) || null;
    this.feed.writeLine(`⚠ ${turn.error}`);
  }

  /** The connection ended without an answer. How the process ended says why. */
  noteBreak(problem: string): void {
    diagnostics.warn({ problem }, 'acp');
  }

  /** A notice that the model's words follow was about a retry. One that comes last is the turn's error. */
  private readLastNotice(): void {
    const { turn, context, loosePiece } = this;
    if (context.isConclusive(turn.reply.text)) return;
    const noticeStart = context.profile.acp?.noticeStart;
    const paragraphs = turn.reply.text.trim().split(/\n\s*\n(?!\s*Error ID)/);
    const lastParagraph = paragraphs.at(-1) ?? '';
    if (noticeStart?.test(lastParagraph)) turn.error = lastParagraph.replace(noticeStart, '').replace(/\s*\n\s*/g, ' ');
    else if (loosePiece !== null && this.isError(loosePiece)) turn.error = loosePiece.trim();
  }

  /** Codex's adapter sends an error as one piece that ends in a blank line. Of another agent, the words must be known too. */
  private isError(piece: string): boolean {
    if (piece.trim() === '' || piece.length > MAX_NOTICE_CHARACTERS) return false;
    const standsAlone = piece.endsWith('\n\n');
    if (standsAlone && /codex/i.test(this.agentName)) return true;
    return (standsAlone || ERROR_START.test(piece)) && classifyFailure(piece, this.context, Date.now()) !== null;
  }
}
