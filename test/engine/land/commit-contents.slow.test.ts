import { describe, expect, test } from 'vitest';
import { committed, GIVES_UP, LINES, shellProject, WORK } from '../../rig/shell-project.ts';

const BIG = { files: { 'big.lua': LINES } };
const APPEND = 'echo "task = 1" >> big.lua';
const DRAFT = "sed -i '1s/.*/draft()/' big.lua";
const DIRTY = ['--commit', '--allow-dirty'];

describe("the user's edits stay out", () => {
  test.each(['--skip-worktree', '--assume-unchanged'])(
    'when they are hidden with %s, and stay hidden',
    async (mark) => {
      const project = shellProject(APPEND, BIG);
      project.shell(`git update-index ${mark} big.lua; ${DRAFT}`);
      await project.exits(0, '--commit');
      expect(project.git('show', 'HEAD:big.lua')).toBe(`${LINES}task = 1`);
      expect(project.git('status', '--porcelain')).toBe('');
    },
  );

  test('when they are made between two attempts', async () => {
    const project = shellProject(APPEND, { ...BIG, ...GIVES_UP });
    await project.exits(2, ...DIRTY);
    project.shell(DRAFT);
    project.script([{ steps: [{ run: 'echo "more = 2" >> big.lua' }] }]);
    await project.exits(0, ...DIRTY, '--retry-failed');
    expect(project.git('show', 'HEAD:big.lua')).toBe(`${LINES}task = 1\nmore = 2`);
  });

  test('and a staged version that overlaps the commit is saved', async () => {
    const project = shellProject("sed -i '1s/.*/task = 1/' big.lua", BIG);
    project.shell(`${DRAFT}; git add big.lua; git show HEAD:big.lua > big.lua`);
    await project.exits(0, ...DIRTY);
    expect(project.savedCopies('big.lua')).toEqual([LINES.replace('a = 1', 'draft()')]);
    expect(project.git('status', '--porcelain')).toBe('');
  });
});

test("a new file is the task's although an ignored file that it replaced had the same inode", async () => {
  const project = shellProject(`rm old.tmp; ${WORK}`, { files: { '.gitignore': '*.tmp\n', 'old.tmp': 'x' } });
  await project.exits(0, '--commit');
  expect(committed(project)).toEqual(['A\tone.lua', 'M\ttasks.md']);
});

test("a failed attempt that the user has committed leaves nothing in the task's commit that was not verified", async () => {
  const project = shellProject("sed -i '1s/.*/wrong()/' big.lua", { ...BIG, ...GIVES_UP });
  await project.exits(2, '--commit');
  project.commitAll('Unfinished');
  project.script([{ steps: [{ run: `git show HEAD~:big.lua > big.lua; ${APPEND}` }] }]);
  await project.exits(0, '--commit', '--retry-failed');
  expect(project.git('show', 'HEAD:big.lua')).toBe(`${LINES}task = 1`);
});

test("git's line ends and filters apply, and are not taken for edits of the user's", async () => {
  const files = { '.gitattributes': '*.lua text eol=crlf\n', 'big.lua': LINES.replaceAll('\n', '\r\n') };
  const project = shellProject("printf 'task = 1\\r\\n' >> big.lua", { files });
  await project.exits(0, ...DIRTY);
  expect(project.git('show', 'HEAD:big.lua')).toBe(`${LINES}task = 1`);
  expect(project.git('status', '--porcelain')).toBe('');
});

test('a repository with SHA-256 ids is committed to', async () => {
  const project = shellProject(`${APPEND}; rm old.lua`, {
    git: false,
    files: { 'big.lua': LINES, 'old.lua': 'x = 1' },
  });
  project.git('init', '-q', '--object-format=sha256');
  project.commitAll();
  await project.exits(0, '--commit');
  expect(committed(project)).toEqual(['M\tbig.lua', 'D\told.lua', 'M\ttasks.md']);
});

