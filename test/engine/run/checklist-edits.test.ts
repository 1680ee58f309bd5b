import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { builds, planIn, withPlan } from '../../rig/plans.ts';
import { adds } from '../../rig/project.ts';
import { WorktreeProject } from '../../rig/worktree-project.ts';

const tasks = '- [ ] Add one\n\n- [ ] Add two\n';

/** A worktree run of `tasks`, in whose first session `steps` happen too. */
async function runWith(...steps) {
  const first = {
    ...adds('one'),
    steps: [...adds('one').steps, ...steps.map((step) => (request) => step(project, request))],
  };
  const project = new WorktreeProject({ tasks, rules: [first, ...['two', 'three', 'zero'].map((name) => adds(name))] });
  await project.exits(0, '--worktree');
  return project;
}
const done = (project) => project.sessions().map(({ prompt }) => /## Task\n\nAdd (\w+)/.exec(prompt)[1]);

test("an edit to the user's checklist reaches a live worktree run at the next task, and the merge keeps it", async () => {
  const project = await runWith((project) => project.write({ 'tasks.md': tasks.replace('two', 'three') }));
  expect(done(project)).toEqual(['one', 'three']);
  await project.merge();
  expect(project.read('tasks.md')).toBe('- [x] Add one\n\n- [x] Add three\n');
});

test("a task that the agent has added to the run's copy stays beside it", async () => {
  const project = await runWith(
    (project) => project.write({ 'tasks.md': `${tasks}- [ ] Add three\n` }),
    (project) => project.inWorktree(`sed -i '1i - [ ] Add zero' tasks.md`),
  );
  expect(done(project)).toEqual(['one', 'zero', 'two', 'three']);
});

test.each([
  ['is half written', (project) => project.write({ 'tasks.md': '' })],
  ['is gone', (project) => project.shell('rm tasks.md')],
  [
    "is another branch's",
    (project) => project.shell(`git switch -qc other; echo '- [ ] Add three' > tasks.md; git commit -qam Other`),
  ],
])("the run goes on with its copy while the user's checklist %s", async (_, change) => {
  expect(done(await runWith(change))).toEqual(['one', 'two']);
});

test('a UTF-16 plan with steps comes back from a worktree with its ticks, as UTF-16', async () => {
  const plan = planIn('superpowers');
  const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');
  const project = new WorktreeProject(
    withPlan({ ...plan, text: utf16(plan.text) }, { rules: [builds('cart'), builds('receipt')] }),
  );
  await project.exits(0, '--worktree', '-t', plan.path);
  await project.merge();
  expect(readFileSync(project.path(plan.path))).toEqual(utf16(plan.ticked(plan.text)));
  expect(project.git('status', '--porcelain')).toBe('');
  expect(await project.clean()).toMatchObject([{ kind: 'removed' }]);
});

test("one checklist's marks do not make the tree dirty for another", async () => {
  const project = new WorktreeProject({
    files: { 'other.md': '- [ ] Add two\n' },
    rules: [{ when: 'Add one', reply: 'Hm.' }, adds('two')],
  });
  await project.exits(2, '--commit');
  await project.exits(0, '--commit', '-t', 'other.md');
  expect(project.git('show', '--name-only', '--format=')).toBe('other.md\ntwo.lua');
});
