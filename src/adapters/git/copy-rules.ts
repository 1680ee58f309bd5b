import { existsSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import ignore from 'ignore';
import { relativeInside } from '../../engine/text/paths.ts';
import { limitedGlobs } from '../../engine/text/time-limit.ts';

// The patterns by which a user has untracked files copied into worktrees.

export const INCLUDE_FILE = '.worktreeinclude';

export interface CopyRules {
  /** Takes an absolute path. */
  matches(path: string, isFolder?: boolean): boolean;
  /** Whether a pattern's last part, other than a bare wildcard, fits this name. A file of secrets comes only then. */
  names(name: string): boolean;
}

/** Of an entry of `git.copyFiles`. */
export const isPattern = (workspace: string, name: string): boolean =>
  /[*?[]|^!/.test(name) && !existsSync(resolve(workspace, name));

/** `lines` are in `.gitignore` syntax, for the files below `folder`. */
export function copyRules(folder: string, lines: string[]): CopyRules {
  const patterns = lines.map((line) => line.replace(/^\.\//, '/')).filter((line) => line !== '');
  const names = patterns
    .filter((line) => !/^[#!]/.test(line))
    .map((line) => posix.basename(line.trim().replace(/(\/\*+)+$/, '')))
    .filter((name) => /\w/.test(name));
  const matches = gitignoreMatcher(patterns);
  return {
    matches(path, isFolder = false) {
      const inner = patterns.length > 0 && relativeInside(folder, path);
      return Boolean(inner) && matches(isFolder ? `${inner}/` : `${inner}`);
    },
    names: gitignoreMatcher(names),
  };
}

/** For patterns in `.gitignore` syntax. A folder ends with a slash. */
export const gitignoreMatcher = (patterns: string[]): ((path: string) => boolean) =>
  limitedGlobs(patterns, () => {
    const rules = ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);
    return (path) => rules.ignores(path);
  });
