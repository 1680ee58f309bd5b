import { randomUUID } from 'node:crypto';
import { closeSync, fstatSync, openSync, readSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { asset } from '../process/assets.ts';
import { spawnInBackground } from '../process/spawn.ts';
import { newAddress, randomName } from './address.ts';
import type { RunClient } from './run-client.ts';

const CONNECT_EVERY_MS = 20;

/** What a runner in the background reads on its standard input, as one line. The input is closed once its starter is connected. */
export interface Handover<Job> {
  token: string;
  job: Job;
}

export interface RunnerExit {
  /** Null if it was killed. */
  code: number | null;
  stdout: string;
  stderr: string;
}

/** Starts a runner that no terminal holds, and connects `client` to it. Resolves when the runner has exited. */
export async function runInBackground<Job>(
  client: RunClient,
  job: Job,
  interruption: AbortSignal,
): Promise<RunnerExit> {
  const address = newAddress();
  const handover: Handover<Job> = { token: randomUUID(), job };
  const [stdout, stderr] = [openNamelessFile(), openNamelessFile()];
  const child = spawnInBackground(
    [process.execPath, ...process.execArgv, asset('cli.js'), 'serve', address],
    stdout,
    stderr,
  );
  let isRunning = true;
  const exited = new Promise<number | null>((resolve, reject) => child.once('exit', resolve).once('error', reject));
  void exited
    .catch(() => {})
    .then(() => {
      isRunning = false;
    });
  child.stdin?.write(`${JSON.stringify(handover)}\n`);
  while (isRunning && !(await client.connect(address, handover.token))) await sleep(CONNECT_EVERY_MS);
  const { connection } = client;
  if (interruption.aborted) connection?.post({ type: 'interrupt' });
  child.stdin?.end();
  const code = await exited;
  await connection?.closed;
  return { code, stdout: takeText(stdout), stderr: takeText(stderr) };
}

/** Unlike a pipe, it never makes the runner wait, and it is gone with the last process that has it open. */
function openNamelessFile(): number {
  const path = join(tmpdir(), `agy-runner-output-${randomName()}`);
  const file = openSync(path, 'ax+', 0o600);
  rmSync(path);
  return file;
}

function takeText(file: number): string {
  const bytes = Buffer.alloc(fstatSync(file).size);
  readSync(file, bytes, 0, bytes.length, 0);
  closeSync(file);
  return bytes.toString();
}
