import * as z from 'zod';
import { oneLine } from '../../../engine/text/clean.ts';
import { number, optional, showToolCall, showToolOutput, text, toolParameters, usageOf } from '../events.ts';
import type { Feed, StreamFormat, Turn } from '../profile.ts';

export const FILTER_NOTICE = "This request was blocked by Gemini's filters";
export const FILTER_MESSAGE = "Gemini's safety filter blocked the request; rewording the task may help";

// Lazy, because building a schema takes time, and most launches read only one agent's stream.
const stepSchema = z.lazy(() =>
  z.object({
    step_index: number,
    step_type: text,
    text_delta: text,
    tool_name: text,
    tool_info: optional(
      z.object({ parameters: toolParameters, output: text, error: optional(z.object({ message: text })) }),
    ),
    usage: optional(z.object({ total_tokens: number })),
  }),
);

const resultSchema = z.lazy(() =>
  z.object({
    status: text,
    response: text,
    error: text,
    finished_reason: text,
    denied_actions: optional(z.array(z.object({ action: text }))),
    usage: optional(z.object({ total_tokens: number, input_tokens: number, output_tokens: number })),
  }),
);

const eventSchema = z.lazy(() =>
  z.object({
    event: text,
    conversation_id: text,
    init: optional(z.object({ model: text })),
    step_update: optional(stepSchema),
    result: optional(resultSchema),
    // `--output-format json` prints the result's payload alone.
    status: text,
    response: text,
  }),
);

export const agyStream: StreamFormat = {
  successStart: /^\{"event":"result".{0,200}"SUCCESS"/,
  newReader(turn, feed) {
    let lastStep: number | undefined;
    return (json) => {
      const { event, init, conversation_id: id, step_update: step, result, status, response } = eventSchema.parse(json);
      if (event === 'init') {
        turn.model = init?.model ?? null;
        turn.conversation = id || null;
      } else if (event === 'result') readResult(result ?? {}, turn, feed);
      else if (event === 'step_update' && step) {
        readStep(step, step.step_index !== lastStep, turn, feed);
        lastStep = step.step_index;
      } else if (status !== undefined && response !== undefined) readResult(resultSchema.parse(json), turn, feed);
    };
  },
};

function readStep(step: z.infer<typeof stepSchema>, isNew: boolean, turn: Turn, feed: Feed): void {
  if (step.usage?.total_tokens) turn.tokens = (turn.tokens ?? 0) + step.usage.total_tokens;
  if (step.step_type === 'agent_response' && step.text_delta !== undefined) {
    if (isNew) turn.reply.restart();
    turn.reply.add(step.text_delta);
    feed.write(step.text_delta);
  } else if (step.step_type === 'tool') {
    if (isNew) showToolCall(feed, step.tool_name, step.tool_info?.parameters);
    showToolOutput(feed, step.tool_info?.error?.message ?? step.tool_info?.output);
  }
}

/** agy exits 0 and says SUCCESS for a refused permission, a filter block and an empty answer too. */
function readResult(result: z.infer<typeof resultSchema>, turn: Turn, feed: Feed): void {
  const { status, error, response = '', finished_reason: reason, denied_actions: denied = [] } = result;
  const wasStreamed = turn.reply.text !== '';
  if (!wasStreamed && response !== '') feed.writeLine(response.trimEnd());
  turn.reply.restart(response);
  turn.finished = true;
  turn.tokens = result.usage?.total_tokens ?? turn.tokens;
  turn.usage = usageOf(result.usage?.input_tokens, result.usage?.output_tokens);

  if (reason === 'print_timeout') {
    turn.failure = { kind: 'timeout', message: `agy ran out of time: ${oneLine(error ?? 'print timeout')}` };
  } else if (denied.length > 0) {
    const actions = [...new Set(denied.map(({ action }) => action))].join(', ');
    turn.failure = {
      kind: 'failed',
      message: `agy was refused the "${oneLine(actions)}" permission, which ended its turn; check its deny rules and arguments`,
    };
  } else if (response.startsWith(FILTER_NOTICE)) {
    turn.failure = { kind: 'failed', message: FILTER_MESSAGE };
  } else if (reason === 'interrupted') {
    turn.failure = { kind: 'failed', message: 'agy was interrupted by a signal' };
  } else if (status !== 'SUCCESS' || reason) {
    turn.error = error ?? `the turn ended as ${reason ?? status}`;
    // An error that agy got over stays in the result.
    turn.mayHaveRecovered = status === 'ERROR';
  }
}
