import type { Settings } from '../config/schema.ts';
import { escapeRegExp } from '../text/clean.ts';
import { globMatcher } from './globs.ts';

export const SETTINGS_FILES = ['agy-runner.yaml', 'agy-runner.yml', 'agy-runner.json'];

const CREDENTIALS = /(^|\/)(\.env(\.[^/]+)?|\.npmrc|\.pypirc)$/;
/** These hold ordinary settings as often as credentials, so a task that names one may change it. */
export const REGISTRY_SETTINGS = /(^|\/)\.(npmrc|pypirc)$/;
export const TEMPLATE = /\.(example|sample)$/;
const ALWAYS = /(^|\/)\.ssh\/|^(\.\.\/)*\.husky\/(?!_\/)/;

/** Files that hold credentials: they may be created but not changed, and their content is never shown. */
export const holdsCredentials = (path: string): boolean => CREDENTIALS.test(path) && !TEMPLATE.test(path);

export const isPrivate = (path: string): boolean => holdsCredentials(path) || /(^|\/)\.ssh\//.test(path);

export interface Protection {
  /** No change at all is allowed. */
  isForbidden(path: string): boolean;
  /** `.gitignore` patterns for what snapshots must see even where git ignores it. */
  watched: string[];
}

/** `settingsFile` is relative to the workspace, or null if there is none. */
export function protectionFor(
  gates: Pick<Settings['gates'], 'forbiddenPaths'>,
  settingsFile: string | null,
): Protection {
  const named = [...SETTINGS_FILES, ...(settingsFile ? [settingsFile] : [])];
  const matches = globMatcher(gates.forbiddenPaths);
  const withParents = (pattern: string): string[] => {
    const parts = pattern.replace(/^\.\//, '').replace(/\/$/, '').split('/');
    const folders = parts.slice(0, -1).map((_, index) => `${parts.slice(0, index + 1).join('/')}/`);
    return [...folders.filter((folder) => /[^*/]/.test(folder)), parts.join('/'), `${parts.join('/')}/**`];
  };
  return {
    isForbidden: (path) => ALWAYS.test(path) || named.includes(path) || matches(path),
    watched: [
      ...['.env', '.env.*', '.npmrc', '.pypirc', '.ssh', '**/.ssh/**'],
      ...named.map((path) => `/${escapeRegExp(path)}`),
      ...gates.forbiddenPaths.flatMap(withParents),
    ],
  };
}
