import * as z from 'zod';

export const HALT_KINDS = [
  'SessionFailure',
  'Timeout',
  'CapacityLimit',
  'AgentUnavailable',
  'MarkerMissing',
  'AgentReportedFailure',
  'NoChanges',
  'NoMeaningfulChanges',
  'RiskGate',
  'BuildFailed',
  'TestsFailed',
  'TestsTampered',
  'ReadOnlyViolation',
  'ReviewRejected',
  'BlockedByFailedTask',
  'ManualTask',
  'ChecklistChanged',
  'CommitFailed',
  'BudgetExceeded',
  'StateDamaged',
  'OperatorHalt',
  'Exception',
  'CannotStart',
] as const;

export const haltKind = z.enum(HALT_KINDS);
export type HaltKind = z.infer<typeof haltKind>;

export const halt = z.object({ kind: haltKind, reason: z.string(), nextAction: z.string() });
export type Halt = z.infer<typeof halt>;

export const EXIT = { done: 0, cannotStart: 1, halted: 2, stopped: 130 } as const;
