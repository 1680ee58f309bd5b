import { readdirSync, readlinkSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { GIVES_UP, onceAfterWork, shellProject, WORK } from '../../rig/shell-project.ts';

const IGNORED = { 'uploads/a b.jpg': 'the only photo', 'dev.sqlite': 'the only rows' };
const RULES = 'uploads/\n*.sqlite\n*.log\ndist/\nnode_modules/\n';

const flagsOf = (project) => project.flags().filter((kind) => kind === 'userFiles');

function withData(command, { files = {}, ...contents } = {}) {
  return shellProject(command, { files: { '.gitignore': RULES, ...IGNORED, ...files }, ...contents });
}

test.each([
  ['deletes their folder', 'rm -rf uploads', 'uploads/a b.jpg'],
  ['empties one', ': > dev.sqlite', 'dev.sqlite'],
  ['rewrites one at the same size', 'printf "the last rows" > dev.sqlite', 'dev.sqlite'],
  ['renames another over one', 'echo new > new.sqlite; mv new.sqlite dev.sqlite', 'dev.sqlite'],
  ['puts a file where their folder was', 'rm -rf uploads; echo x > uploads', 'uploads/a b.jpg'],
  ['stops ignoring one, and deletes it', 'echo > .gitignore; rm dev.sqlite', 'dev.sqlite'],
])("a session that %s: the user's ignored file is saved, and the tick is flagged", async (_, command, path) => {
  const project = withData(`${command}; ${WORK}`);
  const { summary } = await project.exits(0);
  expect([project.savedCopies(path), flagsOf(project)]).toEqual([[IGNORED[path]], ['userFiles']]);
  expect(summary).toMatch(/Needs you[\s\S]*saved in/);
});

test('a check that deletes an ignored file is held to the same', async () => {
  const project = withData(WORK, { check: onceAfterWork('rm -rf uploads') });
  await project.exits(0);
  expect([project.savedCopies('uploads/a b.jpg'), flagsOf(project)]).toEqual([['the only photo'], ['userFiles']]);
});

test('a database that the checks rewrite every time is saved and flagged once', async () => {
  const project = withData([WORK, 'echo "two = 2" > two.lua'], {
    tasks: '- [ ] Add one\n- [ ] Add two\n',
    check: 'echo $$ > dev.sqlite',
  });
  await project.exits(0);
  expect([project.savedCopies('dev.sqlite'), flagsOf(project)]).toEqual([['the only rows'], ['userFiles']]);
});

test('output, dependencies, logs and a file that only grows are no loss, and no copy outlives the run', async () => {
  const files = { 'dist/a.js': '1', 'node_modules/a/index.js': '1', 'debug.log': '1' };
  const project = withData(`rm -rf dist node_modules debug.log; echo more >> dev.sqlite; ${WORK}`, { files });
  await project.exits(0);
  expect([flagsOf(project), project.exists('.antigravity/saved')]).toEqual([[], false]);
  expect(readdirSync(project.runFolder())).not.toContain('ignored');
});

test('an unchanged file is copied once in a run, however many sessions it has', async () => {
  const copies = [];
  const noteCopy = () => {
    const folder = join(project.runFolder(), 'ignored');
    const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    copies.push(files.map(({ parentPath, name }) => statSync(join(parentPath, name), { bigint: true }).ctimeNs));
    project.write({ [`part${copies.length}.lua`]: 'return 1\n' });
  };
  const project = withData(noteCopy, { tasks: '- [ ] Add one\n- [ ] Add two\n' });
  await project.exits(0);
  expect([copies[0].length, copies[1]]).toEqual([2, copies[0]]);
});

test('a file beyond checkpoint.maxIgnoredMb is named once, and still saved from deletion', async () => {
  const video = 'v'.repeat(2 ** 21);
  const project = withData([WORK, 'rm -rf uploads; echo "two = 2" > two.lua'], {
    tasks: '- [ ] Add one\n- [ ] Add two\n',
    files: { 'uploads/video': video },
    settings: { checkpoint: { maxIgnoredMb: 1 } },
  });
  await project.exits(0);
  // Where the file system can share blocks, there is a whole copy at no cost, and nothing to name.
  expect(project.notices().split('no room to copy uploads/video').length).toBeLessThanOrEqual(2);
  expect(project.savedCopies('uploads/video').map(({ length }) => length)).toEqual([video.length]);
});

test("an untracked file of the user's that a session deletes is saved, and one that the run made is not", async () => {
  const project = shellProject(
    [`${WORK}; echo 'x = 1' > draft.lua`, 'rm notes.txt draft.lua; echo "b = 2" > two.lua'],
    {
      tasks: '- [ ] Add one\n- [ ] Add two\n',
    },
  );
  project.write({ 'notes.txt': 'my notes' });
  await project.exits(0);
  expect(['notes.txt', 'draft.lua'].map((name) => project.savedCopies(name))).toEqual([['my notes'], []]);
  expect(flagsOf(project)).toEqual(['userFiles']);
});

test('rollback puts ignored files back, and saves what it replaces', async () => {
  const project = withData(`rm -rf uploads; echo broken > dev.sqlite; ${WORK}`, GIVES_UP);
  await project.exits(2);
  expect(project.report()).toContain('dev.sqlite');
  await project.rollback();
  expect(Object.keys(IGNORED).map(project.read)).toEqual(Object.values(IGNORED));
  expect(project.savedCopies('dev.sqlite')).toContain('broken\n');
});

test('rollback leaves an ignored file that the user has written since', async () => {
  const project = withData(`rm dev.sqlite; ${WORK}`, GIVES_UP);
  await project.exits(2);
  project.write({ 'dev.sqlite': 'new rows' });
  await project.rollback();
  expect([project.read('dev.sqlite'), project.savedCopies('dev.sqlite')]).toEqual(['new rows', ['the only rows']]);
});

test('undoing a finished task puts them back too', async () => {
  const project = withData(`rm -rf uploads; ${WORK}`);
  await project.exits(0, '--commit');
  await project.undo(project.events('task.completed')[0].task);
  expect([project.read('uploads/a b.jpg'), project.marks()]).toEqual(['the only photo', ' ']);
});

test('a task that --keep-going sets aside leaves them as they were for the next', async () => {
  const project = withData(`rm -rf uploads; ${WORK}`, GIVES_UP);
  await project.run('--keep-going');
  expect(project.read('uploads/a b.jpg')).toBe('the only photo');
});

test("data in `out`, and a log among the user's own files, are kept", async () => {
  const files = {
    '.gitignore': `${RULES}out/\n`,
    'out/results.csv': '1,2',
    'out/main.js': '1',
    'uploads/run.log': 'x',
  };
  const project = withData(`rm -rf out uploads; ${WORK}`, { files });
  await project.exits(0);
  const names = ['out/results.csv', 'uploads/run.log', 'out/main.js'];
  expect(names.map(project.savedCopies, project)).toEqual([['1,2'], ['x'], []]);
});

test('emptying an untracked file counts as deleting it', async () => {
  const project = shellProject(`: > notes.txt; ${WORK}`);
  project.write({ 'notes.txt': 'my notes' });
  await project.exits(0);
  expect([project.savedCopies('notes.txt'), flagsOf(project)]).toEqual([['my notes'], ['userFiles']]);
});

test("links are saved and restored, and the runner's copies never upset `node --test`", async () => {
  const project = withData(`rm -r uploads; ln -s one.lua alias.lua; echo 'throw 1' > test/new.js; ${WORK}`, {
    ...GIVES_UP,
    files: { 'test/old.js': '' },
    check: 'node --test',
  });
  project.shell('ln -s "a b.jpg" uploads/latest');
  await project.exits(2);
  await project.rollback();
  expect(readlinkSync(project.path('uploads/latest'))).toBe('a b.jpg');
  expect(project.savedCopies('alias.lua.saved-link')).toEqual(['one.lua']);
  expect(project.shell('node --test')).toMatch(/pass 1\n. fail 0/);
});
