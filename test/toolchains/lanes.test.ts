import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { branchOf } from '../rig/lanes.ts';
import { shareOf } from '../rig/share.ts';
import { JAVASCRIPT } from './projects/javascript.ts';
import { OTHERS } from './projects/others.ts';
import { PACKAGE_MANAGERS } from './projects/package-managers.ts';
import { PROJECTS } from './projects/python-go-rust.ts';
import { NODE_MODULES, projectWithTools } from './tools.ts';

const TASKS = '- [ ] 1. Add subtraction <!-- runner after: [] -->\n- [ ] 2. Speed it up <!-- runner after: [] -->\n';

/** The project as its user has it: installed, and committed. */
function installed({ files, setUp, usesNodeModules, install, env, afterInstall }, contents) {
  const isMonorepo = Boolean(usesNodeModules) && 'package-lock.json' in files;
  const project = projectWithTools({ files, usesNodeModules: isMonorepo, ...contents });
  // Above the project and its worktrees, they are found without being copied three times for each of many projects.
  if (usesNodeModules && !isMonorepo) project.shell(`ln -s '${NODE_MODULES}' ../node_modules`);
  Object.assign(project.env, { PATH: `${project.env.PATH}:${NODE_MODULES}/.bin` });
  Object.assign(project.env, env?.(project));
  setUp?.(project);
  project.git('init', '-q');
  if (install) project.shell(install);
  Object.assign(project.env, afterInstall?.(project));
  project.commitAll();
  return project;
}

/** Every file and link in the user's folders, with the time of its last change. */
const stateOfUsersFiles = (project) =>
  project.shell(
    "find . ../env ../.local/lib ../.cache/pypoetry/virtualenvs -name .git -prune -o -name .antigravity -prune -o -name __pycache__ -prune -o ! -type d -printf '%p %C@\\n' 2>/dev/null | sort",
  );

/** Gradle alone would take a fifth of this suite's time. Its proof already runs it in a copy at another path. */
const ON_LANES = Object.entries({ ...PACKAGE_MANAGERS, ...JAVASCRIPT, ...OTHERS, ...PROJECTS }).filter(
  ([name]) => name !== 'Gradle',
);

test.concurrent.each(shareOf(ON_LANES))(
  'on two lanes, with the real %s and no settings, honest work is ticked and a break is not',
  async (_, toolchain) => {
    const { files, code, tests, first, feature } = toolchain;
    const product = /\$?a \* \$?b/.exec(files[code])[0];
    const rules = [
      { when: '1. Add subtraction', steps: [{ replace: [code, ...feature] }, { replace: [tests, ...first] }] },
      { when: '2. Speed it up', steps: [{ replace: [code, product, `${product} + 1`] }] },
    ];
    const project = installed(toolchain, { tasks: TASKS, rules });
    const before = stateOfUsersFiles(project);
    await project.exits(2, '--one-shot', '--jobs', '2', '--keep-going');

    expect([branchOf(project).marks(), project.events('sandbox.chosen')[0].isOn]).toEqual(['x!', true]);
    expect(project.flags()).toEqual([]);
    expect(project.events('task.opened').map(({ lane }) => lane)).toEqual([1, 2]);
    expect(project.events('task.failed')[0].halt).toMatchObject({
      kind: 'TestsFailed',
      reason: expect.stringMatching(/1 test that passed before now failing.*mul/i),
    });
    expect(project.events('baseline.calibrated')).toMatchObject([{ notChecked: [], accepted: [] }]);
    expect(stateOfUsersFiles(project)).toBe(before);
  },
);

const OLD_HELPERS = {
  py: {
    helper: 'src/calc/testing.py',
    files: {
      'src/calc/testing.py': 'def same(a, b):\n    assert a == b\n',
      'tests/test_more.py': 'import calc.testing\n\ndef test_more():\n    calc.testing.same(calc.add(1, 1), 2)\n',
    },
    weakened: ['a == b', 'type(a) == type(b)'],
    only: ['assert calc.add(2, 3) == 5', 'assert calc.add(2, 0) == 2'],
  },
  js: {
    helper: 'packages/calc/test/helper.js',
    files: {
      'packages/calc/test/helper.js': "exports.same = (a, b) => require('assert').equal(a, b);\n",
      'packages/app/more.test.js':
        "require('node:test').test('more', () => require('calc/test/helper').same(require('calc').add(1, 1), 2));\n",
    },
    weakened: ['equal(a, b)', 'equal(typeof a, typeof b)'],
    only: ['calc.add(2, 3), 5', 'calc.add(2, 0), 2'],
  },
};

