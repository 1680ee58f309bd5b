import { isMapping } from '../../text/data.ts';
import { parseToml } from '../../text/toml.ts';
import type { Change, Texts } from '../changes.ts';

const matching =
  (pattern: RegExp) =>
  (text: string): string[] =>
    [...text.matchAll(pattern)].map(([, name = '']) => name);

interface Manifest {
  path: RegExp;
  /** The names of the dependencies that a text declares. */
  read(text: string): string[];
}

const MANIFESTS: Manifest[] = [
  { path: /(^|\/)(package|composer)\.json$/, read: (text) => declaredIn(JSON.parse(text)) },
  { path: /(^|\/)(pyproject\.toml|Cargo\.toml|Pipfile)$/, read: (text) => declaredIn(parseToml(text)) },
  { path: /requirements[\w./-]*\.txt$/, read: matching(/^\s*([A-Za-z][\w.-]*)/gm) },
  { path: /(^|\/)go\.mod$/, read: matching(/^\s*(?:require )?(\S+) v\S+\s*$/gm) },
  { path: /\.(\w\wproj|props)$/, read: matching(/<PackageReference\s+Include="([^"]+)"/g) },
  { path: /(^|\/)pom\.xml$/, read: matching(/<dependency>[\s\S]*?<artifactId>([^<]+)/g) },
  { path: /\.gradle(\.kts)?$/, read: matching(/["']([\w.-]+:[\w.-]+)(?::[^"']*)?["']/g) },
  { path: /(^|\/)Gemfile$/, read: matching(/^\s*gem ["']([^"']+)/gm) },
];
const DEPENDENCIES_KEY = /dependencies$|^dependency-groups$|^require(-dev)?$|^(dev-)?packages$/i;

/** The names of the dependencies that the changed manifests have gained. */
export async function findNewDependencies(changes: Change[], texts: Texts): Promise<string[]> {
  const added: string[] = [];
  for (const change of changes) {
    const read = MANIFESTS.find(({ path }) => path.test(change.path))?.read;
    if (!read) continue;
    const { before, after } = await texts(change);
    const known = new Set(namesIn(before, read));
    added.push(...namesIn(after, read).filter((name) => !known.has(name)));
  }
  return [...new Set(added)];
}

function namesIn(text: string | null, read: (text: string) => string[]): string[] {
  try {
    return text ? read(text) : [];
  } catch {
    // A manifest that does not parse is the build's to report.
    return [];
  }
}

/** Looks at any depth of a manifest for the keys that list dependencies. */
function declaredIn(value: unknown): string[] {
  if (!isMapping(value)) return [];
  return Object.entries(value).flatMap(([key, child]) =>
    DEPENDENCIES_KEY.test(key) ? listedIn(child) : declaredIn(child),
  );
}

/** A list of requirements such as `flask>=2`, a table by name, or a table of such lists. */
function listedIn(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => /^[\w.-]+/.exec(String(item)) ?? []);
  if (!isMapping(value)) return [];
  return Object.entries(value).flatMap(([key, child]) => (Array.isArray(child) ? listedIn(child) : [key]));
}
