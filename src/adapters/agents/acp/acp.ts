import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { Readable, Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { format } from 'node:util';
import { client, methods, ndJsonStream, RequestError } from '@agentclientprotocol/sdk';
import { messageOf } from '../../../engine/errors.ts';
import type { SessionOutcome, SessionResult } from '../../../engine/session/ports.ts';
import { plainText } from '../../../engine/text/clean.ts';
import { formatSpan } from '../../../engine/text/format.ts';
import type { Exit } from '../../process/child.ts';
import { afterRunning } from '../../process/deadline.ts';
import { diagnostics } from '../../process/diagnostics.ts';
import { TextEnd } from '../../process/lines.ts';
import { spawnOnPipes } from '../../process/spawn.ts';
import { OutputFeed } from '../../store/output-feed.ts';
import { outcomeOf } from '../pipe/outcome.ts';
import { MAX_STDERR_CHARACTERS } from '../pipe/turn.ts';
import type { SessionLaunch } from '../transport.ts';
import { AcpTurn } from './acp-turn.ts';
import { Dialogue, SetupError } from './dialogue.ts';

/** How long an agent may take to save its conversation and exit, once its input is closed. */
const EXIT_GRACE_MS = 3000;
const NOT_ACP = 'Check that terminal.agentCommand and terminal.extraArguments start the agent in its ACP mode.';

/** One turn over the Agent Client Protocol. The agent works with its own file and shell tools. */
export async function runOverAcp(
  launch: SessionLaunch,
  readyTimeoutMs: number,
): Promise<SessionResult | 'unknownConversation'> {
  const { request, signal } = launch;
  signal.throwIfAborted();
  sendSdkErrorsToLog();
  const feed = new OutputFeed(launch.output, request.outputFile);
  const reader = new AcpTurn(launch, feed);
  const dialogue = new Dialogue(launch, reader, readyTimeoutMs);
  const child = spawnOnPipes(launch.spec, launch.processTree);
  const exited = exitOf(child);
  const stderr = new TextEnd(MAX_STDERR_CHARACTERS);
  child.stdout.on('data', (bytes: Buffer) => feed.heard(bytes.toString()));
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    stderr.add(text);
  });

  const timeoutMs = Math.min(request.taskTimeoutMs, request.sessionTimeoutMs);
  const cancellers: (() => void)[] = [];
  const cutShort = new Promise<'timeout' | 'stopped'>((resolve) => {
    const stop = (): void => resolve('stopped');
    signal.addEventListener('abort', stop);
    cancellers.push(
      () => signal.removeEventListener('abort', stop),
      afterRunning(timeoutMs, () => resolve('timeout')),
      afterRunning(readyTimeoutMs, () => !dialogue.isInitialized && resolve('timeout')),
    );
  });
  // A stray child may hold the pipes open after the agent has gone.
  const gone = exited.then(() => sleep(EXIT_GRACE_MS, 'gone' as const, { ref: false }));
  try {
    const ending = await Promise.race([talk(child, dialogue, reader), cutShort, gone]);
    if (ending === 'timeout' || ending === 'stopped') dialogue.cancel();
    signal.throwIfAborted();
    if (ending === 'unknownConversation') return ending;
    const ownExit = ending === 'timeout' ? null : await letExit(child, exited);
    const hasAnswered = reader.turn.finished;
    const exit: Exit =
      ownExit && !hasAnswered
        ? ownExit
        : { how: ending === 'timeout' ? 'timeout' : 'dismissed', code: null, problem: null };
    if (!hasAnswered && stderr.text !== '') feed.writeLine(stderr.text.trimEnd());
    // Once it has answered, its stderr is only a log.
    const output = {
      turn: reader.turn,
      hasEvents: true,
      plain: '',
      stderr: hasAnswered ? '' : plainText(stderr.text).trim(),
    };
    // It reports errors over the protocol, so an exit with words that we do not know is a crash.
    const profile = { ...launch.profile, reportsErrors: hasAnswered };
    const isAsleep = ending === 'timeout' && dialogue.isInitialized && reader.hasFallenSilent(timeoutMs);
    const usual = isAsleep ? silence(timeoutMs) : outcomeOf({ ...output, exit, timeoutMs }, { ...launch, profile });
    const outcome =
      ending instanceof SetupError
        ? ending.outcome
        : dialogue.isInitialized
          ? usual
          : beforeStart(usual, readyTimeoutMs);
    const { tokens, usage, costUsd, model, conversation } = reader.turn;
    return { outcome, tokens, costUsd, model, usage: usage ?? undefined, conversation: conversation ?? undefined };
  } finally {
    for (const cancel of cancellers) cancel();
    reader.close();
    feed.close();
    for (const stream of [child.stdout, child.stderr]) stream.removeAllListeners('data');
  }
}

const silence = (timeoutMs: number): SessionOutcome => ({
  kind: 'limited',
  cause: 'outage',
  message: `the agent had fallen silent when its ${formatSpan(timeoutMs)} ran out, as it does while it waits for its model`,
  resetAt: null,
});

async function talk(
  child: ChildProcessWithoutNullStreams,
  dialogue: Dialogue,
  reader: AcpTurn,
): Promise<'over' | 'unknownConversation' | SetupError> {
  const stream = ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout) as ReadableStream<Uint8Array>);
  try {
    return await client({ name: 'agy-runner' })
      .onNotification(methods.client.session.update, ({ params }) => reader.take(params))
      .onRequest(methods.client.session.requestPermission, ({ params }) => reader.permit(params))
      .connectWith(stream, (agent) => dialogue.hold(agent));
  } catch (error) {
    if (error instanceof SetupError) return error;
    if (error instanceof RequestError) reader.fail(error);
    else reader.noteBreak(messageOf(error));
    return 'over';
  }
}

function exitOf(child: ChildProcessWithoutNullStreams): Promise<Exit> {
  return new Promise((resolve) => {
    child.once('exit', (code, killedBy) =>
      resolve({ how: 'exited', code, problem: killedBy && `it was killed by ${killedBy}` }),
    );
    child.once('error', ({ message }) => resolve({ how: 'exited', code: null, problem: message }));
  });
}

/** Null if it stays. */
async function letExit(child: ChildProcessWithoutNullStreams, exited: Promise<Exit>): Promise<Exit | null> {
  child.stdin.end();
  const graceOver = sleep(EXIT_GRACE_MS, null, { ref: false });
  const exit = await Promise.race([exited, graceOver]);
  if (exit?.code !== 0) await Promise.race([finished(child.stderr).catch(() => {}), graceOver]);
  return exit;
}

/** A program that never answered the first request is not speaking the protocol, unless it named a cause that we know. */
function beforeStart(usual: SessionOutcome, readyTimeoutMs: number): SessionOutcome {
  const isKnown = usual.kind === 'unavailable' || (usual.kind === 'limited' && usual.cause !== 'error');
  if (isKnown || usual.kind === 'replied') return usual;
  const what = usual.kind === 'timeout' ? `it said nothing for ${formatSpan(readyTimeoutMs)}` : usual.message;
  return {
    kind: 'unavailable',
    message: `The agent did not answer over ACP: ${what}`,
    remedy: NOT_ACP,
    recheck: 'inMidRun',
  };
}

/**
 * The SDK prints a message that it cannot read with `console.error`, and has no setting for that. It would land unmasked
 * in the middle of the dashboard. The runner itself never prints through the console.
 */
export function sendSdkErrorsToLog(): void {
  console.error = (...parts: unknown[]) => diagnostics.warn({ problem: format(...parts) }, 'acp');
}
