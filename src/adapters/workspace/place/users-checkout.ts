import { existsSync, lstatSync, realpathSync } from 'node:fs';
import { join, posix, resolve } from 'node:path';
import type { Project } from '../../../engine/checklist/project.ts';
import { UserError } from '../../../engine/errors.ts';
import { withLineFeeds } from '../../../engine/text/clean.ts';
import { relativeInside } from '../../../engine/text/paths.ts';
import { anyOf } from '../../../engine/text/patterns.ts';
import { LOCK_FILE } from '../../../engine/verify/file-kinds.ts';
import { isPrivate } from '../../../engine/verify/protected.ts';
import type { CopyRules } from '../../git/copy-rules.ts';
import { copyRules, INCLUDE_FILE, isPattern } from '../../git/copy-rules.ts';
import { joinNul } from '../../git/entries.ts';
import { git, NO } from '../../git/git.ts';
import { CACHE_FOLDERS, isPackageFolder } from '../../git/ignore-rules.ts';
import { requireRepository } from '../../git/locate.ts';
import { isRepository } from '../../git/questions.ts';
import { namesIn } from '../../store/folders.ts';
import { readUserFile } from '../../store/text-file.ts';
import { repositoriesIn } from '../worktree.ts';
import type { Source } from './make-place.ts';

// What a worktree gets from the user's checkout, besides the files that git tracks.

const MAX_INCLUDE_MEGABYTES = 0.1;
const INSTRUCTIONS = ['AGENTS.md', 'CLAUDE.md', 'GEMINI.md'];
const AGENTS_FOLDERS = ['.claude', '.gemini', '.codex'];
/** What an install has written among the project's own files. */
const LEFT_BY_INSTALL = anyOf(LOCK_FILE, /(^|\/)(_version\.py|[^/]+\.(egg-info|pyd|(cpython|abi3|pypy)[^/]*\.so))$/);

/** `top` is that of the user's repository. Says so in the project's notices if a pattern finds nothing. */
export async function readUsersCheckout(project: Project, top: string): Promise<Source> {
  const { workspace, settings, stateFolder } = project;
  const own = [relativeInside(top, stateFolder), relativeInside(top, join(workspace, '.antigravity'))];
  const [tracked, all, { hooksFolder, commonFolder }] = await Promise.all([
    git(top, ['ls-files', '-z', '--recurse-submodules']),
    listUntracked(top),
    requireRepository(top, '--worktree'),
  ]);
  const untracked = all.filter((path) => !own.includes(path));
  const find = (rules: CopyRules[]): string[] => (rules.length > 0 ? findMatches(top, untracked, rules, own) : []);
  const folder = relativeInside(top, workspace) ?? '';

  const patterns = settings.git.copyFiles.filter((name) => isPattern(workspace, name));
  const settingsRules = patterns.length > 0 ? [copyRules(workspace, patterns)] : [];
  const byPattern = find(settingsRules);
  if (patterns.length > 0 && byPattern.length === 0)
    project.notices.push(`No untracked file matches ${patterns.join(', ')}, from git.copyFiles.`);
  const named = settings.git.copyFiles
    .filter((name) => !isPattern(workspace, name))
    .map((name) => pathIn(top, workspace, name));
  const includeRules = [...new Set(['', folder])].flatMap((each) => includeRulesIn(top, each));
  const included = await ignoredWithin(top, find(includeRules));
  const hooks = relativeInside(commonFolder, hooksFolder) === null ? relativeInside(top, hooksFolder) : null;
  const carried = [
    ...named,
    ...byPattern,
    ...included,
    ...untracked.flatMap((path) => instructionsAt(top, path)),
    ...(await ignoredAmong(top, [...untracked.filter((path) => LEFT_BY_INSTALL.test(path)), ...hookFiles(top, hooks)])),
  ];
  const isWithheld = (absolute: string): boolean => {
    const path = relativeInside(top, absolute) ?? '';
    if (!isPrivate(path) || named.some((name) => `${path}/`.startsWith(`${name}/`))) return false;
    const secretName = path.split('/').find((step) => step === '.ssh') ?? posix.basename(path);
    return ![...settingsRules, ...includeRules].some(({ names }) => names(secretName));
  };
  const files = { tracked: tracked.records, untracked, carried: [...new Set(carried)], shared: [] };
  return { root: top, environment: process.env, ...files, isWithheld };
}

