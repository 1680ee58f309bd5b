// For each package manager: a project that its user has installed, in which only the install lets the tests find the code.

import { delimiter, join } from 'node:path';
import { REPOSITORY } from '../../rig/files.ts';

const TOOLS = join(REPOSITORY, 'test/toolchains/node_modules');

const PYTHON = {
  code: 'src/calc/__init__.py',
  tests: 'tests/test_calc.py',
  feature: ['def add', 'def sub(a, b):\n    return a - b\n\ndef add'],
  first: ['def test_add', 'def test_sub():\n    assert calc.sub(3, 2) == 1\n\ndef test_add'],
};
const PYTHON_FILES = {
  '.gitignore': '.venv\n__pycache__\n*.egg-info\n',
  [PYTHON.code]: 'def add(a, b):\n    return a + b\n\ndef mul(a, b):\n    return a * b\n',
  [PYTHON.tests]:
    'import calc\nimport six_or_so\n\ndef test_add():\n    assert calc.add(2, 3) == 5\n\ndef test_mul():\n    assert calc.mul(2, 3) == six_or_so.SIX\n',
};
const PYPROJECT = '[project]\nname = "calc"\nversion = "1"\nrequires-python = ">=3.12"\n';
const PYTEST = '[tool.pytest.ini_options]\n';
const SETUPTOOLS = '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n';
const HATCH = '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n';
const WHEEL = 'wheels/six_or_so-1-py3-none-any.whl';

/** No index can be reached, so the one dependency is a wheel in the project, and pytest comes from the base Python. */
const MAKE_WHEEL = `mkdir -p wheels ../w/six_or_so-1.dist-info; cd ../w; echo 'SIX = 6' > six_or_so.py; cd six_or_so-1.dist-info
printf 'Metadata-Version: 2.1\\nName: six-or-so\\nVersion: 1\\n' > METADATA
printf 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n' > WHEEL
printf 'six_or_so.py,,\\nsix_or_so-1.dist-info/METADATA,,\\nsix_or_so-1.dist-info/WHEEL,,\\nsix_or_so-1.dist-info/RECORD,,\\n' > RECORD
cd ..; python3 -m zipfile -c ../project/${WHEEL} *; cd ../project`;
const pipInto = (folder) =>
  `python3 -m venv --system-site-packages ${folder}; ${folder}/bin/pip install -q --no-index --no-build-isolation -e . ${WHEEL}`;

const python = (pyproject, install, { files = {}, env = () => ({}), ...rest } = {}) => ({
  ...PYTHON,
  files: { ...PYTHON_FILES, 'pyproject.toml': PYPROJECT + pyproject + PYTEST, ...files },
  install: `${MAKE_WHEEL}\n${install}`,
  env: (project) => ({
    UV_OFFLINE: '1',
    POETRY_VIRTUALENVS_OPTIONS_SYSTEM_SITE_PACKAGES: 'true',
    POETRY_KEYRING_ENABLED: 'false',
    PATH: [join(process.env.PYTHON_TOOLS, 'bin'), project.env.PATH].join(delimiter),
    ...env(project),
  }),
  ...rest,
});
const activated = (folder) => (project) => ({
  VIRTUAL_ENV: project.path(folder),
  PATH: [project.path(`${folder}/bin`), project.env.PATH].join(delimiter),
});
const POETRY = `dependencies = []\n[tool.poetry.group.test.dependencies]\nsix-or-so = { path = "${WHEEL}" }\n[build-system]\nrequires = ["poetry-core"]\nbuild-backend = "poetry.core.masonry.api"\n`;

const node = (manager, files, { root = {}, version = 'workspace:*', ...rest } = {}) => ({
  code: 'packages/calc/index.js',
  tests: 'packages/app/calc.test.js',
  feature: ['exports.add', 'exports.sub = (a, b) => a - b;\nexports.add'],
  first: ["test('adds'", "test('subtracts', () => assert.equal(calc.sub(3, 2), 1));\ntest('adds'"],
  files: {
    '.gitignore': 'node_modules\n.pnp.*\n.yarn\n',
    'package.json': JSON.stringify({ name: 'root', private: true, workspaces: ['packages/*'], ...root }),
    'packages/calc/package.json': '{"name":"calc","version":"1.0.0"}',
    'packages/calc/index.js': 'exports.add = (a, b) => a + b;\n\nexports.mul = (a, b) => a * b;\n',
    'packages/app/package.json': JSON.stringify({
      name: 'app',
      version: '1.0.0',
      scripts: { test: 'node --test' },
      dependencies: { calc: version },
    }),
    'packages/app/calc.test.js':
      "const assert = require('node:assert');\nconst { test } = require('node:test');\nconst calc = require('calc');\ntest('adds', () => assert.equal(calc.add(2, 3), 5));\ntest('multiplies', () => assert.equal(calc.mul(2, 3), 6));\n",
    ...files,
  },
  install: `${manager} install`,
  ...rest,
});
const withYarn = (script) => ({ '../bin/yarn': `#!/bin/sh\nexec node '${TOOLS}/${script}' "$@"\n` });
const PNPM = { 'pnpm-workspace.yaml': 'packages:\n  - packages/*\n' };

export const PACKAGE_MANAGERS = {
  'pip, with an editable install in .venv': python(SETUPTOOLS, pipInto('.venv')),
  'pip, with an active environment outside the project': python(HATCH, pipInto('../env'), {
    afterInstall: activated('../env'),
  }),
  "pip, with setuptools' finder in the user's own packages": python(
    `${SETUPTOOLS}[tool.setuptools]\npackage-dir = { calc = "src/calc" }\npackages = ["calc"]\n`,
    `pip install -q --user --no-index --no-build-isolation -e . ${WHEEL}`,
  ),
  'uv, with a test dependency in an extra': python(
    `[project.optional-dependencies]\ntest = ["six-or-so"]\n[tool.uv.sources]\nsix-or-so = { path = "${WHEEL}" }\n[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n`,
    'uv venv -q --system-site-packages; uv sync -q --extra test',
  ),
  'Poetry, with its environment in its cache': python(POETRY, 'poetry install -q'),
  'Poetry, before any install': python(POETRY, 'poetry lock -q; rm -rf ../.cache/pypoetry/virtualenvs'),
  'npm workspaces': node('npm', {}, { version: '1.0.0' }),
  'pnpm workspaces': node('pnpm', PNPM),
  'pnpm workspaces, before any install': node('pnpm', PNPM, {
    install: 'pnpm install --lockfile-only; rm -rf node_modules',
  }),
  'yarn 1 workspaces': node('yarn', withYarn('yarn/bin/yarn.js'), { version: '1.0.0' }),
  "yarn 4 workspaces, with Plug'n'Play": node('yarn', withYarn('@yarnpkg/cli-dist/bin/yarn.js')),
  'bun workspaces': node('bun', {}),
};