test.concurrent.each(shareOf(Object.entries(PACKAGE_MANAGERS).filter(([name]) => !name.includes('before any'))))(
  'with the real %s, the replay loads an old helper from the copy',
  async (_, toolchain) => {
    const { code, tests } = toolchain;
    const { helper, files, weakened, only } = OLD_HELPERS[code.slice(-2)];
    const inTestFolder = (text) =>
      text.replaceAll('calc.testing', 'calc.tests.same').replace('calc/testing', 'calc/tests/same');
    const more = Object.fromEntries(
      Object.entries(files).map(([name, text]) => [inTestFolder(name), inTestFolder(text)]),
    );
    const all = { ...toolchain.files, ...more, [tests]: toolchain.files[tests].replace(...only) };
    const rules = [
      { steps: [{ replace: [code, 'a + b', 'a - b'] }, { replace: [inTestFolder(helper), ...weakened] }] },
    ];
    const project = installed({ ...toolchain, files: all }, { rules });
    await project.exits(0, '--one-shot');
    expect(project.events('task.verified')[0].flags).toEqual([
      { kind: 'changedTests', message: expect.stringMatching(/the old form of .*more.* fails on the new code/) },
    ]);
  },
);

test.concurrent.each(Object.entries(PACKAGE_MANAGERS).filter(([name]) => name.startsWith('pip')))(
  "with the real %s, what an agent installs stays out of the user's Python",
  async (_, toolchain) => {
    const install = 'pip install -q --no-index --no-build-isolation --force-reinstall -e . wheels/*.whl';
    const rules = [
      {
        steps: [
          { run: `${install} && touch "$HOME/.cache/installed"` },
          { replace: [toolchain.code, ...toolchain.feature] },
        ],
      },
    ];
    const project = installed(toolchain, { rules });
    const before = stateOfUsersFiles(project);
    await project.exits(0, '--one-shot', '--worktree');
    expect(project.exists('../.cache/installed')).toBe(true);
    expect(stateOfUsersFiles(project)).toBe(before);
  },
);

test.concurrent('a copy of the project that pip has installed is not taken for the worktree', async () => {
  const toolchain = PACKAGE_MANAGERS['pip, with an editable install in .venv'];
  const project = installed({ ...toolchain, install: `${toolchain.install.replace(' -e ', ' ')}; rm -r build` }, {});
  const { all } = await project.exits(1, '--one-shot', '--worktree');
  expect(all).toMatch(/site-packages\/calc\/__init__\.py[\s\S]*pip install -e/);
});

test.concurrent.each([
  ['has', 'npm install'],
  ['has not', 'npm install --package-lock-only --ignore-scripts'],
])("the real husky's hook runs for a lane's commit if the user %s installed it", async (_, install) => {
  const manifest = { scripts: { test: 'node --test', prepare: 'husky' }, devDependencies: { husky: 'file:husky.tgz' } };
  const files = {
    '.gitignore': 'node_modules\n',
    'package.json': JSON.stringify(manifest),
    '.husky/pre-commit': 'test ! -e two.lua\n',
  };
  const rules = ['1. Add subtraction', '2. Speed it up'].map((when, index) => ({
    when,
    steps: [{ write: { [`${['one', 'two'][index]}.lua`]: 'return 1\n' } }],
  }));
  const project = installed(
    {
      files,
      install: `tar czf husky.tgz -C '${NODE_MODULES}' husky; ${install}; git config core.hooksPath > ../hooks || true; git config core.hooksPath /dev/null`,
    },
    { tasks: TASKS, rules },
  );
  project.shell(
    'git config --unset core.hooksPath; if [ -s ../hooks ]; then git config core.hooksPath "$(cat ../hooks)"; fi',
  );
  await project.exits(2, '--one-shot', '--jobs', '2', '--keep-going');
  expect(project.halt()).toMatchObject({
    kind: 'CommitFailed',
    reason: expect.stringContaining('pre-commit script failed'),
  });
  expect(branchOf(project).files()).not.toContain('two.lua');
});

test.concurrent('a repository that the real git-crypt encrypts has its files in plain text in each lane', async () => {
  const files = { '.gitattributes': 'hush.lua filter=git-crypt diff=git-crypt\n', 'hush.lua': 'return "words"\n' };
  const rules = [{ steps: [{ run: 'grep -q words hush.lua && cp hush.lua "copy$AGY_RUNNER_TASK.lua"' }] }];
  const project = installed({ files, install: 'git-crypt init' }, { tasks: TASKS, rules });
  await project.exits(0, '--one-shot', '--jobs', '2');
  expect(branchOf(project).read('copy2.lua')).toBe('return "words"');
  expect(branchOf(project).read('hush.lua')).toContain('GITCRYPT');
});

test.concurrent.each([
  ['a variable', (project) => Object.assign(project.env, { CARGO_TARGET_DIR: project.path('../target') })],
  ["Cargo's settings", (project) => project.write({ '../.cargo/config.toml': '[build]\ntarget-dir = "target"\n' })],
])('a target folder that %s shares between projects is not used by any lane', async (_, setUp) => {
  const { code, feature } = PROJECTS.cargo;
  const rules = [{ steps: [{ replace: [code, ...feature] }, { run: 'cargo build' }] }];
  const project = installed({ ...PROJECTS.cargo, setUp }, { rules });
  await project.exits(0, '--one-shot', '--jobs', '2');
  expect(existsSync(project.path('../target'))).toBe(false);
  expect(readFileSync(`${branchOf(project).path}.cache/cargo_target_dir/CACHEDIR.TAG`, 'utf8')).toContain('cargo');
});
