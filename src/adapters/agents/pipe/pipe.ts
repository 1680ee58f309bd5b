import type { SessionOutcome, SessionResult } from '../../../engine/session/ports.ts';
import { runChild } from '../../process/child.ts';
import { OutputFeed } from '../../store/output-feed.ts';
import { isNameOf } from '../models.ts';
import type { AgentModel, Turn } from '../profile.ts';
import { type SessionLaunch, wrongModel } from '../transport.ts';
import { outcomeOf } from './outcome.ts';
import { TurnReader } from './turn.ts';

/** How long an agent that has answered may take to exit by itself. */
const EXIT_GRACE_MS = 3000;
const CHECK_EVERY_MS = 500;
/** How many times in a row an agent may say that it is retrying. */
const MAX_STALLS = 5;

/** One-shot mode: `input` on stdin, and events or plain text on stdout. */
export async function runOverPipes(
  launch: SessionLaunch,
  input: string,
): Promise<SessionResult | 'unknownConversation'> {
  const { request, model, continuation, signal } = launch;
  const feed = new OutputFeed(launch.output, request.outputFile);
  const reader = new TurnReader(launch, feed);
  const { turn } = reader;
  const dismissal = new AbortController();
  const lingerWatch = whenLingering(reader, () => dismissal.abort());
  // agy, for one, starts afresh on an id that it does not know.
  const isInOtherConversation = (): boolean =>
    continuation !== null && turn.conversation !== null && turn.conversation !== continuation.conversation;
  const timeoutMs = Math.min(request.taskTimeoutMs, request.sessionTimeoutMs);
  try {
    const exit = await runChild(launch.spec, launch.processTree, {
      input,
      timeoutMs,
      signal,
      dismissal: dismissal.signal,
      onOutput(text, stream) {
        feed.heard(text);
        reader.push(text, stream);
        if (stream === 'stdout') launch.onSignedIn();
        const isStuck = (turn.stalled?.times ?? 0) >= MAX_STALLS;
        if (isStuck || isInOtherConversation() || checkModel(turn, model)) dismissal.abort();
      },
    });
    const output = reader.end();
    const outcome = checkModel(turn, model) ?? outcomeOf({ ...output, exit, timeoutMs }, launch);
    const hasNotFoundIt = continuation !== null && turn.conversation === null && !isOutage(outcome);
    if (isInOtherConversation() || hasNotFoundIt) return 'unknownConversation';
    const { tokens, usage, costUsd } = turn;
    const conversation = turn.conversation ?? continuation?.conversation;
    return { outcome, tokens, usage: usage ?? undefined, costUsd, model: turn.model, conversation };
  } finally {
    clearInterval(lingerWatch);
    feed.close();
  }
}

/** Such an error says nothing about the conversation. */
const isOutage = (outcome: SessionOutcome): boolean => outcome.kind === 'limited' && outcome.cause !== 'error';

function whenLingering(reader: TurnReader, dismiss: () => void): NodeJS.Timeout {
  let finishedAt: number | null = null;
  return setInterval(() => {
    if (!reader.seemsFinished()) finishedAt = null;
    else if (finishedAt === null) finishedAt = performance.now();
    else if (performance.now() - finishedAt > EXIT_GRACE_MS) dismiss();
  }, CHECK_EVERY_MS);
}

function checkModel({ model: active }: Turn, wanted: AgentModel | null): SessionOutcome | null {
  return active && wanted && !isNameOf(active, wanted) ? wrongModel(active, wanted) : null;
}
