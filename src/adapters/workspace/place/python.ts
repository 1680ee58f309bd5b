import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join, posix } from 'node:path';
import which from 'which';
import * as z from 'zod';
import { relativeInside } from '../../../engine/text/paths.ts';
import { isVirtualEnvironment } from '../../git/ignore-rules.ts';
import { type Environment, pathVariableOf, withFirstOnPath } from '../../process/child.ts';
import { isWindows } from '../../process/platform.ts';
import { type Move, movedPath, type Relocation, relocatePackages } from './relocate.ts';

// A place has a Python environment of its own, so that its tests import its code, and its installs stay in it.

export interface Python {
  /** Environments of the user's that lie outside their checkout, and the copies of them. */
  moves: Move[];
  /** Stands in for the Python on the user's PATH. It may not exist. */
  standIn: string;
  /** The place's folders that take the place of an editable install in a Python that is no virtual environment. */
  editable: string[];
  variables: Environment;
}

interface PythonSource {
  root: string;
  environment: Environment;
  tracked: string[];
}

interface PythonSite {
  root: string;
  cache: string;
  ask(argv: string[], cwd: string): Promise<string | null>;
}

const PROGRAMS = isWindows ? 'Scripts' : 'bin';
const OF_PYTHON_PROJECT =
  /(^|\/)(pyproject\.toml|setup\.py|Pipfile|requirements[\w-]*\.txt|test[^/]*\.py|[^/]*_test\.py)$/;
/** These keep an environment for each path of a project, unless the project has a `.venv`. */
const ASK_FOR_ENVIRONMENT: Record<string, string[]> = {
  'poetry.lock': ['poetry', 'env', 'info', '--path'],
  Pipfile: ['pipenv', '--venv'],
};

/** Copies the environments that lie outside the source. `packages` are the folders in it that have been copied already. */
export async function providePython(
  source: PythonSource,
  site: PythonSite,
  relocation: Relocation,
  packages: string[],
): Promise<Python> {
  const { VIRTUAL_ENV: activated, UV_PROJECT_ENVIRONMENT: ofUv } = source.environment;
  const standIn = join(site.cache, 'python');
  const files = [...source.tracked, ...packages].filter(
    (path) => OF_PYTHON_PROJECT.test(path) || /(uv|poetry)\.lock$/.test(path),
  );
  const program = files.length > 0 ? pythonOnPath(source.environment) : null;
  const active = [activated, program && dirname(dirname(program))].find((path) => path && isVirtualEnvironment(path));
  const isOutside = (path: string): boolean => !packages.includes(relativeInside(source.root, path) ?? '');

  const moves: Move[] = active && isOutside(active) ? [{ from: active, to: standIn }] : [];
  if (ofUv && isAbsolute(ofUv) && ofUv !== active && isOutside(ofUv))
    moves.push({ from: ofUv, to: join(site.cache, 'uv') });
  const variables: Environment = {};
  if (ofUv && isAbsolute(ofUv))
    variables.UV_PROJECT_ENVIRONMENT = movedPath(ofUv, [...moves, ...relocation.moves]) ?? ofUv;
  if (files.some((path) => path.endsWith('poetry.lock'))) variables.POETRY_VIRTUALENVS_IN_PROJECT = 'true';
  if (moves.length > 0) mkdirSync(site.cache, { recursive: true });
  if (!activated) moves.push(...(await managedEnvironments(source, site, files)));
  for (const { from, to } of moves) {
    await relocatePackages(from, to, relocation);
    hideFromGit(to);
  }

  const hasOwn = moves.length > 0 || packages.some((path) => isVirtualEnvironment(join(site.root, path)));
  const needsLayer = program !== null && !hasOwn && !files.some((path) => path.endsWith('.lock'));
  const editable = needsLayer ? await layerOver(program, standIn, site, relocation.moves) : [];
  return { moves, standIn, editable, variables };
}

function pythonOnPath(environment: Environment): string | null {
  const options = { nothrow: true, path: environment[pathVariableOf(environment)] } as const;
  return (isWindows ? null : which.sync('python3', options)) ?? which.sync('python', options);
}

async function managedEnvironments(source: PythonSource, site: PythonSite, files: string[]): Promise<Move[]> {
  const moves: Move[] = [];
  for (const file of files) {
    const question = ASK_FOR_ENVIRONMENT[posix.basename(file)];
    const to = join(site.root, posix.dirname(file), '.venv');
    if (!question || existsSync(to)) continue;
    const from = (await site.ask(question, join(source.root, posix.dirname(file))))?.trim().split('\n').at(-1);
    if (from && isVirtualEnvironment(from)) moves.push({ from, to });
  }
  return moves;
}

/** Makes the environment that its argument names, and prints where editable installs lead. */
const MAKE_LAYER = `
import json, os, sys, venv
paths = [path for path in sys.path if path]
for finder in [module for name, module in sys.modules.items() if name.startswith("__editable__")]:
    for name, path in getattr(finder, "MAPPING", {}).items():
        paths.append(os.path.normpath(os.path.join(path, *[".."] * len(name.split(".")))))
if not os.path.exists(os.path.join(sys.argv[1], "pyvenv.cfg")):
    venv.create(sys.argv[1], system_site_packages=True, symlinks=os.name != "nt")
print(json.dumps(paths))
`;

/** The user's own `pip` would install into the user's own Python. */
const PIP = isWindows
  ? { extension: '.cmd', script: '@"%~dp0python" -m pip %*\r\n' }
  : { extension: '', script: '#!/bin/sh\nexec "$(dirname "$0")/python" -m pip "$@"\n' };

/** For the system's Python, or conda's: an empty environment that sees all of its packages. Returns `Python.editable`. */
async function layerOver(program: string, folder: string, site: PythonSite, moves: Move[]): Promise<string[]> {
  mkdirSync(site.cache, { recursive: true });
  // A version manager chooses the Python by the folder, and the project's modules must not hide those of the script.
  const script = `import sys; del sys.path[0]${MAKE_LAYER}`;
  const printed = await site.ask([program, '-c', script, folder], site.root);
  if (printed === null) return [];
  for (const name of ['pip', 'pip3'])
    writeFileSync(join(folder, PROGRAMS, name + PIP.extension), PIP.script, { mode: 0o755 });
  const paths = z.array(z.string()).parse(JSON.parse(printed.trim().split('\n').at(-1) ?? ''));
  return [...new Set(paths.flatMap((path) => movedPath(path, moves) ?? []))].filter((path) => existsSync(path));
}

/** Older versions of Python leave that to the project's own rules, which need not know of this folder. */
export function hideFromGit(folder: string): void {
  const rules = join(folder, '.gitignore');
  if (isVirtualEnvironment(folder) && !existsSync(rules)) writeFileSync(rules, '*\n');
}

/** A check gets no more than it needs to see the place's code. A session also has an environment activated for its installs. */
export function activatePython(
  given: Environment,
  { standIn, editable, variables }: Python,
  program: 'session' | 'check',
  folder: string,
): Environment {
  const environment = { ...given, ...variables };
  if (editable.length > 0) environment.PYTHONPATH = [given.PYTHONPATH, ...editable].filter(Boolean).join(delimiter);
  if (given.VIRTUAL_ENV) return environment;
  const ofProject = program === 'session' ? ['.venv', 'venv'].map((name) => join(folder, name)) : [];
  const own = [...ofProject, standIn].find(isVirtualEnvironment);
  if (!own) return environment;
  return withFirstOnPath({ ...environment, VIRTUAL_ENV: program === 'session' ? own : undefined }, join(own, PROGRAMS));
}
