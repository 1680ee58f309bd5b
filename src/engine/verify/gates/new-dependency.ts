import { parse as parseToml } from 'smol-toml';
import { isMapping } from '../../config/settings.ts';
import { listSome } from '../../text/format.ts';
import type { Gate } from './gate.ts';

const matching =
  (pattern: RegExp) =>
  (text: string): string[] =>
    [...text.matchAll(pattern)].map(([, name = '']) => name);

const MANIFESTS: [RegExp, (text: string) => string[]][] = [
  [/(^|\/)(package|composer)\.json$/, (text) => declaredIn(JSON.parse(text))],
  [/(^|\/)(pyproject\.toml|Cargo\.toml|Pipfile)$/, (text) => declaredIn(parseToml(text))],
  [/requirements[\w./-]*\.txt$/, matching(/^\s*([A-Za-z][\w.-]*)/gm)],
  [/(^|\/)go\.mod$/, matching(/^\s*(?:require )?(\S+) v\S+\s*$/gm)],
  [/\.(\w\wproj|props)$/, matching(/<PackageReference\s+Include="([^"]+)"/g)],
  [/(^|\/)pom\.xml$/, matching(/<dependency>[\s\S]*?<artifactId>([^<]+)/g)],
  [/\.gradle(\.kts)?$/, matching(/["']([\w.-]+:[\w.-]+)(?::[^"']*)?["']/g)],
  [/(^|\/)Gemfile$/, matching(/^\s*gem ["']([^"']+)/gm)],
];

export const newDependency: Gate = {
  name: 'newDependency',
  async find({ changes, texts }) {
    const added: string[] = [];
    for (const change of changes) {
      const read = MANIFESTS.find(([pattern]) => pattern.test(change.path))?.[1];
      if (!read) continue;
      const { before, after } = await texts(change);
      const known = new Set(namesIn(before, read));
      added.push(...namesIn(after, read).filter((name) => !known.has(name)));
    }
    return added.length > 0 ? `new dependencies: ${listSome([...new Set(added)], 8)}` : null;
  },
};

function namesIn(text: string | null, read: (text: string) => string[]): string[] {
  try {
    return text ? read(text) : [];
  } catch {
    // A manifest that does not parse is the build's to report.
    return [];
  }
}

function declaredIn(value: unknown, isList = false): string[] {
  if (Array.isArray(value)) return isList ? value.flatMap((item) => /^[\w.-]+/.exec(String(item)) ?? []) : [];
  if (!isMapping(value)) return [];
  return Object.entries(value).flatMap(([key, child]) => {
    if (isList) return Array.isArray(child) ? declaredIn(child, true) : [key];
    return declaredIn(child, /dependencies$|^dependency-groups$|^require(-dev)?$|^(dev-)?packages$/i.test(key));
  });
}
