import * as z from 'zod';
import { showCommand } from '../text/format.ts';
import { exact } from './masking.ts';

export const HALT_KINDS = [
  'SessionFailure',
  'Timeout',
  'CapacityLimit',
  'AgentUnavailable',
  'MarkerMissing',
  'AgentReportedFailure',
  'Incomplete',
  'NoChanges',
  'NoMeaningfulChanges',
  'RiskGate',
  'BuildFailed',
  'TestsFailed',
  'TestsTampered',
  'Unproven',
  'ReadOnlyViolation',
  'ReviewRejected',
  'MergeConflict',
  'BlockedByFailedTask',
  'ManualTask',
  'NeedsInput',
  'PlanRejected',
  'AuditRejected',
  'ChecklistChanged',
  'CommitFailed',
  'FilesKeepChanging',
  'BudgetExceeded',
  'StateDamaged',
  'OperatorHalt',
  'Exception',
  'CannotStart',
] as const;

export type HaltKind = (typeof HALT_KINDS)[number];

/** Stored as any string, so that adding a kind needs no new format. Tables keyed by kind must allow for others. */
export const haltKindSchema = exact as z.ZodType<HaltKind>;

export const haltSchema = z.object({
  kind: haltKindSchema,
  reason: z.string(),
  nextAction: z.string(),
  /** The parts of `nextAction` that are to be typed, in order. A screen gives each a row of its own. */
  toType: z.array(z.string()),
});
export type Halt = z.infer<typeof haltSchema>;

/** Stops the run with a report, from any depth. */
export class HaltError extends Error {
  constructor(
    readonly halt: Halt,
    /** The key of the task that the halt is about, if the thrower knows it. */
    readonly task: string | null = null,
  ) {
    super(halt.reason);
  }
}

/** A halt whose next action is `advice`, followed by a command to type. */
export const haltWithCommand = (kind: HaltKind, reason: string, advice: string, command: string): Halt => ({
  kind,
  reason,
  nextAction: `${advice} ${command}`,
  toType: [command],
});

export const EXIT_CODE = { done: 0, cannotStart: 1, halted: 2, stopped: 130 } as const;

/** What a person types to answer. `taskId` is null for the question of a planning session. */
export const answerCommand = (taskId: string | null): string =>
  `agy-runner answer "<your answer>"${taskId === null ? '' : ` ${showCommand(['--task', taskId])}`}`;

export function questionHalt(question: string, taskId: string | null, resumeCommand: string): Halt {
  const answer = answerCommand(taskId);
  const nextAction = `Answer the agent's question: ${answer} Then run: ${resumeCommand}`;
  return { kind: 'NeedsInput', reason: question, nextAction, toType: [answer, resumeCommand] };
}
