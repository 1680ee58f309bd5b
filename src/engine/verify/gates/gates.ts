import { parse as parseJson } from 'jsonc-parser';
import { allows, type Permissions } from '../../checklist/permissions.ts';
import type { Settings } from '../../config/schema.ts';
import type { SWITCHABLE_GATES } from '../../config/task-options.ts';
import type { Flag } from '../../log/evidence.ts';
import { isMapping } from '../../text/data.ts';
import { listSome, sum } from '../../text/format.ts';
import { parseToml } from '../../text/toml.ts';
import { type Change, pathsOf, type Texts } from '../changes.ts';
import { isDocument, isGenerated, LOCK_FILE } from '../file-kinds.ts';
import { failed, type Judgement, passed } from '../judgement.ts';
import { holdsCredentials } from '../protected.ts';
import type { SecretFindings } from './secrets.ts';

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
async function findNewDependencies(changes: Change[], texts: Texts): Promise<string[]> {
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

/** Runs every gate. Whether one that objects blocks the task or only flags it is a setting. */
export async function runGates(
  input: GateInput,
  secrets: SecretFindings,
  permissions: Permissions,
): Promise<Judgement> {
  /** What each gate that blocks objects to. */
  const blocking = new Map<string, string>();
  const flags: Flag[] = [];
  let needs: string | undefined;
  const isOn = (name: Gate['name']): boolean => input.settings.gates[name] !== 'off' && !allows(permissions, name);

  if (secrets.blocking.length > 0) blocking.set('secrets', listSome(secrets.blocking));
  if (secrets.doubtful.length > 0) flags.push({ kind: 'secrets', message: listSome(secrets.doubtful) });
  for (const { name, find } of GATES) {
    const message = isOn(name) ? await find(input) : null;
    if (message === null) continue;
    if (input.settings.gates[name] === 'block') {
      const note = name === 'forbiddenPath' ? ' (it was put back)' : '';
      blocking.set(name, message + note);
      needs ??= name;
    } else flags.push({ kind: name, message });
  }
  const created = input.changes.filter(({ kind, path }) => kind === 'added' && holdsCredentials(path));
  if (created.length > 0 && isOn('forbiddenPath')) {
    flags.push({ kind: 'forbiddenPath', message: `created ${listSome(pathsOf(created))}` });
  }
  const data = { blocking: [...blocking.keys()] };
  if (blocking.size === 0) return passed('Gates', 'none blocks', { data, flags });
  const message = [...blocking].map(([name, objection]) => `${name}: ${objection}`).join('; ');
  return failed('Gates', { kind: 'RiskGate', message, needs }, { data, flags });
}

interface GateInput {
  changes: Change[];
  texts: Texts;
  settings: Pick<Settings, 'gates' | 'verification'>;
  /** What the sessions of this attempt did to protected files. */
  protectedChanges: string[];
}

interface Gate {
  name: (typeof SWITCHABLE_GATES)[number];
  /** What the gate objects to, or null. Whether that blocks or flags is a setting. */
  find(input: GateInput): string | null | Promise<string | null>;
}

/** Protected files are compared and put back as each session ends; this reports what was found then. */
const forbiddenPath: Gate = {
  name: 'forbiddenPath',
  find: ({ protectedChanges }) =>
    protectedChanges.length > 0 ? `a protected file was changed: ${listSome(protectedChanges)}` : null,
};

const byPath = (name: Gate['name'], what: string, pattern: RegExp): Gate => ({
  name,
  find({ changes }) {
    const paths = changes.map(({ path }) => path).filter((path) => pattern.test(path));
    return paths.length > 0 ? `${what} changed: ${listSome(paths)}` : null;
  },
});

const lockfile: Gate = {
  name: 'lockfile',
  async find({ changes, texts }) {
    const paths: string[] = [];
    for (const change of changes.filter(({ path }) => LOCK_FILE.test(path))) {
      const { before, after } = await texts(change);
      const packagesIn = (text: string): string => withoutOwnPackages(change.path, text);
      if (!before || !after || packagesIn(before) !== packagesIn(after)) paths.push(change.path);
    }
    return paths.length > 0 ? `a lock file changed: ${listSome(paths)}` : null;
  },
};

/** Some lock files repeat the name and the version of the project itself. */
function withoutOwnPackages(path: string, text: string): string {
  if (/(?:Cargo|uv)\.lock$/.test(path)) {
    const isFetched = (entry: string): boolean => /^source = (?!\{ (?:editable|virtual) =)/m.test(entry);
    return text.split('[[package]]').filter(isFetched).join('');
  }
  if (!path.endsWith('.json')) return text;
  const lock = parseJson(text);
  if (!isMapping(lock)) return text;
  const packages = Object.entries(isMapping(lock.packages) ? lock.packages : {});
  const fetched = packages.filter(([folder]) => folder.includes('node_modules/'));
  return JSON.stringify({ ...lock, name: null, version: null, packages: fetched });
}

const migration = byPath(
  'migration',
  'a migration',
  /(^|\/)(migrations?|migrate|alembic\/versions|db\/changelog)\/|(^|\/)V\d[\d_.]*__\w+\.sql$/i,
);

const auth = byPath(
  'auth',
  'sign-in or permission code',
  /(^|[/_.-])(o?auth(?!or(?!i[sz]))|log-?in|sign-?in|password|permission|rbac|jwt|sso\b)/i,
);

const payment = byPath('payment', 'payment code', /payment|billing|checkout|invoice|stripe|paypal|refund/i);

const largeDiff: Gate = {
  name: 'largeDiff',
  find({ changes, settings: { gates, verification } }) {
    const code = changes.filter(({ path }) => !isGenerated(path) && !isDocument(path, verification));
    const lines = sum(code.map(({ added, removed }) => added + removed));
    return lines > gates.maxDiffLines ? `${lines} lines changed; gates.maxDiffLines is ${gates.maxDiffLines}` : null;
  },
};

const newDependency: Gate = {
  name: 'newDependency',
  async find({ changes, texts }) {
    const added = await findNewDependencies(changes, texts);
    return added.length > 0 ? `new dependencies: ${listSome(added, 8)}` : null;
  },
};

const GATES: Gate[] = [forbiddenPath, newDependency, lockfile, migration, largeDiff, auth, payment];