/** In the outermost folders that hold nothing tracked, and without a final slash. */
async function listUntracked(top: string): Promise<string[]> {
  const paths: string[] = [];
  for (const inner of await repositoriesIn(top)) {
    const listed = await git(join(top, inner), ['ls-files', '-z', '--others', '--directory']);
    paths.push(...listed.records.map((path) => posix.join(inner, path.replace(/\/$/, ''))));
  }
  return paths;
}

function pathIn(top: string, workspace: string, name: string): string {
  const path = resolve(workspace, name);
  const inner = relativeInside(top, path);
  if (inner !== null && existsSync(path)) return inner;
  throw new UserError(`git.copyFiles names ${path}, which is not in the repository's folder. Correct the setting.`);
}

function includeRulesIn(top: string, folder: string): CopyRules[] {
  const path = join(top, folder, INCLUDE_FILE);
  if (!existsSync(path)) return [];
  const { text } = readUserFile(path, 'list of files', MAX_INCLUDE_MEGABYTES, 'Make it one, or delete it.');
  return [copyRules(join(top, folder), withLineFeeds(text).split('\n'))];
}

/** The outermost files and folders that match, among `paths` and all that is in them. */
function findMatches(top: string, paths: string[], rules: CopyRules[], skipped: (string | null)[]): string[] {
  return paths.flatMap((path) => {
    const isFolder = lstatSync(join(top, path), { throwIfNoEntry: false })?.isDirectory();
    if (skipped.includes(path) || posix.basename(path) === '.git') return [];
    if (rules.some((each) => each.matches(join(top, path), isFolder))) return path;
    if (!isFolder || isPackageFolder(top, path) || CACHE_FOLDERS.includes(posix.basename(path))) return [];
    const names = namesIn(join(top, path));
    // Agents keep worktrees of their own inside a project.
    if (names.includes('.git')) return [];
    return findMatches(
      top,
      names.map((name) => `${path}/${name}`),
      rules,
      skipped,
    );
  });
}

function instructionsAt(top: string, path: string): string[] {
  const name = posix.basename(path);
  if (INSTRUCTIONS.includes(name)) return [path];
  if (!AGENTS_FOLDERS.includes(name)) return [];
  return INSTRUCTIONS.map((each) => `${path}/${each}`).filter((each) => existsSync(join(top, each)));
}

/** husky's install makes the folder that `core.hooksPath` names, and hides it from git. */
function hookFiles(top: string, folder: string | null): string[] {
  const isBehindLink = folder && existsSync(join(top, folder)) && realpathSync(join(top, folder)) !== join(top, folder);
  return folder && !isBehindLink ? namesIn(join(top, folder)).map((name) => `${folder}/${name}`) : [];
}

/** Those of `paths` that git ignores, and what it ignores inside the others. */
async function ignoredWithin(top: string, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const ignored = new Set(await ignoredAmong(top, paths));
  const isFolder = (path: string): boolean =>
    Boolean(lstatSync(join(top, path), { throwIfNoEntry: false })?.isDirectory());
  const folders = paths.filter((path) => !ignored.has(path) && isFolder(path) && !isRepository(join(top, path)));
  const inner = folders.flatMap((folder) => namesIn(join(top, folder)).map((name) => `${folder}/${name}`));
  return [...ignored, ...(await ignoredWithin(top, inner))];
}

async function ignoredAmong(top: string, paths: string[]): Promise<string[]> {
  const ignored: string[] = [];
  let left = paths;
  // Git refuses a path inside a submodule, so the innermost repositories are asked first.
  for (const inner of paths.length > 0 ? (await repositoriesIn(top)).reverse() : []) {
    const prefix = inner === '' ? '' : `${inner}/`;
    const own = left.filter((path) => path.startsWith(prefix));
    left = left.filter((path) => !path.startsWith(prefix));
    if (own.length === 0) continue;
    // With `./`, no name is taken for a pattern.
    const input = joinNul(own.map((path) => `./${path.slice(prefix.length)}`));
    const listed = await git(join(top, inner), ['check-ignore', '-z', '--stdin'], { input, allow: [NO] });
    ignored.push(...listed.records.map((path) => prefix + path.slice('./'.length)));
  }
  return ignored;
}
