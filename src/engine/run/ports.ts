import type { ChecklistKeeper } from '../checklist/keeper.ts';
import type { Settings } from '../config/schema.ts';
import type { Approval, GoalPorts } from '../goal/ports.ts';
import type { BasePorts, Repository } from '../land/ports.ts';
import type { Slots } from '../land/slots.ts';
import type { UpdateSource } from '../land/update.ts';
import type { Command } from '../log/commands.ts';
import type { AgentFlags, KeptOptions } from '../log/events.ts';
import type { Clock, RunFiles } from '../log/ports.ts';
import type { RunLog } from '../log/run-log.ts';
import type { RunState } from '../log/state.ts';
import type { GivenRules } from '../manage/ports.ts';
import type { Agents } from '../session/ports.ts';
import type { Rules, Workspace } from '../task/ports.ts';
import type { Secrets, Syntax } from '../verify/ports.ts';

/** All that a launch can do to the world, besides opening the run's folders. `src/cli` fills it from `src/adapters`. */
export interface LaunchAdapters {
  inbox: Inbox;
  agents: Agents;
  syntax: Syntax;
  /** Null if the plan needs none. */
  approval: Approval | null;
  /** Null unless the run has a worktree. */
  base: BasePorts | null;
  /** In a worktree run: brings edits from the user's own checklist to the run's copy. Returns what to tell them. */
  takeUsersEdits(state: RunState): Promise<string | null>;
  /** Whether there are such edits. */
  hasUsersEdits(state: RunState): boolean;
}

/** What the coordinator works with, and hands on in part. Nothing in it changes; whatever does is in the log. */
export interface RunPorts {
  log: RunLog;
  files: RunFiles;
  clock: Clock;
  agents: Agents;
  settings: Settings;
  checklist: ChecklistKeeper;
  syntax: Syntax;
  secrets: Secrets;
  rules: Rules;
  head: Workspace;
  lanes: Workspace[];
  repository: Repository | null;
  slots: Slots;
  base: BasePorts | null;
  approval: Approval | null;
  goalOptions: GoalPorts['goalOptions'];
  takeUsersEdits: LaunchAdapters['takeUsersEdits'];
  hasUsersEdits: LaunchAdapters['hasUsersEdits'];
  options: LaunchOptions;
}

/** What one launch was asked to do, beyond the settings. */
export interface LaunchOptions {
  launchId: string;
  /** The command that resumes the run. */
  resumeCommand: string;
  rules: GivenRules;
  /** The id that `--task` gave. */
  task: string | null;
  /** `only`: the launch is an update, and works on no task. A source takes the place of the base branch in such a launch. */
  update: 'atEnd' | 'never' | 'only' | UpdateSource;
  maxTasks: number | null;
  /** Every open task is classified before any is worked on. */
  classifyFirst: boolean;
  /** The key of a halted task that the operator accepts although it did not pass. */
  accept: string | null;
  /** Somebody can answer a question on a dashboard, now or when they attach. */
  attended: boolean;
  /** A question from the agent makes the launch wait, and not halt. */
  waitsForAnswers: boolean;
  /** What the operator said on the screen of the last halt. */
  command: Command | null;
  /** The flags that later launches of the run are to keep. */
  kept: KeptOptions;
  agentFlags: AgentFlags;
  flagsDigest?: string;
  /** `--yes`: nobody will read the plan that this launch writes. */
  isPlanUnattended: boolean;
  /** How many tasks of that plan will run at once. */
  jobsOfPlan: number;
  sandbox: NonNullable<RunState['sandbox']>;
  /** To be logged at the start. */
  notices: string[];
}

/** Where a process that cannot reach the socket leaves a command for the run's owner. */
export interface Inbox {
  /** Removes what has been left, and returns it, oldest first. It is whatever the sender wrote: nothing is checked. */
  take(): unknown[];
  /** Calls `listener` soon after something has been left. Returns how to stop. */
  watch(listener: () => void): () => void;
}

export const isOnlyUpdate = ({ update }: LaunchOptions): boolean => update !== 'atEnd' && update !== 'never';
