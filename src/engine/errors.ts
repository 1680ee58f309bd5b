import type { Halt } from './run/kinds.ts';

/** Something the user can put right. The message names the cause and the remedy, and is shown without a stack. */
export class UserError extends Error {}

/** Stops the run with a report, from any depth. */
export class HaltError extends Error {
  constructor(readonly halt: Halt) {
    super(halt.reason);
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export const codeOf = (error: unknown): string | undefined => (error as { code?: string } | null)?.code;
