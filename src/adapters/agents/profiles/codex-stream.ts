import * as z from 'zod';
import { number, optional, showToolCall, showToolOutput, text, usageOf } from '../events.ts';
import type { Feed, StreamFormat, Turn } from '../profile.ts';

export const codexStream: StreamFormat = {
  newReader: (turn, feed) => (json) => readEvent(eventSchema.parse(json), turn, feed),
};

const eventSchema = z.lazy(() =>
  z.object({
    type: text,
    message: text,
    thread_id: text,
    error: optional(z.object({ message: text })),
    usage: optional(z.object({ input_tokens: number, output_tokens: number })),
    item: optional(
      z.object({
        type: text,
        text,
        command: text,
        aggregated_output: text,
        changes: optional(z.array(z.object({ kind: text, path: text }))),
      }),
    ),
  }),
);

function readEvent(event: z.infer<typeof eventSchema>, turn: Turn, feed: Feed): void {
  const { type, item, usage, error, message = '' } = event;
  // Without a network, Codex says this for ever.
  const isStalled = type === 'error' && message.includes('waiting for network');
  turn.stalled = isStalled ? { message, times: (turn.stalled?.times ?? 0) + 1 } : null;

  if (type === 'thread.started') turn.conversation = event.thread_id ?? null;
  else if (type === 'error') feed.writeLine(`⚠ ${message}`);
  else if (type === 'item.started' && item?.type === 'command_execution') {
    showToolCall(feed, 'run', { command: item.command });
  } else if (type === 'item.completed' && item?.type === 'agent_message') {
    turn.reply = item.text ?? '';
    feed.writeLine(turn.reply);
  } else if (type === 'item.completed') {
    for (const { kind, path } of item?.changes ?? []) showToolCall(feed, kind, { path });
    showToolOutput(feed, item?.aggregated_output);
  } else if (type === 'turn.completed' || type === 'turn.failed') {
    turn.finished = true;
    turn.tokens = usage ? (usage.input_tokens ?? 0) + (usage.output_tokens ?? 0) : null;
    turn.usage = usageOf(usage?.input_tokens, usage?.output_tokens);
    turn.error = type === 'turn.failed' ? (error?.message ?? 'the turn failed') : null;
  }
}
