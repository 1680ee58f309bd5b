import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { relativeInside } from '../../engine/text/paths.ts';
import { isGenerated, isTestFile } from '../../engine/verify/file-kinds.ts';
import { asset } from '../process/assets.ts';
import { namesIn } from '../store/folders.ts';
import type { Place } from '../workspace/place/make-place.ts';

// Whether tests have loaded the project's code from somewhere else than the place that they ran in.

const MAX_NAMED = 50;
const IN_PACKAGES = /[\\/](site|dist)-packages[\\/]/;

export interface Loading {
  /** The folder in which the hooks have listed what each process loaded. */
  reports: string;
  cwd: string;
  /** Innermost first. */
  places: Place[];
  /** A copy that was written since then is the checks' own doing, as with tox. */
  builtSince: number;
}

/** The paths of such files. */
export function findForeignCode(loading: Loading): string[] {
  const loaded = loadedFiles(loading.reports);
  const isForeign = (path: string): boolean =>
    loading.places.some((place) => isOfSource(path, place)) || isCopyOfOwnFile(path, loaded, loading);
  return [...loaded].filter(isForeign).sort().slice(0, MAX_NAMED);
}

function loadedFiles(reports: string): Set<string> {
  const lists = namesIn(reports).filter((name) => name.endsWith('.loads'));
  const names = new Set(lists.flatMap((name) => readFileSync(join(reports, name), 'utf8').split('\n')));
  const paths = [...names].map((name) => (name.startsWith('file:///') ? fileURLToPath(name) : name));
  const isOfProject = (path: string): boolean =>
    !path.includes(`${sep}node_modules${sep}`) && relativeInside(asset(), path) === null;
  const isFile = (path: string): boolean => /^(\/|\w:)/.test(path) && existsSync(path) && statSync(path).isFile();
  return new Set(
    paths
      .filter(isFile)
      .map((path) => realpathSync(path))
      .filter(isOfProject),
  );
}

/** A tool that the user keeps in their checkout, such as a Python, is in a folder that the place does not have. */
function isOfSource(path: string, { root, source }: Place): boolean {
  const inner = relativeInside(source, path);
  if (inner === null || relativeInside(root, path) !== null || IN_PACKAGES.test(path)) return false;
  const twin = join(root, inner);
  if (existsSync(twin)) return realpathSync(twin) !== path;
  const [first = ''] = inner.split('/');
  return !first.startsWith('.') && existsSync(join(root, first));
}

/** As after `pip install .`, or with a link to another clone: the same file is in the place, and was not loaded there. */
function isCopyOfOwnFile(path: string, loaded: Set<string>, { cwd, places, builtSince }: Loading): boolean {
  const isInPlace = places.some(({ root }) => relativeInside(root, path) !== null);
  const [, , inPackages] = path.split(IN_PACKAGES);
  if (isInPlace && inPackages === undefined) return false;
  const steps = path.split(sep);
  const endings =
    inPackages === undefined ? steps.slice(1, -1).map((_, index) => steps.slice(index + 1).join(sep)) : [inPackages];
  const names = endings.flatMap((ending) => ['', 'src', 'lib'].map((folder) => join(folder, ending)));
  return names.some((name) => {
    const twin = join(cwd, name);
    const ofTests = isTestFile(name.replaceAll(sep, '/')) || isGenerated(name.replaceAll(sep, '/'));
    if (!existsSync(twin) || ofTests || loaded.has(realpathSync(twin))) return false;
    const { size, ctimeMs } = statSync(path);
    return (
      size > 0 && ctimeMs < builtSince && statSync(twin).size === size && readFileSync(twin).equals(readFileSync(path))
    );
  });
}
