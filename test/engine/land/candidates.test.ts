import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { SecretKeeper } from '../../../src/adapters/secrets/keeper.ts';
import { syntax } from '../../../src/adapters/syntax/syntax.ts';
import { loadProject } from '../../../src/cli/project.ts';
import { withStoppedRun } from '../../../src/cli/stopped-run.ts';
import { permissionsFor } from '../../../src/engine/checklist/permissions.ts';
import { land } from '../../../src/engine/land/land.ts';
import { Slots } from '../../../src/engine/land/slots.ts';
import { tryCandidate } from '../../../src/engine/land/try-candidate.ts';
import { NO_EVIDENCE } from '../../../src/engine/log/evidence.ts';
import { digestOfPolicy } from '../../../src/engine/task/assignment.ts';
import { linesOf } from '../../rig/files.ts';
import { branchOf, independent, testCommand } from '../../rig/lanes.ts';
import { hold } from '../../rig/scripted-agents.ts';
import { WorktreeProject } from '../../rig/worktree-project.ts';

const LINES = 'a\nb\nc\nd\ne\nf\ng\nh\n';

/** Task 1 has changed the first line and landed. Task 2 began before that, and its session has written nothing. */
async function stoppedAfterFirstTask() {
  const second = hold();
  const project = new WorktreeProject({
    tasks: independent('one', 'two'),
    files: { 'shared.lua': LINES },
    settings: testCommand('echo $(cat shared.lua) >> "$HOME/checked"'),
    rules: [
      { when: '1. Add one', steps: [() => second.reached, { replace: ['shared.lua', 'a\n', 'one\n'] }] },
      { when: '2. Add two', steps: [second.step] },
    ],
  });
  const { done, send } = project.start(['--jobs', '2']);
  await project.logged('task.completed');
  send({ type: 'stop' });
  await done;
  return project;
}

test('a tree that no folder has held is merged with the head, tried and landed', async () => {
  const project = await stoppedAfterFirstTask();
  const { signal } = new AbortController();

  const { candidate, outcomes } = await project.inEnvironment(() =>
    withStoppedRun(
      loadProject({ workspace: project.root }),
      project.runs()[0],
      { isInCheckout: false, commits: true },
      async (run) => {
        const ports = {
          ...run,
          syntax,
          slots: new Slots(() => 1),
          secrets: new SecretKeeper(project.root, run.settings),
        };
        const item = run.checklist.read().tasks[1];
        const { lane, baseline } = run.log.state.tasks.get(item.key);
        const workspace = run.lanes[lane];
        const policy = { task: item, permissions: permissionsFor(item, [], null), settings: run.settings };
        const assignment = { item, policy, workspace };

        const edits = { 'shared.lua': { content: LINES.replace('h', 'two') }, 'two.lua': { content: 'x = 2\n' } };
        const tree = await workspace.snapshots.editTree(baseline.tree, edits);
        expect(existsSync(`${workspace.path}/two.lua`)).toBe(false);
        const candidate = { task: item.key, base: baseline.tree, tree };
        const submission = { candidate, policy: digestOfPolicy(policy), evidence: NO_EVIDENCE, reviews: [] };

        const outcomes = [
          await land(ports, assignment, submission, signal),
          await tryCandidate(ports, assignment, submission, null, signal),
          await land(ports, assignment, submission, signal),
        ];
        return { candidate, outcomes };
      },
    ),
  );

  expect(outcomes).toEqual(['needsTrial', 'passed', 'judged']);
  const branch = branchOf(project);
  expect([branch.marks(), branch.commits().length, branch.read('two.lua')]).toEqual(['xx', 2, 'x = 2']);
  expect(branch.read('shared.lua')).toBe('one\nb\nc\nd\ne\nf\ng\ntwo');
  expect(linesOf(project.path('../checked'))).toEqual(['a b c d e f g h', 'one b c d e f g h', 'one b c d e f g two']);

  const [first, second] = project.events('attempt.checked');
  expect(second).toMatchObject({ candidate, onto: first.tree });
  // Even now, only the merged tree has been on disk.
  const seenOnDisk = project.events().flatMap(({ tree }) => tree ?? []);
  expect([seenOnDisk.includes(second.tree), seenOnDisk.includes(candidate.tree)]).toEqual([true, false]);
});
