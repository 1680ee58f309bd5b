import { surviveHangUp } from '../adapters/process/hang-up.ts';
import { messageOf, UserError } from '../engine/errors.ts';
import { HaltError } from '../engine/log/halt.ts';
import { plainText } from '../engine/text/clean.ts';

export const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

let mask = (text: string): string => text;

/** Errors go to the terminal without passing through the log. Once the secrets are known, they are masked here. */
export function maskComplaintsWith(maskSecrets: (text: string) => string): void {
  mask = maskSecrets;
}

export function complain(message: string): void {
  process.stderr.write(`agy-runner: ${mask(plainText(message))}\n`);
}

export function describeError(error: unknown): string {
  if (error instanceof HaltError) return `${error.halt.kind}: ${error.halt.reason} ${error.halt.nextAction}`;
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
