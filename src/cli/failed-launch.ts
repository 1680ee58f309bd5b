import { UserError } from '../engine/errors.ts';
import type { EventOf } from '../engine/log/events.ts';
import { EXIT_CODE, type Halt, HaltError } from '../engine/log/halt.ts';
import { publicEvent } from '../engine/log/public-json.ts';
import { emptyState } from '../engine/log/state.ts';
import { isoTime } from '../engine/text/format.ts';
import { printJson } from '../ui/plain/print.ts';
import { complain, describeError } from './exit.ts';
import type { Flags } from './project.ts';

/** For a launch that failed before it had a log to say so in. Returns the exit code. */
export function reportFailedLaunch(error: unknown, { json, dryRun }: Flags): number {
  const ended = endOfFailedLaunch(error);
  if (json && !dryRun) printJson(publicEvent(ended, emptyState()));
  complain(describeError(error));
  return ended.exitCode;
}

function endOfFailedLaunch(error: unknown): EventOf<'run.ended'> {
  return {
    type: 'run.ended',
    at: isoTime(Date.now()),
    outcome: 'halted',
    exitCode: error instanceof UserError ? EXIT_CODE.cannotStart : EXIT_CODE.halted,
    halt: haltOf(error),
    task: null,
  };
}

function haltOf(error: unknown): Halt {
  if (error instanceof HaltError) return error.halt;
  return {
    kind: error instanceof UserError ? 'CannotStart' : 'Exception',
    reason: describeError(error),
    nextAction: 'Put that right, then run the command again.',
    toType: [],
  };
}
