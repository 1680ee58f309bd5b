import { isUtf8 } from 'node:buffer';
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { REPOSITORY, writeFiles } from './files.ts';

/** Stands for the project's home folder, since logs and git's own files hold absolute paths. */
const HOME = '{{HOME}}';
/** What a project's home holds besides the test rig: the project, and any worktree. */
const STORED_FOLDERS = ['project', '.local'];
/** Git's sample hooks, and logs that are only for diagnosis. */
const LEFT_OUT = /\.sample$|\/(run|task)\.log$|\/guard(\/|$)/;

const fixtureName = (format, name) => `test/fixtures/format-${format}/${name}.json`;

export const readFixture = (format, name) =>
  JSON.parse(readFileSync(join(REPOSITORY, fixtureName(format, name)), 'utf8'));

export const storeFixture = (format, name, value) =>
  writeFiles(REPOSITORY, { [fixtureName(format, name)]: `${JSON.stringify(value, null, 1)}\n` });

/** Saves a project with its repository and its runs as one file, which git can hold and any machine can unpack. */
export function storeProject(project, format, name) {
  const paths = readdirSync(project.home, { recursive: true })
    .filter((path) => STORED_FOLDERS.includes(path.split('/')[0]) && !LEFT_OUT.test(path))
    .sort();
  const entries = paths.map((path) => {
    if (statSync(join(project.home, path)).isDirectory()) return [path, null];
    const bytes = readFileSync(join(project.home, path));
    const isText = isUtf8(bytes) && !bytes.includes(0);
    return [path, isText ? bytes.toString().replaceAll(project.home, HOME) : { base64: bytes.toString('base64') }];
  });
  const isImplied = ([path, content]) => content === null && paths.some((other) => other.startsWith(`${path}/`));
  storeFixture(format, name, Object.fromEntries(entries.filter((entry) => !isImplied(entry))));
}

export function unpackProject(project, format, name) {
  rmSync(project.root, { recursive: true });
  for (const [path, content] of Object.entries(readFixture(format, name))) {
    if (content === null) mkdirSync(join(project.home, path), { recursive: true });
    else if (typeof content === 'string') writeFiles(project.home, { [path]: content.replaceAll(HOME, project.home) });
    else writeFiles(project.home, { [path]: Buffer.from(content.base64, 'base64') });
  }
  return project;
}
