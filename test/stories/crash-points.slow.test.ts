import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { crashAt, crashPointsOf, isWrite } from '../rig/crashing.ts';
import { Project } from '../rig/project.ts';
import { shareOf } from '../rig/share.ts';

// A shell agent starts faster than the simulator, and this test starts it hundreds of times. It gets its first attempt
// wrong, and meets a limit in its second until the runner has logged one.
const AGENT = `#!/bin/sh
if ! grep -q 'previous attempt failed' "$1"; then echo wrong > one.lua
elif ! grep -q '"limited"' "$HOME"/project/.antigravity/runs/*/events.jsonl; then echo 'error: rate limit exceeded' >&2; exit 1
else echo right > one.lua
fi
echo TASK_COMPLETED
`;

const CHECKLIST = '- [ ] 1. Group\n  - [ ] 1.1 Add one\n';
const END = {
  checklist: CHECKLIST.replaceAll('[ ]', '[x]'),
  work: 'right\n',
  failures: ['TestsFailed'],
  sessions: ['replied', 'limited', 'replied'],
  completed: 1,
};
const COMMITTED = { ...END, commits: '1.1 Add one\nStart', committedWork: 'right', uncommitted: '' };

const newNight = (git) =>
  new Project({
    git,
    tasks: CHECKLIST,
    files: { '../bin/shell-agent': AGENT },
    settings: {
      retry: { maxRetries: 1 },
      limits: { pauseSeconds: 0.02 },
      terminal: { agent: 'custom', agentCommand: 'shell-agent', oneShotArguments: ['{promptFile}'] },
      build: { commands: [{ name: 'test', command: '! grep -s wrong one.lua' }] },
    },
  });

function endOf(project, git) {
  const folder = project.events('run.started')[0].worktree?.path ?? project.root;
  const end = {
    checklist: readFileSync(join(folder, 'tasks.md'), 'utf8'),
    work: readFileSync(join(folder, 'one.lua'), 'utf8'),
    failures: project.failures(),
    sessions: project.events('session.ended').map(({ end }) => end.kind),
    completed: project.events('task.completed').length,
  };
  if (!git) return end;
  return {
    ...end,
    commits: project.git('-C', folder, 'log', '--format=%s'),
    committedWork: project.git('-C', folder, 'show', 'HEAD:one.lua'),
    uncommitted: project.git('-C', folder, 'status', '--porcelain'),
    worktrees: project.git('worktree', 'list').split('\n').length,
    usersStatus: project.git('status', '--porcelain'),
  };
}

const ONLY_READS = /^git (rev-parse|var|log|ls-|diff-|check-ignore)/;

/**
 * Before and after every durable write but the last, after which there is nothing to resume. With git, the writes of the
 * attempts are the same, so only after those; and also just after the start of each git command that may write as it
 * opens the run or commits the task.
 */
function plansFor(points, git) {
  const writes = points.filter(isWrite);
  const around = (name, index) => ['before', 'after'].map((when) => ({ when, point: index + 1, name }));
  const aroundWrites = writes.flatMap(around).slice(0, -1);
  if (!git) return aroundWrites;
  const isOfAttempts = (index) => index > writes.indexOf('checklist.read') && index < writes.indexOf('attempt.checked');
  const isOpening = (index) => index < points.indexOf('run.launched');
  const isCommitting = (index) => index > points.indexOf('task.verified') && index < points.indexOf('task.completed');
  const inGit = points
    .map((name, index) => ({ when: 'after', point: index + 1, name, spawns: true }))
    .filter(({ name }, index) => !isWrite(name) && !ONLY_READS.test(name) && (isOpening(index) || isCommitting(index)));
  return [...aroundWrites.filter(({ when, point }) => when === 'after' || !isOfAttempts(point - 1)), ...inGit];
}

describe.concurrent.each([
  { way: 'outside git', args: [], end: END },
  { way: 'with --commit', args: ['--commit'], end: { ...COMMITTED, worktrees: 1, usersStatus: '' } },
  { way: 'with --worktree', args: ['--worktree'], end: { ...COMMITTED, worktrees: 2, usersStatus: '' } },
])('killed at any point $way, a resumed run reaches the same end', async ({ args, end }) => {
  const git = args.length > 0;
  const reference = newNight(git);
  const points = await crashPointsOf(reference, ...args);

  test('the run has a retry, a wait and a tick', () => {
    expect(endOf(reference, git)).toEqual(end);
    expect(points).toEqual(expect.arrayContaining(['wait.started', 'task.verified', 'tasks.md']));
  });

  test.each(shareOf(plansFor(points, git)))('$when $name, point $point', async (plan) => {
    const project = newNight(git);
    expect((await crashAt(project, plan, ...args)).signal).toBe('SIGKILL');
    await project.exits(0, ...args);
    expect(endOf(project, git)).toEqual(end);
  });
});
