import { expect, test } from 'vitest';
import { WorktreeProject } from '../../rig/worktree-project.ts';

const ONE = 'echo "one = 1" > one.lua';
const FAST = '--no-build-validation';
const REMOVED = [expect.objectContaining({ kind: 'removed' })];

async function mergedProject(contents) {
  const project = await WorktreeProject.afterRun([ONE], contents);
  await project.merge();
  return project;
}

const HOLDS_THE_ONLY_COPY = [
  ['echo x > notes.lua', 'notes.lua', 'rm notes.lua'],
  ['mkdir lib; echo x > lib/ignored.lua', 'lib/ignored.lua', 'rm -r lib'],
  [`printf '\\376' > copied.bin`, 'copied.bin', 'rm copied.bin'],
  [`echo x > "$(printf 'caf\\351')"`, 'caf', 'rm caf*'],
  ['echo "A note." >> tasks.md', 'tasks.md', 'git checkout tasks.md'],
  ['echo x > one.lua; git add one.lua; git show HEAD:one.lua > one.lua', 'one.lua', 'git reset -q'],
  ['git update-index --skip-worktree one.lua; echo x > one.lua', 'one.lua', 'git show HEAD:one.lua > one.lua'],
  ['git switch -q --detach; git commit -qm Mine --allow-empty', 'commits in', 'git branch mine'],
  ['git init -q inner; git -C inner commit -qm Mine --allow-empty', 'commits in', 'rm -rf inner'],
  ['git worktree lock .', 'is locked', 'git worktree unlock .'],
  ['mv .git ../link', 'lost its .git file', 'mv ../link .git'],
];

test('a worktree is kept for as long as it holds the only copy of anything', async () => {
  const project = await mergedProject({ files: { '.gitignore': 'lib/\n' } });
  project.shell(`printf '\\377' > copied.bin`);
  for (const [make, named, unmake] of HOLDS_THE_ONLY_COPY) {
    project.inWorktree(make);
    expect(await project.clean(), make).toMatchObject([{ kind: 'kept', reason: expect.stringContaining(named) }]);
    project.inWorktree(unmake);
  }
  project.inWorktree(`printf '\\377' > copied.bin; mkdir node_modules; echo x > node_modules/a.js`);
  expect(await project.clean()).toEqual(REMOVED);
  expect(project.git('branch', '--format=%(refname:short)')).toBe('main\nmine');
  expect(project.exists('.antigravity/snapshots')).toBe(false);
});

test('snapshots that only a removed run needed are pruned, loose or packed, and a kept run still rolls back', async () => {
  const project = new WorktreeProject({
    rules: [{ steps: [{ run: `${ONE}; printf loose > loose.lua; printf packed > packed.lua` }] }],
  });
  const store = 'git --git-dir=.antigravity/snapshots';
  const has = (id) => !project.shell(`echo ${id} | ${store} cat-file --batch-check`).endsWith('missing');
  project.write({ 'draft.lua': 'draft' });
  await project.exits(0, FAST);
  const [loose, packed, draft] = project.shell(`${store} hash-object loose.lua packed.lua draft.lua`).split('\n');
  project.shell(`printf '${packed}\\n${draft}\\n' | ${store} pack-objects -q .antigravity/snapshots/objects/pack/pack`);
  project.shell(`${store} prune-packed; rm loose.lua packed.lua; echo '- [ ] Add two' >> tasks.md`);
  project.script([{ steps: [{ remove: 'draft.lua' }], reply: 'TASK_FAILED: no' }]);
  await project.exits(2, FAST);

  expect(await project.clean()).toMatchObject([{ kind: 'removed' }, { kind: 'kept' }]);
  expect({ loose: has(loose), packed: has(packed) }).toEqual({ loose: false, packed: false });
  await project.rollback();
  expect(project.read('draft.lua')).toBe('draft');
});

test("what a run in place replaced of the user's uncommitted files is saved before its snapshots go", async () => {
  const files = { 'committed.lua': 'a = 1\n' };
  const steps = [{ run: 'rm mine.lua; echo "a = 2" > committed.lua; echo "b = 2" >> kept.lua' }];
  const project = new WorktreeProject({ files, rules: [{ steps }] });
  project.write({ 'mine.lua': 'mine = 1\n', 'kept.lua': 'b = 1\n' });
  await project.exits(0);
  expect(await project.clean()).toMatchObject([{ kind: 'removed', savedAt: expect.any(String) }]);
  expect(project.shell('cd .antigravity/saved/*-clean-*; echo *')).toBe('mine.lua');
  expect(new Set(project.savedCopies('mine.lua'))).toEqual(new Set(['mine = 1\n']));
});
