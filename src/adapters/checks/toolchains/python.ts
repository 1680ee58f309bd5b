import { hash } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { join, posix, resolve } from 'node:path';
import which from 'which';
import { valueAt } from '../../../engine/text/data.ts';
import { parseToml } from '../../../engine/text/toml.ts';
import type { TestResult } from '../../../engine/verify/checks.ts';
import { ALWAYS_IGNORED } from '../../git/ignore-rules.ts';
import { isWindows } from '../../process/platform.ts';
import { namesIn } from '../../store/folders.ts';
import { readIfThere } from '../../store/text-file.ts';
import { appended, type Reader, suiteOf, type TestRun, testResult } from '../reports/reader.ts';
import { attribute, type Element, elements, readJunit } from '../reports/xml.ts';
import type { CheckDraft, Folder, Toolchain } from '../toolchain.ts';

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
const REQUIREMENTS = ['requirements.txt', 'requirements-dev.txt'];
/** Tests in these are not the project's own. */
const FOREIGN_FOLDERS = [...ALWAYS_IGNORED, 'env', 'site-packages', 'build', 'dist', 'fixtures'];
const MAX_TEST_DEPTH = 3;
const MAX_SAMPLED_TESTS = 20;
/** The value of `testpaths` in an INI file, with the indented lines that continue it. */
const INI_TEST_PATHS = /^testpaths\s*=\s*(.*(?:\r?\n[ \t].*)*)/m;

export const python: Toolchain = {
  name: 'python',
  manifest: new RegExp(`^(${MANIFESTS.join('|')})$`),
  detect(folder) {
    if (folder.above.some((above) => runsTestsOf(above, folder)) || !isProject(folder)) return [];
    const tests = findTestFiles(folder.absolute, '', MAX_TEST_DEPTH);
    const { interpreter, install } = environmentOf(folder);
    const linters = lintersOf(folder, interpreter);
    if (tests.length === 0) return linters;
    const test: CheckDraft = { stage: 'test', argv: [...interpreter, ...runnerArguments(folder, tests)] };
    return [...(install ? [install] : []), test, ...linters];
  },
};

/** ruff and mypy, where the project has configured them. */
function lintersOf(folder: Folder, interpreter: string[]): CheckDraft[] {
  const pyproject = parseToml(folder.read('pyproject.toml'));
  const mypyIni = ['mypy.ini', '.mypy.ini', 'setup.cfg'].map(folder.read).find((text) => /^\[mypy\]/m.test(text));
  const mypyTable = valueAt(pyproject, 'tool', 'mypy');
  // Without an environment of the project's own, they are usually installed as programs.
  const isSystemPython = /^python3?$/.test(interpreter[0] ?? '');
  const command = (tool: string): string[] =>
    isSystemPython && which.sync(tool, { nothrow: true }) ? [tool] : [...interpreter, '-m', tool];

  const checks: CheckDraft[] = [];
  if (mypyIni !== undefined || mypyTable !== undefined) {
    const namesFiles =
      /^(files|packages|modules)\s*=/m.test(mypyIni ?? '') ||
      ['files', 'packages', 'modules'].some((key) => valueAt(mypyTable, key));
    checks.push({ stage: 'lint', name: 'typecheck', argv: [...command('mypy'), ...(namesFiles ? [] : ['.'])] });
  }
  if (['ruff.toml', '.ruff.toml'].some(folder.has) || valueAt(pyproject, 'tool', 'ruff') !== undefined) {
    checks.push({ stage: 'lint', argv: [...command('ruff'), 'check', '--no-fix', '.'] });
  }
  return checks;
}

/** A root with no manifest is still a project if it has tests in the usual places. */
function isProject(folder: Folder): boolean {
  if ([...MANIFESTS, 'ruff.toml', '.ruff.toml', 'mypy.ini'].some(folder.has)) return true;
  const hasTests = (inner: string): boolean =>
    namesIn(join(folder.absolute, inner)).some((name) => TEST_FILE.test(name));
  return folder.path === '' && ['.', 'test', 'tests'].some(hasTests);
}

