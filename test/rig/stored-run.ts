import { isUtf8 } from 'node:buffer';
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { REPOSITORY } from './files.ts';

/** Stands for the project's home folder, since logs and git's own files hold absolute paths. */
const HOME = '{{HOME}}';
/** What a project's home holds besides the test rig: the project, and any worktree. */
const STORED_FOLDERS = ['project', '.local'];
/** Git's sample hooks, and logs that are only for diagnosis. */
const LEFT_OUT = /\.sample$|\/(run|task)\.log$|\/guard(\/|$)/;

const fixturePath = (format, name) => join(REPOSITORY, `test/fixtures/format-${format}/${name}.json`);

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
  writeFileSync(fixturePath(format, name), `${JSON.stringify(Object.fromEntries(entries), null, 1)}\n`);
}

export function unpackProject(project, format, name) {
  rmSync(project.root, { recursive: true });
  for (const [path, content] of Object.entries(JSON.parse(readFileSync(fixturePath(format, name), 'utf8')))) {
    const target = join(project.home, path);
    mkdirSync(content === null ? target : dirname(target), { recursive: true });
    if (typeof content === 'string') writeFileSync(target, content.replaceAll(HOME, project.home));
    else if (content !== null) writeFileSync(target, Buffer.from(content.base64, 'base64'));
  }
  return project;
}