describe('when the user uses git meanwhile', () => {
  test('a task with the git permission may switch', async () => {
    const project = shellProject(`${WORK}; git switch -qc other`);
    await project.exits(0, '--commit', '--allow', 'git');
    expect(project.git('log', '--format=%s', 'other')).toBe('Add one\nStart');
  });

  test.each([
    ['merge', 'git merge other'],
    ['rebase', 'git rebase other'],
    ['squash', 'git merge --squash other'],
  ])('the conflict markers of a %s are not committed', async (_, command) => {
    const project = shellProject(`git stash -q; ${command}; git checkout stash -- tasks.md; ${WORK}`, BIG);
    project.shell('git switch -qc other; echo "x = 1" > big.lua; git commit -qam Theirs');
    project.shell('git switch -q main; echo "x = 2" > big.lua; git commit -qam Ours');
    await project.exits(2, '--commit');
    expect(project.halt().kind).toBe('CommitFailed');
    expect(project.git('log', '--branches', '--grep=Add one')).toBe('');
  });
});

describe('hooks', () => {
  test("cannot bring the user's edits in with git add, but can change the message", async () => {
    const project = shellProject(WORK, BIG);
    project.shell(DRAFT);
    project.write({
      '.git/hooks/pre-commit': '#!/bin/sh\ngit add -A\n',
      '.git/hooks/commit-msg': '#!/bin/sh\necho "Reviewed-by: Hook" >> "$1"\n',
      '.git/hooks/post-commit': '#!/bin/sh\ngit log -1 --format=%s > ../seen\n',
    });
    await project.exits(0, ...DIRTY);
    expect(committed(project)).toEqual(['A\tone.lua', 'M\ttasks.md']);
    expect(project.git('log', '-1', '--format=%(trailers:key=Reviewed-by)')).toBe('Reviewed-by: Hook');
    expect(project.read('../seen')).toBe('Add one\n');
  });

  test('and signing apply', async () => {
    const project = shellProject(WORK);
    project.write({ '../bin/signer': '#!/bin/sh\necho no key here >&2; exit 1\n' });
    project.shell('git config commit.gpgSign yes; git config gpg.program signer');
    expect((await project.exits(1, '--commit')).all).toContain('cannot sign');
    expect(project.sessions()).toEqual([]);
  });
});

test('a notice names what the checks ran with and the commit lacks', async () => {
  const files = { 'app/tasks.md': '- [ ] Add one\n', 'shared.lua': LINES };
  const project = shellProject(`${WORK}; mv mine.lua yours.lua; echo "x = 1" >> ../shared.lua`, { files, tasks: null });
  project.shell('echo "mine = 1" > app/mine.lua; git config core.hooksPath .husky/_');
  project.root = project.path('app');
  await project.exits(0, ...DIRTY, '--no-review');
  expect(project.notices()).toContain('The commit lacks app/yours.lua');
  expect(project.git('show', 'HEAD:shared.lua')).toContain('x = 1');
  expect(project.notices()).toContain('No git hook runs');
});

test('a file that was committed with CRLF keeps it, as under git add', async () => {
  const project = shellProject("printf 'task = 1\\r\\n' >> big.lua", { files: { 'big.lua': 'a = 1\r\n' } });
  project.git('config', 'core.autocrlf', 'true');
  await project.exits(0, '--commit');
  expect(project.git('show', '--format=', '--numstat', 'HEAD', '--', 'big.lua')).toBe('1\t0\tbig.lua');
});

test('the tree of a commit is the one that git would make, whatever becomes of its folders', async () => {
  const names = ['a/b/c.lua', 'a/b.lua', 'a.b/x.lua', 'a-b', 'gone/deep/x.lua', 'file', 'folder/x.lua', 'é/y/z.lua'];
  const files = Object.fromEntries(names.map((name) => [name, `name = "${name}"\n`]));
  const project = shellProject(
    [
      'rm -r gone file folder; mkdir file a/0; echo "p = 1" > file/p.lua; echo "q = 1" > folder; mv a/b/c.lua a/0; chmod +x a-b',
      'echo "r = 1" >> é/y/z.lua; echo "s = 1" > a/0.lua',
    ],
    { files, tasks: '- [ ] Add one\n- [ ] Add two\n' },
  );
  await project.exits(0, '--commit');
  project.git('fsck', '--strict');
  expect(project.git('status', '--porcelain')).toBe('');
  expect(project.shell('rm .git/index; git add -A; git write-tree')).toBe(project.git('rev-parse', 'HEAD^{tree}'));
});
