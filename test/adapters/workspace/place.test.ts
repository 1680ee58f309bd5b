import { execFileSync } from 'node:child_process';
import { existsSync, lstatSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { makePlace } from '../../../src/adapters/workspace/place/make-place.ts';
import { temporaryFolder, writeFiles } from '../../rig/files.ts';

const TRACKED = { 'packages/lib/index.js': '', 'src/shop/__init__.py': '', 'pyproject.toml': '' };

/** A checkout in which `script` has been run, and a place that is made from it. */
async function placeAfter(
  script,
  { untracked = [], carried = [], environment = () => ({}), isTemporary = false } = {},
) {
  const home = temporaryFolder();
  const source = writeFiles(join(home, 'my prøject'), TRACKED);
  const root = writeFiles(join(home, 'deeper', 'place'), TRACKED);
  execFileSync('sh', ['-ec', script], { cwd: source });
  const given = { PATH: '/nowhere', ...environment(source, home) };
  const place = await makePlace(
    { root: source, environment: given, tracked: Object.keys(TRACKED), untracked, carried, shared: [] },
    { root, isTemporary, ask: async () => null },
  );
  const read = (name) => readFileSync(join(root, name), 'utf8').trim();
  const leadsTo = (name) => realpathSync(join(root, name));
  return { home, source, root, read, leadsTo, environmentOf: (program) => place.environmentOf(given, program, root) };
}

const venvAt = (
  folder,
) => `S="${folder}/lib/python3.12/site-packages"; mkdir -p "${folder}/bin" "$S/six"; touch "${folder}/pyvenv.cfg" "$S/six/__init__.py"
echo "$PWD/src" > "$S/shop.pth"; echo "MAPPING = {'shop': '$PWD/src/shop', 'far': '$PWD-2/far'}" > "$S/__editable___shop_finder.py"
echo "#!$(cd "${folder}"; pwd)/bin/python" > "${folder}/bin/pip"; chmod +x "${folder}/bin/pip"`;
const SITE = 'lib/python3.12/site-packages';

describe.each([
  ['a worktree', false],
  ['a temporary copy', true],
])('in %s', (_, isTemporary) => {
  test("the links of a workspace's packages lead into it, and a link that leaves the project leads where it did", async () => {
    const script = `mkdir -p node_modules/@a node_modules/dep node_modules/.bin ../sibling; cd node_modules; touch dep/cli.js
      ln -s ../packages/lib lib; ln -s "$(dirname "$PWD")/packages/lib" @a/lib; ln -s ../../sibling sibling; ln -s ../dep/cli.js .bin/dep
      echo "NODE_PATH=\\"$PWD/.pnpm:$PWD\\"" > .bin/shim`;
    const { root, home, read, leadsTo } = await placeAfter(script, { untracked: ['node_modules'], isTemporary });
    expect(['lib', '@a/lib', 'sibling'].map((name) => leadsTo(`node_modules/${name}`))).toEqual([
      `${root}/packages/lib`,
      `${root}/packages/lib`,
      `${home}/sibling`,
    ]);
    expect(existsSync(`${root}/node_modules/.bin/dep`)).toBe(true);
    expect(read('node_modules/.bin/shim')).toBe(`NODE_PATH="${root}/node_modules/.pnpm:${root}/node_modules"`);
    expect(lstatSync(`${root}/node_modules/dep`).isSymbolicLink()).toBe(isTemporary);
  });

  test("a virtual environment's editable install and its programs lead into it", async () => {
    const { root, source, read } = await placeAfter(venvAt('env'), { untracked: ['env'], isTemporary });
    expect(read(`env/${SITE}/shop.pth`)).toBe(`${root}/src`);
    expect(read(`env/${SITE}/__editable___shop_finder.py`)).toBe(
      `MAPPING = {'shop': '${root}/src/shop', 'far': '${source}-2/far'}`,
    );
    expect(read('env/bin/pip')).toBe(`#!${root}/env/bin/python`);
    expect(lstatSync(`${root}/env/bin/pip`).mode & 0o100).toBeTruthy();
  });

  test('an active environment from outside the project is copied, and is the active one', async () => {
    const environment = (_source, home) => ({
      VIRTUAL_ENV: `${home}/env`,
      PATH: `${home}/env/bin${delimiter}/usr/bin`,
    });
    const { root, environmentOf } = await placeAfter(venvAt('../env'), { environment, isTemporary });
    const own = `${root}.cache/python`;
    expect(environmentOf('check')).toEqual({ VIRTUAL_ENV: own, PATH: `${own}/bin${delimiter}/usr/bin` });
    expect(readFileSync(`${own}/${SITE}/shop.pth`, 'utf8')).toBe(`${root}/src\n`);
  });
});

test("a worktree's packages are its own, even if the user's are behind a link", async () => {
  const { root, home } = await placeAfter(
    'mkdir -p ../store/dep; echo old > ../store/dep/a.js; ln -s ../store node_modules',
    { untracked: ['node_modules'] },
  );
  writeFileSync(`${root}/node_modules/dep/a.js`, 'new');
  expect(readFileSync(`${home}/store/dep/a.js`, 'utf8')).toBe('old\n');
});

test('an environment that is not active is activated for sessions alone', async () => {
  const { root, environmentOf } = await placeAfter(venvAt('.venv'), { untracked: ['.venv'] });
  expect(environmentOf('check')).toEqual({ PATH: '/nowhere' });
  expect(environmentOf('session')).toEqual({
    VIRTUAL_ENV: `${root}/.venv`,
    PATH: `${root}/.venv/bin${delimiter}/nowhere`,
  });
});

test('variables name the files of the place where it has them, and a build folder of its own', async () => {
  const environment = (source) => ({
    HOME: source,
    PYTHONPATH: `${source}/src:${source}/generated`,
    KEY_FILE: `${source}/src/key`,
    CARGO_TARGET_DIR: '/shared',
  });
  const { root, source, environmentOf } = await placeAfter('mkdir generated; touch src/key', { environment });
  expect(environmentOf('check')).toEqual({
    ...environment(source),
    PATH: '/nowhere',
    PYTHONPATH: `${root}/src:${source}/generated`,
    CARGO_TARGET_DIR: `${root}.cache/cargo_target_dir`,
  });
});

test('a named link to a file that does not come is copied as that file', async () => {
  const { read } = await placeAfter('echo A=1 > src/.env.dev; ln -s src/.env.dev .env', { carried: ['.env'] });
  expect(read('.env')).toBe('A=1');
});
