import { isOutputToFile, surviveHangUp } from '../adapters/process/hang-up.ts';
import { DiskFullError, isDiskFull, messageOf, UserError } from '../engine/errors.ts';
import type { EventOf } from '../engine/log/events.ts';
import { EXIT_CODE, type Halt, HaltError } from '../engine/log/halt.ts';
import { publicEvent } from '../engine/log/public-json.ts';
import { emptyState } from '../engine/log/state.ts';
import { plainText } from '../engine/text/clean.ts';
import { isoTime } from '../engine/text/format.ts';
import { printJson } from '../ui/plain/print.ts';
import type { Flags } from './project.ts';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Calls `listener` for each signal that asks this process to stop. Returns how to stop listening. */
export function onStopSignal(listener: (signal: NodeJS.Signals) => void): () => void {
  const hear = (signal: NodeJS.Signals): void => {
    if (signal !== 'SIGHUP' || !ignoresHangUp) listener(signal);
  };
  const ignoresHangUp = isOutputToFile();
  for (const signal of STOP_SIGNALS) process.on(signal, hear);
  return () => {
    for (const signal of STOP_SIGNALS) process.off(signal, hear);
  };
}

let mask = (text: string): string => text;

/** Errors go to the terminal without passing through the log. Once the secrets are known, they are masked here. */
export function maskComplaintsWith(maskSecrets: (text: string) => string): void {
  mask = maskSecrets;
}

export const asComplaint = (message: string): string => mask(plainText(message));

export function complain(message: string): void {
  process.stderr.write(`agy-runner: ${asComplaint(message)}\n`);
}

export function describeError(error: unknown): string {
  if (error instanceof HaltError) return `${error.halt.kind}: ${error.halt.reason} ${error.halt.nextAction}`;
  if (isDiskFull(error)) {
    const what = error instanceof DiskFullError ? error.message : `The disk is full: ${messageOf(error)}`;
    return `${what}\nFree some space, and type the command again.`;
  }
  return error instanceof UserError ? error.message : `unexpected error: ${messageOf(error)}`;
}

/** Runs a command and exits with its code. A failure is one message, never a stack trace. */
export async function exitWith(command: () => Promise<number>): Promise<never> {
  surviveHangUp();
  // A reader that has gone, such as `head`, is no fault. `run` listens for this itself.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  const code = await command().catch((error: unknown) => {
    complain(describeError(error));
    return 1;
  });
  await Promise.all(
    [process.stdout, process.stderr].map((stream) => new Promise((flushed) => stream.write('', flushed))),
  );
  process.exit(code);
}

/** For a launch that failed before it had a log to say so in. Returns the exit code. */
export function reportFailedLaunch(error: unknown, { json, dryRun }: Flags): number {
  const ended = endOfFailedLaunch(error);
  if (json && !dryRun) printJson(publicEvent(ended, emptyState()));
  complain(describeError(error));
  return ended.exitCode;
}

const isUsersToMend = (error: unknown): boolean => error instanceof UserError || isDiskFull(error);

function endOfFailedLaunch(error: unknown): EventOf<'run.ended'> {
  return {
    type: 'run.ended',
    at: isoTime(Date.now()),
    outcome: 'halted',
    exitCode: isUsersToMend(error) ? EXIT_CODE.cannotStart : EXIT_CODE.halted,
    halt: haltOf(error),
    task: null,
  };
}

function haltOf(error: unknown): Halt {
  if (error instanceof HaltError) return error.halt;
  return {
    kind: isUsersToMend(error) ? 'CannotStart' : 'Exception',
    reason: describeError(error),
    nextAction: 'Put that right, then run the command again.',
    toType: [],
  };
}

/** For a command that has processes to end before it exits. `what` starts the sentence that says so. */
export function stopSignal(what: string): AbortSignal {
  const stop = new AbortController();
  onStopSignal(() => stop.abort(new UserError(`${what} was stopped.`)));
  return stop.signal;
}
