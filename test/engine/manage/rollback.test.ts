import { lstatSync, readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { InProcessProject } from '../../rig/in-process.ts';
import { adds } from '../../rig/project.ts';
import { GIVES_UP, LINES, shellProject } from '../../rig/shell-project.ts';

test('a task that was rolled back starts afresh, and the finished task before it is kept', async () => {
  const project = new InProcessProject({
    git: true,
    tasks: '- [ ] Add one\n- [ ] Add two\n',
    rules: [adds('one'), adds('two', { times: 1, reply: 'TASK_FAILED: no' }), adds('two')],
  });
  await project.exits(2, '--commit');

  expect(await project.rollback()).toMatchObject({ paths: ['two.lua'], conflicts: [] });
  expect(project.exists('two.lua')).toBe(false);
  expect(project.marks()).toBe('x ');

  await project.exits(0, '--commit');
  expect(project.git('log', '--format=%s')).toBe('Add two\nAdd one\nStart');
});

/** Every file with its permissions, and every link with its target. */
function listing(project) {
  const names = readdirSync(project.root, { recursive: true, encoding: 'latin1' });
  const isOurs = (name) => /^(\.git|\.antigravity)(\/|$)/.test(name);
  return names
    .filter((name) => !isOurs(name))
    .sort()
    .map((name) => {
      const path = Buffer.from(project.path(name), 'latin1');
      const stats = lstatSync(path);
      const content = stats.isFile() ? readFileSync(path, 'utf8') : '';
      return `${name} ${stats.mode.toString(8)} ${content}`;
    });
}

test.each([
  ['a private file and folder', 'mkdir -m 700 keys; echo k > keys/a.pem; chmod 600 keys/a.pem', 'rm -r keys'],
  ['a file that was written anew', 'chmod 600 big.lua', 'rm big.lua; echo "x = 1" > big.lua'],
  ['a name that is not UTF-8', `echo x > "$(printf 'caf\\351.txt')"`, `rm caf*; echo y > "$(printf 'n\\351w.lua')"`],
  ['a folder that became a link', 'mkdir public; cp big.lua public', 'mv public assets; ln -s assets public'],
  ['a file that became a folder with an ignored file', 'echo x > tool', 'rm tool; mkdir tool; touch tool/a tool/b.tmp'],
  [
    'ignored files in a folder that was renamed',
    'mkdir -p app/data; echo x > app/data/db; cp big.lua app',
    'mv app web',
  ],
])('%s is as it was after a rollback', async (_, prepare, command) => {
  const files = { '.gitignore': '*.tmp\n/app/data/\n', 'big.lua': LINES };
  const project = shellProject(command, { ...GIVES_UP, files });
  project.shell(prepare);
  const before = listing(project);
  await project.exits(2);
  expect((await project.rollback()).conflicts).toEqual([]);
  expect(listing(project)).toEqual(before);
});

test('an ignored file that the agent un-ignored and wrote to is left, and named', async () => {
  const files = { '.gitignore': 'dev.db\n', 'dev.db': 'row 1\n' };
  const project = shellProject('echo dist > .gitignore; echo "row 2" >> dev.db', { ...GIVES_UP, files });
  await project.exits(2);
  expect((await project.rollback()).unrestorable).toEqual(['dev.db']);
  expect(project.read('dev.db')).toBe('row 1\nrow 2\n');
});

test("rollback takes back what a formatter made of the agent's work, and saves what it replaces", async () => {
  const check = 'sed -i "s/wrong/WRONG/" big.lua; ! grep -q WRONG big.lua';
  const project = shellProject('echo wrong >> big.lua', { check, files: { 'big.lua': LINES } });
  await project.exits(2);
  await project.rollback();
  expect(project.read('big.lua')).toBe(LINES);
  expect(project.savedCopies('big.lua')).toEqual([`${LINES}WRONG\n`]);
});

test('rollback works after git has pruned all that the snapshots share with it', async () => {
  const project = shellProject('echo "x = 1" > staged.lua; echo "x = 1" > packed.lua', GIVES_UP);
  project.shell(
    'echo packed > packed.lua; git add -A; git commit -qm Packed; git gc -q; echo staged > staged.lua; git add -A',
  );
  await project.exits(2);
  project.shell(
    'git reset -q HEAD~; git reflog expire --expire=now --all; git update-ref -d ORIG_HEAD; git gc -q --prune=now',
  );
  await project.rollback();
  expect(project.read('staged.lua')).toBe('staged\n');
  expect(project.read('packed.lua')).toBe('packed\n');
});

test("a file of the user's in a folder that took a file's place is left alone", async () => {
  const project = shellProject('rm tool; mkdir tool; echo "x = 1" > tool/a.lua', { ...GIVES_UP, files: { tool: 'x' } });
  await project.exits(2);
  project.write({ 'tool/mine.lua': 'mine' });
  expect((await project.rollback()).conflicts).toEqual(['tool']);
  expect(project.read('tool/mine.lua')).toBe('mine');
});
