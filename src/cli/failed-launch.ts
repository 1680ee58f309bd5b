import { UserError } from '../engine/errors.ts';
import type { EventOf } from '../engine/log/events.ts';
import { EXIT_CODE, type Halt, HaltError } from '../engine/log/halt.ts';
import { isoTime } from '../engine/text/format.ts';
import { describeError } from './exit.ts';

/** The exit code, and the last line of `--json`, of a launch that failed before it had a log to say so in. */
export function endOfFailedLaunch(error: unknown): EventOf<'run.ended'> {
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
