import { basename, dirname, relative } from 'node:path';
import { findProject, type ProjectPaths } from '../adapters/store/project.ts';
import type { GoalRequest, Project } from '../engine/checklist/project.ts';
import { suggest } from '../engine/config/problems.ts';
import type { AgentName, Settings } from '../engine/config/schema.ts';
import { PERMISSIONS, type Permission } from '../engine/config/task-options.ts';
import { UserError } from '../engine/errors.ts';
import { applyKeptOptions } from '../engine/manage/kept-options.ts';
import type { LaunchOptions } from '../engine/run/ports.ts';
import { showCommand } from '../engine/text/format.ts';
import { relativeInside } from '../engine/text/paths.ts';
import { applyCheckFlags } from '../engine/verify/chosen-checks.ts';
import { canShowDashboard } from '../ui/dashboard/terminal.ts';

export interface Flags extends ProjectPaths {
  model?: string;
  agent?: AgentName;
  oneShot?: boolean;
  interactive?: boolean;
  acp?: boolean;
  sandbox?: boolean;
  otel?: boolean;
  dryRun?: boolean;
  retryFailed?: boolean;
  task?: string;
  maxTasks?: number;
  jobs?: number;
  test?: string[];
  buildValidation?: boolean;
  acceptBaseline?: boolean;
  allow?: string[];
  commit?: boolean;
  worktree?: boolean;
  allowDirty?: boolean;
  plan?: boolean;
  review?: boolean;
  keepGoing?: boolean;
  audit?: boolean;
  goal?: string;
  issue?: number;
  yes?: boolean;
  classify?: boolean;
  plain?: boolean;
  json?: boolean;
  quiet?: boolean;
  verbose?: boolean;
  detach?: boolean;
  /** `tasks` was not typed. */
  wasPlanFound?: boolean;
  /** Set for the launches that write the plan. */
  planning?: GoalRequest;
  /** The plan is then approved unread, and carried out by the same runner. */
  runsPlan?: boolean;
  /** The key of a task that gets a launch of its own first, whatever stands before it. */
  firstTask?: string;
  /** Set in the demo: the command that resumes it. */
  demoCommand?: string;
  /** Unset for a launch that updates the run at its end. */
  update?: LaunchOptions['update'];
  /** The command line that stands for what was done at a prompt. */
  typed?: string[];
}

/** The user's project, with the flags applied to its settings. */
export function loadProject(flags: Flags): Project {
  const project = findProject(flags);
  applyFlags(project.settings, flags);
  const allow = (flags.allow ?? []).flatMap((list) => list.split(',')).map(permission);
  const goal = flags.planning ? { ...flags.planning, jobs: project.settings.jobs } : null;
  if (goal) {
    // A plan is written in the user's own checkout, and committed by the run that carries it out.
    project.settings.git.worktree = false;
    project.settings.git.commit = false;
    project.settings.jobs = 1;
  }
  return { ...project, allow, goal };
}

export const projectTitle = ({ workspace, tasksFile }: Project): string =>
  `${basename(workspace)} · ${relativeInside(workspace, tasksFile) ?? relative(workspace, tasksFile)}`;

export const wantsDashboard = ({ plain, json, quiet, detach }: Flags, { settings }: Project): boolean =>
  canShowDashboard() && !plain && !json && !quiet && !detach && !settings.verbose;

/** The words that were typed, less what should not be repeated, and with the plan that the runner found. */
function wordsToResume({ tasks, wasPlanFound, typed: words = process.argv.slice(2) }: Flags): string[] {
  const typed = words.filter((word) => word !== '--retry-failed' && word !== '--dry-run');
  return [...typed, ...(wasPlanFound && tasks ? ['-t', tasks] : [])];
}

export const resumeCommand = (flags: Flags): string =>
  flags.demoCommand ?? showCommand(['agy-runner', ...wordsToResume(flags)]);

/** What holds for a later launch of the same run. It names no folder, since the project may be moved or copied. */
export function flagsToRepeat(flags: Flags, { workspace, settingsFile }: Project): Flags {
  const { workspace: _, tasks, wasPlanFound, retryFailed, plain, json, quiet, verbose, detach, ...rest } = flags;
  const isFoundAgain = settingsFile === null || (flags.config === undefined && dirname(settingsFile) === workspace);
  return {
    ...rest,
    config: isFoundAgain ? undefined : relative(workspace, settingsFile),
    // The change has been logged, and would otherwise begin a run of its own again.
    planning: flags.planning && { ...flags.planning, change: null },
    typed: wordsToResume(flags),
  };
}

function applyFlags(settings: Settings, flags: Flags): void {
  const { terminal, git } = settings;
  if (flags.agent !== undefined && flags.agent !== terminal.agent) {
    // What the file says about another agent's program and model does not hold for this one.
    const isNamed = terminal.agent !== 'agy' || /^agy\b/.test(basename(terminal.agentCommand ?? ''));
    if (isNamed && flags.agent !== 'custom' && flags.agent !== 'acp') {
      terminal.agentCommand = null;
      terminal.oneShotArguments = null;
      terminal.extraArguments = [];
      terminal.executionMode = null;
      settings.model = null;
    }
    terminal.agent = flags.agent;
  }
  if ([flags.model, flags.task, ...(flags.test ?? [])].some((value) => value?.trim() === ''))
    throw new UserError('--model, --task and --test need a value that is not blank.');
  settings.model = flags.model ?? settings.model;
  if (flags.oneShot || flags.interactive) terminal.executionMode = flags.oneShot ? 'oneShot' : 'interactive';
  if (flags.acp) terminal.executionMode = 'acp';
  settings.otel.enabled ||= Boolean(flags.otel);
  settings.dryRun = flags.dryRun ?? settings.dryRun;
  settings.verbose = (flags.verbose ?? settings.verbose) && !flags.quiet;
  settings.retryFailedTasks ||= Boolean(flags.retryFailed);
  applyCheckFlags(settings, flags);
  git.worktree ||= Boolean(flags.worktree);
  applyKeptOptions(settings, flags);
  if (flags.classify && !settings.checklist.inferPermissions)
    throw new UserError('--classify cannot be used while checklist.inferPermissions is false.');
}

function permission(word: string): Permission {
  const found = PERMISSIONS.find((name) => name === word.trim());
  if (found) return found;
  throw new UserError(
    `--allow does not know "${word}".${suggest(word, PERMISSIONS)} The permissions are ${PERMISSIONS.join(', ')}.`,
  );
}
