import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { adds, Project } from '../rig/project.ts';

const [major, minor] = execFileSync('git', ['--version'], { encoding: 'utf8' }).match(/\d+/g).map(Number);
const knowsReftable = major > 2 || minor >= 45;

test("a repository that git refuses as another user's is named as that, and a plain run goes on", async () => {
  const project = new Project({ git: true, rules: [adds('one')] });
  project.env.GIT_TEST_ASSUME_DIFFERENT_OWNER = '1';
  const remedy = /belongs to another user.*git config --global --add safe\.directory/;
  for (const flag of ['--commit', '--worktree']) expect((await project.exits(1, flag)).all).toMatch(remedy);
  expect((await project.exits(0, 'doctor')).stdout).toMatch(remedy);
  expect((await project.exits(0, '--one-shot')).all).toMatch(remedy);
});

test('a store of snapshots that an earlier release made with the formats of git 3 is made anew', async () => {
  const project = new Project({
    rules: [adds('one')],
    files: {
      '.antigravity/snapshots/config': '[extensions]\n\tobjectformat = sha256\n[core]\n  repositoryformatversion = 0\n',
      '.antigravity/snapshots/info/attributes': '* -text -filter -ident\n',
    },
  });
  await project.exits(0, '--one-shot');
  expect(project.read('.antigravity/snapshots/config')).not.toContain('sha256');
});

test("with SHA-256, a run's binary files apply as a patch, and review reads uncommitted changes", async () => {
  const rules = [
    { role: 'review', reply: 'REVIEW_APPROVED' },
    { steps: [...adds('one').steps, { run: "printf '\\000new' > logo.bin" }] },
  ];
  const project = new Project({ rules, files: { 'logo.bin': '\0old', 'old.lua': 'return 1\n' } });
  project.git('init', '--quiet', '--object-format=sha256');
  project.commitAll();
  await project.exits(0, '--one-shot');
  project.write({ '../run.patch': (await project.exits(0, 'diff')).stdout, 'old.lua': 'return 2\n' });
  project.git('apply', '--reverse', '../run.patch');
  expect(project.read('logo.bin')).toBe('\0old');
  await project.exits(0, 'review', '--one-shot');
  expect(project.sessions().at(-1).prompt).toContain('-return 1\n+return 2');
});

// `.ci/run` also runs these tests with a current git.
test.runIf(knowsReftable)('with a reftable, --commit does not start in the middle of a cherry-pick', async () => {
  const project = new Project({ rules: [adds('one')] });
  project.git('init', '--quiet', '--ref-format=reftable');
  project.commitAll();
  expect(() => project.git('cherry-pick', 'HEAD')).toThrow();
  expect((await project.exits(1, '--commit')).all).toContain('cherry-pick');
});