/** Whether a project above already collects the tests of `folder`. */
function runsTestsOf(above: Folder, folder: Folder): boolean {
  const ini = above.read('pytest.ini');
  const pyproject = parseToml(above.read('pyproject.toml'));
  const configuresPytest = /^\[pytest/m.test(ini) || valueAt(pyproject, 'tool', 'pytest') !== undefined;
  const isUvWorkspace = valueAt(pyproject, 'tool', 'uv', 'workspace') !== undefined;
  if (!configuresPytest && !isUvWorkspace) return false;
  const testPaths =
    INI_TEST_PATHS.exec(ini)?.[1] ??
    valueAt(pyproject, 'tool', 'pytest', 'ini_options', 'testpaths') ??
    valueAt(pyproject, 'tool', 'pytest', 'testpaths');
  const [firstStep = ''] = posix.relative(`/${above.path}`, `/${folder.path}`).split('/');
  return testPaths === undefined || String(testPaths).includes(firstStep);
}

/** Nothing is ever installed outside the project's own environment. */
function environmentOf(folder: Folder): { interpreter: string[]; install: CheckDraft | null } {
  const declared = ['pyproject.toml', ...REQUIREMENTS].map(folder.read);
  const installWith = (argv: string[], missing: boolean, isNeededInNewPlace?: boolean): CheckDraft => ({
    stage: 'install',
    argv,
    dependencies: { digest: hash('sha1', declared.join('\0')), missing, isNeededInNewPlace },
  });
  const venvPython = ['.venv', 'venv']
    .map((name) => (isWindows ? `${name}\\Scripts\\python.exe` : `${name}/bin/python`))
    .find((path) => existsSync(join(folder.absolute, path)));

  if (folder.has('uv.lock')) {
    const install = installWith(['uv', 'sync', '--inexact'], venvPython === undefined);
    return { interpreter: ['uv', 'run', '--no-sync', 'python'], install };
  }
  if (folder.has('poetry.lock')) {
    // Poetry keeps an environment elsewhere for each path of a project.
    const install = installWith(['poetry', 'install'], false, venvPython === undefined);
    return { interpreter: ['poetry', 'run', 'python'], install };
  }
  if (venvPython === undefined) {
    const hasPython3 = !isWindows && which.sync('python3', { nothrow: true }) !== null;
    return { interpreter: [hasPython3 ? 'python3' : 'python'], install: null };
  }
  const lists = REQUIREMENTS.filter(folder.has).flatMap((name) => ['-r', name]);
  // An environment that uv has made has no pip.
  const isOfUv = /^uv\b/m.test(folder.read(`${venvPython.split(/[\\/]/)[0]}/pyvenv.cfg`));
  const pip = isOfUv ? ['uv', 'pip', 'install', '--python', venvPython] : [venvPython, '-m', 'pip', 'install'];
  return { interpreter: [venvPython], install: lists.length > 0 ? installWith([...pip, ...lists], false) : null };
}

function runnerArguments(folder: Folder, tests: string[]): string[] {
  const namesPytest =
    folder.has('pytest.ini') ||
    folder.has('conftest.py') ||
    MANIFESTS.some((name) => folder.read(name).includes('pytest'));
  if (namesPytest) return ['-m', 'pytest'];
  if (folder.has('manage.py')) return ['manage.py', 'test'];
  const importsUnittest = (path: string): boolean => /^(import|from) unittest\b/m.test(folder.read(path));
  if (!tests.slice(0, MAX_SAMPLED_TESTS).every(importsUnittest)) return ['-m', 'pytest'];

  // unittest's discovery does not enter a folder that is no package, so it has to start there.
  const holdsAllTests = (name: string): boolean => tests.every((path) => path.startsWith(`${name}/`));
  const isPackage = (name: string): boolean => existsSync(join(folder.absolute, name, '__init__.py'));
  const start = ['tests', 'test'].find((name) => holdsAllTests(name) && !isPackage(name));
  return ['-m', 'unittest', 'discover', ...(start ? ['-s', start] : [])];
}

function findTestFiles(root: string, inner: string, depthLeft: number): string[] {
  return namesIn(join(root, inner)).flatMap((name) => {
    if (TEST_FILE.test(name)) return inner + name;
    const mayHoldTests = depthLeft > 0 && !name.includes('.') && !FOREIGN_FOLDERS.includes(name);
    if (!mayHoldTests) return [];
    const isAnotherProject = MANIFESTS.some((manifest) => existsSync(join(root, inner, name, manifest)));
    return isAnotherProject ? [] : findTestFiles(root, `${inner}${name}/`, depthLeft - 1);
  });
}

const OWN_REPORT_FLAG = /pytest\b.*--junit-?xml[= ]["']?([^\s"']+)/;

/**
 * A report that the command names wins over ours, and each pytest of a script writes over the one before. So each report
 * is read when pytest announces it. With -q nothing is announced, and the last one is read at the end.
 */
export function pytestReader(run: TestRun): Reader {
  // Without that plugin, our flag would be an error.
  if ((run.check.script?.text ?? run.check.command).includes('no:junitxml')) return { collect: () => [] };
  const ourReport = join(run.reports, 'pytest.xml');
  const named = OWN_REPORT_FLAG.exec(run.check.script?.text ?? run.check.command)?.[1];
  const usersReport = named && resolve(run.cwd, named);
  const usersReportTime = (): number | undefined =>
    usersReport ? statSync(usersReport, { throwIfNoEntry: false })?.ctimeMs : undefined;
  const timeBefore = usersReportTime();
  /** Null stands for a report that was due and is missing. */
  const texts = new Set<string | null>();
  let hasStarted = false;

  const options = [
    `--junitxml=${quoted(ourReport)} -o junit_family=xunit1`,
    '--continue-on-collection-errors --maxfail=0',
  ];
  return {
    environment: appended(run, 'PYTEST_ADDOPTS', options.join(' ')),
    line(text) {
      hasStarted ||= /^=+ test session starts =+$/.test(text);
      const announced = /^-+ generated xml file: (.*) -+$/.exec(text)?.[1];
      if (!announced) return text;
      texts.add(readIfThere(resolve(run.cwd, announced)));
      return null;
    },
    collect() {
      const last = readIfThere(usersReport && usersReportTime() !== timeBefore ? usersReport : ourReport);
      const isReportDue = hasStarted && texts.size === 0;
      if (last !== null || isReportDue) texts.add(last);
      return [...texts].map((text) => readJunit(text, (testCase, status) => resultOf(run, testCase, status)));
    },
  };
}

const quoted = (path: string): string => JSON.stringify(path.replaceAll('\\', '/'));

function resultOf(run: TestRun, testCase: Element, status: TestResult['status']): TestResult {
  const className = attribute(testCase, 'classname');
  const name = attribute(testCase, 'name');
  const file = attribute(testCase, 'file') || `${(className || name).replaceAll('.', '/')}.py`;
  const didNotLoad = attribute(elements(testCase, 'error')[0], 'message') === 'collection failure';
  if (didNotLoad) return testResult(suiteOf(run, file), [], 'broken');
  const module = file.replace(/\.py$/, '').replace(/[\\/]/g, '.');
  const classes = className.startsWith(module) ? className.slice(module.length) : className;
  return testResult(suiteOf(run, file), [...classes.split('.').filter(Boolean), name], status);
}
