import { oneLine } from '../../../engine/text/clean.ts';
import type { StreamEvent, Turn } from '../profile.ts';
import { toolLine, toolOutput } from '../turn.ts';

export const FILTER_NOTICE = "This request was blocked by Gemini's filters";
export const FILTER_MESSAGE = "Gemini's safety filter blocked the request; rewording the task may help";

const lastStep = new WeakMap<Turn, unknown>();

export function readAgyEvent(event: StreamEvent, turn: Turn): void {
  if (event.event === 'init') turn.model = event.init?.model ?? null;
  else if (event.event === 'step_update') readStep(event.step_update ?? {}, turn);
  else if (event.event === 'result') readResult(event.result ?? {}, turn);
  // `--output-format json` prints the result's payload alone.
  else if ('status' in event && 'response' in event) readResult(event, turn);
}

function readStep(step: StreamEvent, turn: Turn): void {
  const isNew = lastStep.get(turn) !== step.step_index;
  lastStep.set(turn, step.step_index);
  if (step.usage?.total_tokens) turn.tokens = (turn.tokens ?? 0) + step.usage.total_tokens;
  if (step.step_type === 'agent_response' && typeof step.text_delta === 'string') {
    turn.reply = (isNew ? '' : turn.reply) + step.text_delta;
    turn.say(step.text_delta);
  } else if (step.step_type === 'tool') {
    if (isNew) turn.line(toolLine(step.tool_name, step.tool_info?.parameters));
    toolOutput(turn, step.tool_info?.error?.message ?? step.tool_info?.output);
  }
}

/** agy exits 0 and says SUCCESS for a refused permission, a filter block and an empty answer too. */
function readResult(result: StreamEvent, turn: Turn): void {
  const response = String(result.response ?? '');
  if (turn.reply === '' && response !== '') turn.line(response.trimEnd());
  turn.reply = response;
  turn.finished = true;
  turn.tokens = result.usage?.total_tokens ?? turn.tokens;
  const denied: StreamEvent[] = Array.isArray(result.denied_actions) ? result.denied_actions : [];

  if (result.finished_reason === 'print_timeout') {
    turn.failure = {
      kind: 'timeout',
      message: `agy ran out of time: ${oneLine(String(result.error ?? 'print timeout'))}`,
    };
  } else if (denied.length > 0) {
    const actions = [...new Set(denied.map(({ action }) => action))].join(', ');
    turn.failure = {
      kind: 'failed',
      message: `agy was refused the "${oneLine(actions)}" permission, which ended its turn; check its deny rules and arguments`,
    };
  } else if (response.startsWith(FILTER_NOTICE)) {
    turn.failure = { kind: 'failed', message: FILTER_MESSAGE };
  } else if (result.status !== 'SUCCESS' || result.finished_reason) {
    turn.error = String(result.error ?? `the turn ended as ${result.finished_reason ?? result.status}`);
    // An error that agy got over stays in the result.
    turn.mayHaveRecovered = result.status === 'ERROR' && result.finished_reason !== 'interrupted';
  }
}
