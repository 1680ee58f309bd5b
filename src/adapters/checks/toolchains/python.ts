import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import which from 'which';
import { isWindows } from '../../process/platform.ts';
import { namesIn } from '../../store/folders.ts';
import type { Draft, Folder, Toolchain } from '../toolchain.ts';

const MANIFESTS = [
  'pyproject.toml',
  'setup.py',
  'setup.cfg',
  'requirements.txt',
  'requirements-dev.txt',
  'Pipfile',
  'pytest.ini',
  'tox.ini',
  'manage.py',
];
const TEST_FILE = /^(test.*|.*_test)\.py$/;
const NOT_OURS = /^(\..*|node_modules|venv|env|site-packages|build|dist|__pycache__|fixtures)$/;

const hasManifest = (folder: Folder): boolean => MANIFESTS.some((name) => folder.has(name));

export const python: Toolchain = {
  name: 'python',
  manifest: new RegExp(`^(${MANIFESTS.join('|')})$`),
  detect(folder) {
    if (folder.above.some((above) => collects(above, folder))) return [];
    // A root with no manifest is still a project if it has tests in the usual places.
    const isPlain =
      folder.path === '' &&
      ['.', 'test', 'tests'].some((inner) =>
        namesIn(join(folder.absolute, inner)).some((name) => TEST_FILE.test(name)),
      );
    if (!hasManifest(folder) && !isPlain) return [];
    const tests = testFiles(folder.absolute, '', 3);
    if (tests.length === 0) return [];
    const { interpreter, install } = environmentOf(folder);
    return [...install, { stage: 'test', argv: [...interpreter, ...runner(folder, tests)] }];
  },
};

/** Whether a project above already runs the tests of this folder. */
function collects(above: Folder, { path }: Folder): boolean {
  const config = above.read('pytest.ini') + above.read('pyproject.toml');
  const paths = /^testpaths\s*=\s*(\[[^\]]*\]|.*(?:\n[ \t].*)*)/m.exec(config)?.[1];
  const [inner = ''] = posix.relative(`/${above.path}`, `/${path}`).split('/');
  return /^\[(pytest|tool\.(uv\.workspace|pytest))/m.test(config) && (paths?.includes(inner) ?? true);
}

/** Nothing is ever installed outside the project's own environment. */
function environmentOf(folder: Folder): { interpreter: string[]; install: Draft[] } {
  const declared = ['pyproject.toml', 'requirements.txt', 'requirements-dev.txt'].map((name) => folder.read(name));
  const install = (argv: string[], missing: boolean): Draft[] => [
    { stage: 'install', argv, dependencies: { digest: hash('sha1', declared.join('\0')), missing } },
  ];
  const venv = ['.venv', 'venv']
    .map((name) => (isWindows ? `${name}\\Scripts\\python.exe` : `${name}/bin/python`))
    .find((path) => existsSync(join(folder.absolute, path)));
  if (folder.has('uv.lock'))
    return { interpreter: ['uv', 'run', '--no-sync', 'python'], install: install(['uv', 'sync', '--inexact'], !venv) };
  if (folder.has('poetry.lock'))
    return { interpreter: ['poetry', 'run', 'python'], install: install(['poetry', 'install'], false) };
  if (!venv)
    return {
      interpreter: [!isWindows && which.sync('python3', { nothrow: true }) ? 'python3' : 'python'],
      install: [],
    };
  const lists = ['requirements.txt', 'requirements-dev.txt']
    .filter((name) => folder.has(name))
    .flatMap((name) => ['-r', name]);
  return {
    interpreter: [venv],
    install: lists.length > 0 ? install([venv, '-m', 'pip', 'install', ...lists], false) : [],
  };
}

function runner(folder: Folder, tests: string[]): string[] {
  const namesPytest =
    folder.has('pytest.ini') ||
    folder.has('conftest.py') ||
    MANIFESTS.some((name) => folder.read(name).includes('pytest'));
  if (!namesPytest && folder.has('manage.py')) return ['manage.py', 'test'];
  const isUnittest =
    !namesPytest && tests.slice(0, 20).every((path) => /^(import|from) unittest\b/m.test(folder.read(path)));
  if (!isUnittest) return ['-m', 'pytest'];
  // Discovery does not enter a folder that is no package.
  const home = ['tests', 'test'].find(
    (name) =>
      tests.every((path) => path.startsWith(`${name}/`)) && !existsSync(join(folder.absolute, name, '__init__.py')),
  );
  return ['-m', 'unittest', 'discover', ...(home ? ['-s', home] : [])];
}

function testFiles(root: string, inner: string, depth: number): string[] {
  return namesIn(join(root, inner)).flatMap((name) => {
    if (TEST_FILE.test(name)) return inner + name;
    const isOther = MANIFESTS.some((manifest) => !name.includes('.') && existsSync(join(root, inner, name, manifest)));
    return depth === 0 || name.includes('.') || NOT_OURS.test(name) || isOther
      ? []
      : testFiles(root, `${inner}${name}/`, depth - 1);
  });
}
