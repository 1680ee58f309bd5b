import { once } from 'node:events';
import { Readable, Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { client, methods, ndJsonStream, PROTOCOL_VERSION } from '@agentclientprotocol/sdk';
import { UserError } from '../../../engine/errors.ts';
import { adviceOnRefusal } from '../../../engine/session/sandbox-advice.ts';
import { oneLine, plainText } from '../../../engine/text/clean.ts';
import { TextEnd } from '../../process/lines.ts';
import type { ProcessSpec } from '../../process/spawn.ts';
import { spawnOnPipes } from '../../process/spawn.ts';
import type { ProcessTree } from '../../process/supervisor.ts';
import { sendSdkErrorsToLog } from './acp.ts';

const MAX_STDERR_CHARACTERS = 8000;
const LAST_WORDS_MS = 500;

/** Starts the agent only to see it answer `initialize`, which opens no conversation. */
export async function shakeHands(
  spec: ProcessSpec,
  processTree: ProcessTree,
  { timeoutMs, signal }: { timeoutMs: number; signal?: AbortSignal },
): Promise<void> {
  sendSdkErrorsToLog();
  const child = spawnOnPipes(spec, processTree);
  const stderr = new TextEnd(MAX_STDERR_CHARACTERS);
  child.stderr.setEncoding('utf8').on('data', (text: string) => stderr.add(text));
  const stream = ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout) as ReadableStream<Uint8Array>);
  const hello = client({ name: 'agy-runner' }).connectWith(stream, (agent) =>
    agent.request(methods.agent.initialize, { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} }),
  );
  const givenUp = [once(child, 'exit'), sleep(timeoutMs, null, { ref: false, signal })];
  const hasAnswered = await Promise.race([
    hello.then(() => true),
    ...givenUp.map((end) => end.then(() => false)),
  ]).catch(() => false);
  if (!hasAnswered) await Promise.race([finished(child.stderr).catch(() => {}), sleep(LAST_WORDS_MS)]);
  await processTree.end();
  if (hasAnswered) return;
  const lastLine = plainText(stderr.text).trim().split('\n').at(-1) || 'it said nothing';
  throw new UserError(`It did not answer over ACP: ${oneLine(lastLine, 200)}. ${adviceOnRefusal(stderr.text)}`.trim());
}
