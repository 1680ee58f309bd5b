import { type Dirent, readdirSync, readFileSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { parseEnv } from 'node:util';
import { ALWAYS_IGNORED } from '../git/ignore-rules.ts';

/** Folders are read from the top down, so a huge tree of data costs a bounded time and hides only what lies deepest. */
const MAX_FOLDERS = 20_000;
const MAX_ENV_FILE_BYTES = 1_000_000;
const ASSIGNMENT_LINE = /^[\ufeff \t#]*(?:export[ \t]+)?([\w.-]+)[ \t]*[=:][ \t]*(.*)$/gm;

export interface Variable {
  name: string;
  value: string;
}

export const isEnvFile = (path: string): boolean => posix.basename(path).startsWith('.env');

/** The workspace's paths, ignored ones too, a folder's entries at a time. A folder's own path ends with a slash. */
export function* walkWorkspace(workspace: string, stateFolder: string): Generator<string[]> {
  const skipped = new Set(['.git', ...ALWAYS_IGNORED]);
  const folders = [''];
  for (const folder of folders) {
    const paths: string[] = [];
    for (const entry of entriesOf(join(workspace, folder))) {
      const path = entry.isDirectory() ? `${folder}${entry.name}/` : folder + entry.name;
      paths.push(path);
      if (!entry.isDirectory() || skipped.has(entry.name) || folders.length >= MAX_FOLDERS) continue;
      if (join(workspace, folder, entry.name) !== stateFolder) folders.push(path);
    }
    yield paths;
  }
}

/** Empty for a pipe, a broken link, or a file that cannot be read: an agent could print no secret from those either. */
export function readEnvFile(path: string): string {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= MAX_ENV_FILE_BYTES ? readFileSync(path, 'utf8') : '';
  } catch {
    return '';
  }
}

/**
 * Every value that a program might take from a `.env` file. Node's reader knows values of several lines. A shell or
 * Docker goes by the line, and keeps a `#` inside a word. One that is commented out or set twice is a secret all the same.
 */
export function variablesIn(text: string): Variable[] {
  const asNodeReads = Object.entries(parseEnv(text)).map(([name, value = '']) => ({ name: name.trim(), value }));
  const lineByLine = [...text.matchAll(ASSIGNMENT_LINE)].map(([, name = '', rest = '']) => ({
    name,
    value: unquoted(rest),
  }));
  return [...asNodeReads, ...lineByLine];
}

function unquoted(rest: string): string {
  const [, quote, inner = ''] = /^(["'`])((?:\\.|[^\\])*?)\1/.exec(rest) ?? [];
  if (quote === undefined) return rest.replace(/\s#.*/, '').replace(/^["'`]/, '');
  return inner.replaceAll(`\\${quote}`, quote);
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}
