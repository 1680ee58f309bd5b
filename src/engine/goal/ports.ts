import type { ChecklistKeeper } from '../checklist/keeper.ts';
import type { Settings } from '../config/schema.ts';
import type { Clock, RunFiles } from '../log/ports.ts';
import type { RunLog } from '../log/run-log.ts';
import type { Agents } from '../session/ports.ts';
import type { Rules, Workspace } from '../task/ports.ts';
import type { Secrets } from '../verify/ports.ts';

/** What is recorded of a plan that may run only as a person approved it. It outlives runs. */
export interface Approval {
  /** The runner's own sessions wrote the plan. */
  isGenerated: boolean;
  /** Throws unless the plan is as it was approved. `notes` gives, by a task's text now, its text before a session's note. */
  assertCurrent(notes: ReadonlyMap<string, string>): void;
  /** The same for a worktree's copy of the plan, which an agent may have changed. */
  assertCopyCurrent(): void;
  /** Whether an audit has approved the result of the plan as it stands. */
  isAudited(): boolean;
  markAudited(isAudited: boolean): void;
  /** Call it before an audit's tasks are appended, so that they do not make the approval stale. */
  allowAddition(text: string): void;
  /** The gate has passed the plan. */
  markWritten(): void;
}

/** What the planner and the audit work with. Each function picks those that it uses. */
export interface GoalPorts {
  log: RunLog;
  files: RunFiles;
  clock: Clock;
  agents: Agents;
  settings: Settings;
  checklist: ChecklistKeeper;
  secrets: Secrets;
  rules: Rules;
  head: Workspace;
  /** Null if the plan needs none. */
  approval: Approval | null;
  goalOptions: {
    /** Nobody will read the plan before it runs. */
    isUnattended: boolean;
    /** How many tasks of the plan will run at once. */
    jobs: number;
    /** A question makes the launch wait, and not halt. */
    waitsForAnswers: boolean;
    /** Null unless `--audit` or `--no-audit` says. */
    wantsAudit: boolean | null;
  };
}
