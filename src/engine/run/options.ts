import { dialectOf } from '../checklist/dialect.ts';
import { ChecklistKeeper } from '../checklist/keeper.ts';
import { wordingOf } from '../checklist/model.ts';
import type { Settings } from '../config/schema.ts';
import type { Permission } from '../config/task-options.ts';
import type { GoalServices } from '../goal/ports.ts';
import type { Command } from '../log/commands.ts';
import type { KeptOptions } from '../log/events.ts';
import type { RunLog } from '../log/run-log.ts';
import { StepTracker } from '../steps.ts';
import type { Workspace } from '../task/ports.ts';
import { protectionFor } from '../verify/protected.ts';
import { assertWithinBudget } from './budget.ts';
import type { Ports } from './ports.ts';

/** What one launch was asked to do, beyond the settings. */
export interface LaunchOptions {
  launchId: string;
  /** The command that resumes the run. */
  resumeCommand: string;
  /** Relative to the workspace, even if it lies outside. */
  settingsFile: string | null;
  /** The id that `--task` gave. */
  task: string | null;
  maxTasks: number | null;
  allow: Permission[];
  allowDirty: boolean;
  /** Every open task is classified before any is worked on. */
  classifyFirst: boolean;
  /** The key of a halted task that the operator accepts although it did not pass. */
  accept: string | null;
  /** Somebody can answer a question on screen. */
  attended: boolean;
  /** A question from the agent makes the launch wait, and not halt. */
  waitsForAnswers: boolean;
  /** What the operator said on the screen of the last halt. */
  command: Command | null;
  /** The flags that later launches of the run are to keep. */
  kept: KeptOptions;
  /** `--yes`: nobody will read the plan that this launch writes. */
  isPlanUnattended: boolean;
  /** The paths in the workspace of a generated plan's requirements and research. */
  planDocuments: string[];
  /** To be logged at the start. */
  notices: string[];
  /** Whether a path in the workspace is another plan, whose marks are no business of this run's. */
  isOtherPlan(path: string): boolean;
}

/** The ports and values of one launch. Nothing in it changes; whatever does is in the log. */
export interface RunServices extends GoalServices {
  lanes: Workspace[];
  takeUsersEdits: Ports['takeUsersEdits'];
  hasUsersEdits: Ports['hasUsersEdits'];
  options: LaunchOptions;
}

export function runServices(ports: Ports, settings: Settings, options: LaunchOptions, log: RunLog): RunServices {
  const { clock, files, agents, syntax, secrets, head, lanes, repository } = ports;
  const { resumeCommand, allow, allowDirty, planDocuments, waitsForAnswers } = options;
  const protection = protectionFor(settings.gates, options.settingsFile);
  for (const { snapshots } of lanes) {
    snapshots.onPassedOver(({ path, reason }) => {
      const remedy = 'To hear no more of it, list it in .gitignore or workspace.excludePatterns.';
      log.notice('warning', `Passed over ${path}, because ${reason}. ${remedy}`);
    });
  }
  return {
    log,
    clock,
    files,
    agents,
    syntax,
    secrets,
    head,
    lanes,
    repository,
    branch: repository,
    settings,
    options,
    resumeCommand,
    allow,
    allowDirty,
    steps: new StepTracker(),
    checklist: new ChecklistKeeper(ports.checklist, files, dialectOf(settings, log.state), (checklist) =>
      secrets.spare(wordingOf(checklist)),
    ),
    // A task must not lower the bar that its result is audited against.
    protection: { ...protection, isForbidden: (path) => planDocuments.includes(path) || protection.isForbidden(path) },
    planDocuments,
    approval: ports.approval,
    goalOptions: { isUnattended: options.isPlanUnattended, waitsForAnswers, wantsAudit: options.kept.audit ?? null },
    isOtherPlan: options.isOtherPlan,
    takeUsersEdits: ports.takeUsersEdits,
    hasUsersEdits: ports.hasUsersEdits,
    assertWithinBudget: (start) => assertWithinBudget(settings.budget, log.state.launch, start, resumeCommand),
  };
}

export function workspaceOf({ lanes }: Pick<RunServices, 'lanes'>, { lane }: { lane: number }): Workspace {
  const workspace = lanes[lane];
  if (!workspace) throw new Error(`this launch has no lane ${lane}`);
  return workspace;
}
