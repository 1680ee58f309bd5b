import { type Dirent, existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, posix, resolve } from 'node:path';
import { parse } from 'dotenv';
import type { Settings } from '../../engine/config/schema.ts';
import { relativeInside, relativePath } from '../../engine/text/paths.ts';
import { copyRules, INCLUDE_FILE, isPattern } from '../git/copy-rules.ts';
import { ALWAYS_IGNORED } from '../git/ignore-rules.ts';
import { holdsHome } from '../git/locate.ts';
import { decodeText } from '../store/text-file.ts';

// Finds and reads the files in which a project keeps variables, as a `.env` does.

/** Folders are read from the top down, so a huge tree of data costs a bounded time and hides only what lies deepest. */
const MAX_FOLDERS = 20_000;
const MAX_ENV_FILE_BYTES = 1_000_000;
const ENV_FILE_NAME = /^\.env|\.env$|^\.(dev\.vars|flaskenv|secrets$)/;

export const isEnvFile = (path: string): boolean => ENV_FILE_NAME.test(posix.basename(path));

/**
 * The paths of the workspace and of the rest of its repository, ignored ones too, a folder's entries at a time. They are
 * from the workspace, and a folder's own ends with a slash. Any file that worktrees are given is among `envFiles`.
 */
export function* walkProject(
  workspace: string,
  settings: Settings,
): Generator<{ paths: string[]; envFiles: string[] }> {
  const top = repositoryAround(workspace);
  const isCopied = copiedFileMatcher(top, workspace, settings);
  const skippedNames = new Set(['.git', '.antigravity', ...ALWAYS_IGNORED]);
  const skipped = [workspace, resolve(workspace, settings.checkpoint.directory)];
  const folders = top === workspace ? [''] : ['', `${relativePath(workspace, top)}/`];
  for (const folder of folders) {
    const paths: string[] = [];
    for (const entry of entriesOf(join(workspace, folder))) {
      const path = entry.isDirectory() ? `${folder}${entry.name}/` : folder + entry.name;
      paths.push(path);
      if (!entry.isDirectory() || skippedNames.has(entry.name) || folders.length >= MAX_FOLDERS) continue;
      if (!skipped.includes(join(workspace, folder, entry.name))) folders.push(path);
    }
    const files = paths.filter((path) => !path.endsWith('/'));
    yield { paths, envFiles: files.filter((path) => isEnvFile(path) || isCopied(join(workspace, path))) };
  }
}

/** The workspace itself if there is none. */
function repositoryAround(workspace: string): string {
  for (let folder = workspace; !holdsHome(folder) && folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, '.git'))) return folder;
  }
  return workspace;
}

function copiedFileMatcher(top: string, workspace: string, { git }: Settings): (file: string) => boolean {
  const named = git.copyFiles.map((name) => resolve(workspace, name));
  const rules = [
    copyRules(
      workspace,
      git.copyFiles.filter((name) => isPattern(workspace, name)),
    ),
    ...[...new Set([top, workspace])].map((folder) =>
      copyRules(folder, readEnvFile(join(folder, INCLUDE_FILE)).split(/\r\n?|\n/)),
    ),
  ];
  return (file) =>
    named.some((path) => relativeInside(path, file) !== null) || rules.some((each) => each.matches(file));
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** Empty for a pipe, a broken link, or a file that cannot be read: an agent could print no secret from those either. */
export function readEnvFile(path: string): string {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= MAX_ENV_FILE_BYTES ? decodeText(readFileSync(path)) : '';
  } catch {
    return '';
  }
}

/** A name and what follows it, whatever stands before: `export`, `set`, `$env:`, a `#`, or the quotes of JSON. */
const ASSIGNMENT = /(?<![\w.-])([\w.-]+)["']?[ \t]*(?:=|:[ \t])[ \t]*(.*)/;

/**
 * Every value that a program might take from such a file. Each line is read alone too, since a value that is commented
 * out or set twice is a secret all the same.
 */
export function variablesIn(content: string): { name: string; value: string }[] {
  // PowerShell's >> appends UTF-16 to a file of any encoding.
  const text = content.replaceAll('\0', '');
  const alone = text.split(/[\r\n]+/).flatMap((line) => {
    const [, name, rest = ''] = ASSIGNMENT.exec(line) ?? [];
    if (name === undefined) return [];
    // A shell and Docker keep a # inside a word.
    const asWord = /^[^\s"'`]*#/.test(rest) ? [`${name}="${rest.split(/\s/)[0]}"`] : [];
    return [`${name}=${rest.replace(/[,;]\s*$/, '').replace(/^["'`](?=[^"'`]*$)/, '')}`, ...asWord];
  });
  const variables = [text, ...alone].flatMap((part) => Object.entries(parse(part)));
  return variables.map(([name, value]) => ({ name, value: value.replace(/\\(["'`])/g, '$1') }));
}
