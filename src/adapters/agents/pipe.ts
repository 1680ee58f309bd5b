import type { SessionResult } from '../../engine/session/ports.ts';
import { runChild } from '../process/child.ts';
import { OutputFeed } from '../store/output-feed.ts';
import { modelKey, type Profile } from './profile.ts';
import { type SessionLaunch, timeoutMessage, wrongModel } from './transport.ts';
import { TurnReader } from './turn.ts';

/** How long an agent that has answered may take to exit by itself. */
const GRACE_MS = 3000;
const MAX_STALLS = 5;

/** One-shot mode: the prompt on stdin, events on stdout. */
export async function runOverPipes(
  launch: SessionLaunch,
  read: Profile['oneShot']['read'],
  input: string,
): Promise<SessionResult> {
  const { request, model } = launch;
  const feed = new OutputFeed(launch.output, request.outputFile);
  const reader = new TurnReader(read, feed);
  const { turn } = reader;
  const isWrongModel = (): boolean =>
    Boolean(model && turn.model && ![model.id, model.label].map(modelKey).includes(modelKey(turn.model)));
  const dismissal = new AbortController();
  const dismiss = (): void => dismissal.abort();
  let finishedAt: number | null = null;
  const watch = setInterval(() => {
    finishedAt = reader.seemsFinished(launch) ? (finishedAt ?? performance.now()) : null;
    if (finishedAt !== null && performance.now() - finishedAt > GRACE_MS) dismiss();
  }, 500);

  const timeoutMs = Math.min(request.taskTimeoutMs, request.sessionTimeoutMs);
  try {
    const exit = await runChild(
      { argv: [launch.program, ...launch.args], cwd: launch.cwd, env: launch.env },
      launch.processTree,
      {
        ...{ signal: launch.signal, input, timeoutMs, dismissal: dismissal.signal },
        onOutput(text, stream) {
          feed.heard(text);
          reader.push(text, stream);
          if (isWrongModel() || (turn.stalled?.times ?? 0) >= MAX_STALLS) dismiss();
        },
      },
    );
    const outcome =
      model && isWrongModel()
        ? wrongModel(turn.model ?? '', model)
        : reader.conclude(exit, launch, timeoutMessage(timeoutMs));
    return { outcome, tokens: turn.tokens, costUsd: turn.costUsd, model: turn.model };
  } finally {
    clearInterval(watch);
    feed.close();
  }
}
