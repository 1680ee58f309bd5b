import { expect, test } from 'vitest';
import { adds, MODES, Project } from '../rig/project.ts';

const PLAN = { when: 'Plan one task', reply: 'Criterion: it returns one.\n\nTASK_COMPLETED' };
const review = (reply, more = {}) => ({ when: 'Review the', reply, ...more });
const roles = (project) => project.events('session.started').map(({ role }) => role);

test.each(MODES)('in %s mode the plan reaches the work, and findings reach the retry', async (_, mode) => {
  const project = new Project({
    rules: [
      PLAN,
      review('REVIEW_REJECTED: it is hard-coded', { times: 1 }),
      review('Fine.\n\nREVIEW_APPROVED'),
      adds('one'),
    ],
    settings: { retry: { maxRetries: 1 }, phases: { reviewModel: 'claude-opus-5-5-high' } },
  });
  await project.exits(0, mode, '--plan', '--review');
  const [, work, firstReview, retry] = project.sessions();
  expect(roles(project)).toEqual(['plan', 'implement', 'review', 'implement', 'review']);
  expect(work.prompt).toContain('Criterion: it returns one.');
  expect(firstReview).toMatchObject({
    model: 'claude-opus-5-5-high',
    prompt: expect.stringMatching(/Add one[\s\S]*noChecks[\s\S]*\+return "one"/),
  });
  expect(retry.prompt).toMatch(/ReviewRejected.*it is hard-coded/);
});

test.each([
  ['a review with no clear verdict', '--review', review('REVIEW_APPROVED\n\nOr maybe not.'), 'ReviewRejected'],
  [
    'a review that writes',
    '--review',
    review('REVIEW_APPROVED', { steps: [{ write: { 'extra.lua': 'x' } }] }),
    'ReadOnlyViolation',
  ],
  ['a plan that writes', '--plan', { ...PLAN, steps: [{ write: { 'extra.lua': 'x' } }] }, 'ReadOnlyViolation'],
])('%s fails the attempt', async (_, flag, rule, kind) => {
  const project = new Project({ rules: [rule, adds('one')] });
  await project.exits(2, '--one-shot', flag);
  expect([project.halt().kind, project.exists('extra.lua')]).toEqual([kind, false]);
});

test('a failed check gets no review', async () => {
  const project = new Project({ rules: [review('REVIEW_APPROVED'), adds('one')] });
  await project.exits(2, '--one-shot', '--review', '--test', 'test ! -f one.lua');
  expect(roles(project)).toEqual(['implement']);
});

test('plan and review wait on limits and are resumed, with nothing done twice', async () => {
  const project = new Project({
    rules: [
      { ...PLAN, times: 1, fault: 'outage' },
      PLAN,
      review('', { times: 1, fault: 'expired' }),
      review('REVIEW_APPROVED'),
      adds('one'),
    ],
    settings: { phases: { plan: true, review: true }, limits: { pauseSeconds: 0.02 } },
  });
  await project.exits(2, '--one-shot');
  await project.exits(0, '--one-shot');
  expect([roles(project), project.failures()]).toEqual([['plan', 'plan', 'implement', 'review', 'review'], []]);
});

test('a claim of "already done" is never retried, and needs no review under no-change', async () => {
  const project = new Project({
    rules: [review('REVIEW_REJECTED: missing'), { reply: 'TASK_ALREADY_DONE: task 0 did it' }],
    settings: { retry: { maxRetries: 3 } },
  });
  await project.exits(2, '--one-shot');
  expect([roles(project), project.halt().reason]).toEqual([
    ['implement', 'review'],
    expect.stringContaining('task 0 did it'),
  ]);
  await project.exits(0, '--one-shot', '--retry-failed', '--allow', 'no-change');
  expect([roles(project).length, project.flags()]).toEqual([3, ['alreadyDone', 'noChecks']]);
});

test('the review command judges uncommitted changes', async () => {
  const project = new Project({
    git: true,
    files: { 'a.lua': 'old\n' },
    rules: [review('REVIEW_REJECTED: no test', { times: 1 }), review('REVIEW_APPROVED')],
  });
  expect((await project.exits(0, 'review')).stdout).toContain('no uncommitted changes');
  project.write({ 'a.lua': 'new\n', 'b.lua': 'untracked\n' });
  expect((await project.exits(2, 'review')).stdout).toContain('no test');
  await project.exits(0, 'review', '--one-shot');
  expect(project.sessions()[0].prompt).toMatch(/-old\n\+new[\s\S]*\+untracked/);
  expect(project.runs()).toEqual([]);
});
