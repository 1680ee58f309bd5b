import { expect, test } from 'vitest';
import { builds, planIn, withPlan } from '../rig/plans.ts';
import { Project } from '../rig/project.ts';
import { Terminal } from '../rig/terminal.ts';

const KIRO = planIn('Kiro');
const RALPH = planIn('Ralph');
const rules = [builds('cart'), builds('receipt')];
const withBoth = (files = {}) => new Project(withPlan(KIRO, { rules, files: { [RALPH.path]: RALPH.text, ...files } }));

test.concurrent('without a terminal, the plans with open tasks are listed as commands, and nothing is written', async () => {
  const project = withBoth({ 'TODO.md': '- [x] Done\n', 'docs/plans/idea.md': '# Only prose\n' });
  const { stderr } = await project.exits(1, '--commit');
  expect(stderr.trimEnd().split('\n').slice(1).sort()).toEqual([
    '  agy-runner --commit -t .kiro/specs/shop/tasks.md  # Kiro, 0 of 2 done',
    '  agy-runner --commit -t scripts/ralph/prd.json  # Ralph prd.json, 0 of 2 done',
  ]);
  expect(project.exists('.antigravity')).toBe(false);
});

test.concurrent('--dry-run previews the only plan, and names settings that Notepad has renamed', async () => {
  const project = new Project(withPlan(KIRO, { files: { 'agy-runner.yaml.txt': '' } }));
  const { stdout } = await project.exits(0, '--dry-run');
  expect(stdout).toMatch(
    /Preview of .*\.kiro[\s\S]*Kiro: one session for each box[\s\S]*yaml\.txt is not read[\s\S]*Use Lua/,
  );
});

test.concurrent('in a terminal a plan is picked, previewed and run, and the bare command goes on with it', async () => {
  const project = withBoth();
  const terminal = new Terminal(project, ['--one-shot', '--max-tasks', '1']);
  await terminal.shows(/Kiro, 0 of 2 done/);
  const isRalphFirst = /› scripts/.test(terminal.text());
  terminal.type(isRalphFirst ? '\r' : 'j\r');
  await terminal.shows('Ralph prd.json: one session for each story.');
  expect(project.exists('.antigravity')).toBe(false);
  terminal.type('\r');
  await terminal.shows(/Completed/);
  terminal.type('q');
  expect(await terminal.exit).toBe(0);

  await project.exits(0, '--one-shot');
  expect([project.read(RALPH.path), project.read(KIRO.path)]).toEqual([RALPH.ticked(RALPH.text), KIRO.text]);
});

test.concurrent('leaving the picker gives the screen back', async () => {
  const terminal = new Terminal(withBoth());
  await terminal.shows('Which plan');
  terminal.type('q');
  expect([await terminal.exit, terminal.isAlternate]).toEqual([0, false]);
});

test.concurrent.each([
  ['a list with no boxes', { 'TODO.md': '- Mend the stripes\n' }, /TODO\.md has no task.*plan --from TODO\.md/],
  [
    "another tag's open tasks",
    {
      '.taskmaster/tasks/tasks.json': JSON.stringify({
        master: { tasks: [{ title: 'A', status: 'done' }] },
        shop: { tasks: [{ title: 'B', status: 'pending' }] },
      }),
    },
    /shop \(1 open task\)/,
  ],
  ['a plan under tasks/', { 'tasks/prd.json': RALPH.text }, /-t tasks\/prd\.json/],
])('with nothing to run, the message names %s', async (_, files, message) => {
  expect((await new Project({ tasks: null, files }).exits(1)).stderr).toMatch(message);
});
