import { existsSync, realpathSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { AgentPool } from '../adapters/agents/agents.ts';
import { CheckDetector } from '../adapters/checks/detect.ts';
import { inCopy } from '../adapters/git/copy.ts';
import { type Location, locateRepository } from '../adapters/git/locate.ts';
import { outsideFiles } from '../adapters/git/outside-files.ts';
import { Shadow } from '../adapters/git/shadow.ts';
import { GitSnapshots } from '../adapters/git/snapshots.ts';
import type { Supervisor } from '../adapters/process/supervisor.ts';
import type { SecretKeeper } from '../adapters/secrets/keeper.ts';
import { checklistFile } from '../adapters/store/checklist-file.ts';
import { relativeInside } from '../adapters/store/inside.ts';
import { OutputFeed } from '../adapters/store/output-feed.ts';
import { runFiles } from '../adapters/store/run-files.ts';
import { syntax } from '../adapters/syntax/syntax.ts';
import { UserError } from '../engine/errors.ts';
import type { Checks, Monitor, Ports, Repository } from '../engine/ports.ts';
import { protectionFor } from '../engine/verify/protected.ts';
import type { Place } from './place.ts';
import type { Project } from './project.ts';

export interface Wiring {
  project: Project;
  place: Place;
  secrets: SecretKeeper;
  supervisor: Supervisor;
  monitor: Monitor;
  attended: boolean;
  allowDirty: boolean;
  previousLaunch?: string;
}

export const settingsFileFrom = ({ workspace }: Place, { settingsFile }: Project): string | null =>
  settingsFile && relative(workspace, settingsFile).replaceAll(sep, '/');

export const NOT_A_REPOSITORY = 'needs a git repository, and the workspace is not in one. Run "git init" there first.';

/** Gives the engine its adapters. */
export async function connectPorts(wiring: Wiring): Promise<Omit<Ports, 'journal'>> {
  const { project, place, secrets, supervisor, monitor, attended } = wiring;
  const { settings, settingsFile, stateFolder } = project;
  const { workspace, folder, tasksFile } = place;
  const location = await locateRepository(workspace);
  const shadow = new Shadow(join(stateFolder, 'snapshots'), workspace, join(folder, 'index'));
  const checklists = [tasksFile, ...(existsSync(tasksFile) ? [realpathSync(tasksFile)] : [])];
  const state = relativeInside(workspace, stateFolder);
  const own = [
    ...checklists.flatMap((path) => relativeInside(workspace, path) ?? []),
    '.antigravity/',
    ...(state === null ? [] : [`${state}/`]),
  ];
  const { watched } = protectionFor(settings.gates, settingsFileFrom(place, project));
  const hookFolders = location
    ? [join(location.commonFolder, 'hooks'), location.hooksFolder]
    : [join(workspace, '.git', 'hooks')];
  const output = { folder, mask: secrets.mask, monitor };
  const detector = new CheckDetector(workspace, settings);

  const checks: Checks = {
    detect: () => detector.detect(),
    async run(check, outputFile, signal, root = workspace) {
      const { runCheck } = await import('../adapters/checks/run-check.ts');
      const feed = new OutputFeed(output, outputFile);
      if (root !== workspace) feed.writeLine('# In a temporary copy, with the tests as they were before the task:');
      return runCheck(check, {
        root,
        feed,
        signal,
        family: supervisor.family(),
        mostOutput: settings.build.maxCapturedOutputChars,
      }).finally(() => feed.close());
    },
    inCopy: (tree, overrides, use) =>
      inCopy(
        shadow,
        own.filter((path) => path.endsWith('/')),
        tree,
        overrides,
        use,
      ),
  };
  return {
    ...{ checks, syntax, secrets },
    files: runFiles(folder, secrets.mask, wiring.previousLaunch),
    checklist: checklistFile(tasksFile),
    snapshots: new GitSnapshots(shadow, location, { excluded: settings.workspace.excludePatterns, watched, own }),
    outsideFiles: outsideFiles(
      folder,
      workspace,
      hookFolders,
      settingsFile && relativeInside(workspace, settingsFile) === null ? [settingsFile] : [],
    ),
    agents: new AgentPool({ settings, workspace, tasksFile, output, supervisor, attended }),
    repository:
      settings.git.commit || place.worktree ? await repositoryOf(location, shadow, tasksFile, wiring.allowDirty) : null,
  };
}

async function repositoryOf(
  location: Location | null,
  shadow: Shadow,
  tasksFile: string,
  allowDirty: boolean,
): Promise<Repository> {
  if (!location) throw new UserError(`--commit ${NOT_A_REPOSITORY}`);
  const { UserRepository } = await import('../adapters/git/repository.ts');
  return new UserRepository(location, shadow, tasksFile, allowDirty);
}

export const silentMonitor = (): Monitor => ({ isPrinting: false, show: () => {}, print: () => {} });
