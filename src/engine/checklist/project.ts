import type { Settings } from '../config/schema.ts';
import type { Permission } from '../config/task-options.ts';
import type { RunState } from '../log/state.ts';
import { relativeInside } from '../text/paths.ts';
import type { Dialect } from './formats/format.ts';
import type { Checklist } from './model.ts';
import type { PlanDocument } from './ports.ts';

/** The user's project, as the flags and the settings file describe it. Paths are absolute. */
export interface Project {
  workspace: string;
  tasksFile: string;
  /** False if neither a flag nor the settings name the checklist, so that `tasksFile` is only the default. */
  isChecklistNamed: boolean;
  /** How the checklist is read. */
  dialect: Dialect;
  settingsFile: string | null;
  stateFolder: string;
  settings: Settings;
  /** The permissions that `--allow` gives to every task. */
  allow: Permission[];
  notices: string[];
  /** Set if the checklist is to be written, and not run. `jobs` is how many of its tasks will run at once. */
  goal: (GoalRequest & { jobs: number }) | null;
}

/** What a plan is to be written from. */
export interface GoalRequest {
  text: string;
  /** The file that `--from` named, or the text of the issue. */
  source: { path: string; text: string } | null;
  /** The number that `--issue` gave. */
  issue?: number;
  /** What the person wants changed in the plan that they have read. */
  change: string | null;
}

/** How the log names the checklist: from the workspace if it can, so that a project may be moved. */
export const checklistName = ({ workspace, tasksFile }: Project): string =>
  relativeInside(workspace, tasksFile) ?? tasksFile;

/** The files of the user's project. Paths are absolute. */
export interface Disk {
  exists(path: string): boolean;
  /** None if the folder is not there. */
  namesIn(folder: string): string[];
  /** In milliseconds since 1970. */
  changedAt(path: string): number;
  /** The files that the globs find from `folder`. Links are not followed. */
  filesMatching(globs: string[], folder: string): string[];
  readTextIfThere(path: string): string | null;
  /** Throws unless it is a text file within that size. `whenMissing` is the remedy if it is not there. */
  readUserFile(path: string, what: string, maxMegabytes: number, whenMissing: string): { text: string };
  /** Null if it is missing, a link, larger than `maxBytes`, or no text. */
  textWithin(path: string, maxBytes: number): string | null;
  readChecklistOf(project: Project, path: string): Checklist;
  /** The files that these globs find: from the plan's folder, or with a first slash from `workspace`. */
  planDocuments(plan: string, globs: string[], workspace: string): PlanDocument[];
}

/** How the checklist of this run is read. A run stays on its tag, whatever Task Master has been told since. */
export const dialectOf = (dialect: Dialect, { annotated, started }: RunState): Dialect => ({
  ...dialect,
  annotated,
  currentTag: started ? started.currentTag : dialect.currentTag,
});
