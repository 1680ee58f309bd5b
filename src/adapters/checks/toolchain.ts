import { join } from 'node:path';
import type { Settings } from '../../engine/config/schema.ts';
import { anyOf } from '../../engine/text/patterns.ts';
import type { Check } from '../../engine/verify/checks.ts';
import { namesIn } from '../store/folders.ts';

/** A folder of the workspace, as a toolchain sees it. */
export interface Folder {
  /** From the workspace; empty for its root. */
  path: string;
  absolute: string;
  names: string[];
  subfolders: string[];
  /** Some toolchain's manifest is among its names. */
  hasManifest: boolean;
  /** The folders above it in the workspace, nearest first. */
  above: Folder[];
  has(name: string): boolean;
  /** Without a byte order mark. Empty if the file is not there. */
  read(name: string): string;
}

/** A check before it has its full name. That starts with `name`, or else with the stage. */
export type CheckDraft = Pick<Check, 'stage' | 'dependencies' | 'scratchFolder'> & {
  argv: string[];
  name?: string;
  /** For the install of a workspace's package: the folder of the one install that serves them all. */
  runsIn?: string;
};

/** A script that does either is no check. */
export const REWRITES_OR_WATCHES = anyOf(
  /\s(?:--(?:fix(?:-only)?|write|apply(?:-unsafe)?|watch|auto-?correct(?:-all)?|in-place)|-w)(?:=true)?(?=\s|$|["'])/,
  // Formatters that write unless they are told not to.
  /(?:^|\s)(?:black|isort|ruff format|(?:go|cargo|deno) fmt|dprint fmt|dotnet format)(?![^&;\n]*--(?:check|diff|verify))(?=\s|$)|\brubocop\b.*\s-[aA]\b/,
);

export interface Toolchain {
  name: string;
  /** Below the root, `detect` is asked only about folders that have a file with such a name. */
  manifest: RegExp;
  /** It has no checks in a folder where one of these, which come before it, has found the tests. `any`: found anything. */
  yieldsTo?: string[] | 'any';
  /** The checks of the project in `folder`. None if there is no project, or if one above speaks for it. */
  detect(folder: Folder, settings: Settings): CheckDraft[];
  /** The script that `command` runs, if it is one of this toolchain's. */
  scriptOf?(command: string, folder: Folder): { file: string; text: string } | undefined;
}

const MAX_FILES_READ = 5;

/** The files with such a name that lie directly in one of these folders. Detection runs often, so it goes no deeper. */
export const filesIn = (folder: Folder, subfolders: string[], name: RegExp): string[] =>
  subfolders
    .filter((inner) => inner === '.' || folder.subfolders.includes(inner))
    .flatMap((inner) => {
      const names = inner === '.' ? folder.names : namesIn(join(folder.absolute, inner));
      return names.filter((each) => name.test(each)).map((each) => `${inner}/${each}`);
    });

/** Whether a JavaScript test in the usual places has this text. */
export const doTestsMention = (folder: Folder, text: string): boolean =>
  filesIn(folder, ['.', 'test', 'tests'], /[._](test|spec)\.[cm]?[jt]sx?$/)
    .slice(0, MAX_FILES_READ)
    .some((path) => folder.read(path).includes(text));
