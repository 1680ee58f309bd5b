import { realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { relativeInside } from '../adapters/store/inside.ts';
import { findSettingsFile, loadSettings } from '../adapters/store/settings-file.ts';
import { suggest } from '../engine/config/problems.ts';
import type { AgentName, Settings } from '../engine/config/schema.ts';
import { PERMISSIONS, type Permission } from '../engine/config/task-options.ts';
import { UserError } from '../engine/errors.ts';
import { showCommand } from '../engine/text/format.ts';

export interface Flags {
  workspace?: string;
  tasks?: string;
  config?: string;
  model?: string;
  agent?: AgentName;
  oneShot?: boolean;
  interactive?: boolean;
  dryRun?: boolean;
  retryFailed?: boolean;
  task?: string;
  maxTasks?: number;
  test?: string[];
  buildValidation?: boolean;
  allow?: string[];
  commit?: boolean;
  worktree?: boolean;
  allowDirty?: boolean;
  plan?: boolean;
  review?: boolean;
  plain?: boolean;
  json?: boolean;
  quiet?: boolean;
  verbose?: boolean;
}

/** The user's project, as the flags and the settings file describe it. Paths are absolute. */
export interface Project {
  workspace: string;
  tasksFile: string;
  settingsFile: string | null;
  stateFolder: string;
  settings: Settings;
  allow: Permission[];
  notices: string[];
}

export function loadProject(flags: Flags): Project {
  const given = folderAt(resolve(flags.workspace ?? '.'));
  const settingsFile = flags.config === undefined ? findSettingsFile(given) : inRealFolder(resolve(flags.config));
  const { settings, notices, namesWorkspace } = loadSettings(settingsFile);
  const isMoved = flags.workspace === undefined && settingsFile !== null && namesWorkspace;
  const workspace = isMoved ? folderAt(resolve(dirname(settingsFile), settings.workspacePath)) : given;
  const stateFolder = resolve(workspace, settings.checkpoint.directory);
  if (relativeInside(stateFolder, workspace) !== null)
    throw new UserError('checkpoint.directory must be a folder of its own, such as .antigravity.');
  applyFlags(settings, flags);
  const tasksFile = inRealFolder(
    flags.tasks === undefined ? resolve(workspace, settings.tasksFile) : resolve(flags.tasks),
  );
  return {
    workspace,
    tasksFile,
    settingsFile,
    stateFolder,
    settings,
    notices,
    allow: (flags.allow ?? []).flatMap((list) => list.split(',')).map(permission),
  };
}

export const projectTitle = ({ workspace, tasksFile }: Project): string =>
  `${basename(workspace)} · ${relativeInside(workspace, tasksFile) ?? relative(workspace, tasksFile)}`;

/** The command line that was typed, less what should not be repeated. */
export const resumeCommand = (): string =>
  showCommand([
    'agy-runner',
    ...process.argv.slice(2).filter((word) => word !== '--retry-failed' && word !== '--dry-run'),
  ]);

function applyFlags(settings: Settings, flags: Flags): void {
  const { terminal, build, git, phases } = settings;
  if (flags.agent !== undefined && flags.agent !== terminal.agent) {
    // What the file says about another agent's program and model does not hold for this one.
    const isNamed = terminal.agent !== 'agy' || /^agy\b/.test(basename(terminal.agentCommand ?? ''));
    if (isNamed && flags.agent !== 'custom') {
      Object.assign(terminal, { agentCommand: null, oneShotArguments: null, extraArguments: [], executionMode: null });
      settings.model = null;
    }
    terminal.agent = flags.agent;
  }
  if ([flags.model, flags.task, ...(flags.test ?? [])].some((value) => value?.trim() === ''))
    throw new UserError('--model, --task and --test need a value that is not blank.');
  settings.model = flags.model ?? settings.model;
  if (flags.oneShot || flags.interactive) terminal.executionMode = flags.oneShot ? 'oneShot' : 'interactive';
  settings.dryRun = flags.dryRun ?? settings.dryRun;
  settings.verbose = (flags.verbose ?? settings.verbose) && !flags.quiet;
  settings.retryFailedTasks ||= Boolean(flags.retryFailed);
  if (flags.test)
    Object.assign(build, {
      enabled: true,
      runTests: true,
      commands: flags.test.map((command) => ({ name: 'test', command })),
    });
  if (flags.buildValidation === false) build.enabled = false;
  git.worktree ||= Boolean(flags.worktree);
  git.commit ||= Boolean(flags.commit) || git.worktree;
  phases.plan ||= Boolean(flags.plan);
  phases.review ||= Boolean(flags.review);
}

function permission(word: string): Permission {
  const found = PERMISSIONS.find((name) => name === word.trim());
  if (found) return found;
  throw new UserError(
    `--allow does not know "${word}".${suggest(word, PERMISSIONS)} The permissions are ${PERMISSIONS.join(', ')}.`,
  );
}

function folderAt(path: string): string {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return realpathSync.native(path);
  throw new UserError(`The workspace ${path} is not a folder. Check --workspace and workspacePath.`);
}

/** Links in the folder's path are resolved, so that the file can be placed in the workspace. The file itself may be a link. */
function inRealFolder(path: string): string {
  try {
    return join(realpathSync.native(dirname(path)), basename(path));
  } catch {
    return path;
  }
}
