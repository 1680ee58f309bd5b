import { expect, test } from 'vitest';
import { InProcessProject } from '../../rig/in-process.ts';
import { adds } from '../../rig/project.ts';

const PLAN = { when: 'Plan one task', reply: 'Criterion: it returns one.\n\nTASK_COMPLETED' };
const review = (reply, more = {}) => ({ when: 'Review the', reply, ...more });
const roles = (project) => project.events('session.started').map(({ role }) => role);

test('the plan reaches the work, and findings reach the retry', async () => {
  const project = new InProcessProject({
    rules: [
      PLAN,
      review('REVIEW_REJECTED: it is hard-coded', { times: 1 }),
      review('Fine.\n\nREVIEW_APPROVED'),
      adds('one'),
    ],
    settings: { retry: { maxRetries: 1 }, phases: { reviewModel: 'claude-opus-5-5-high' } },
  });
  await project.exits(0, '--plan', '--review');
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
  const project = new InProcessProject({ rules: [rule, adds('one')] });
  await project.exits(2, flag);
  expect(project.halt().kind).toBe(kind);
  expect(project.exists('extra.lua')).toBe(false);
});

test('a failed check gets no review', async () => {
  const project = new InProcessProject({ rules: [review('REVIEW_APPROVED'), adds('one')] });
  await project.exits(2, '--review', '--test', 'test ! -f one.lua');
  expect(roles(project)).toEqual(['implement']);
});

test('plan and review wait on limits and are resumed, with nothing done twice', async () => {
  const project = new InProcessProject({
    rules: [
      { ...PLAN, times: 1, fault: 'outage' },
      PLAN,
      review('', { times: 2, fault: 'expired' }),
      review('REVIEW_APPROVED'),
      adds('one'),
    ],
    settings: { phases: { plan: true, review: true } },
  });
  await project.exits(2);
  await project.exits(0);
  expect(roles(project)).toEqual(['plan', 'plan', 'implement', 'review', 'review', 'review']);
  expect(project.failures()).toEqual([]);
});

test('a claim of "already done" is never retried, and needs no review under no-change', async () => {
  const project = new InProcessProject({
    rules: [review('REVIEW_REJECTED: missing'), { reply: 'TASK_ALREADY_DONE: task 0 did it' }],
    settings: { retry: { maxRetries: 3 } },
  });
  await project.exits(2);
  expect(roles(project)).toEqual(['implement', 'review', 'classify']);
  expect(project.halt().reason).toContain('task 0 did it');
  await project.exits(0, '--retry-failed', '--allow', 'no-change');
  expect(roles(project)).toHaveLength(4);
  expect(project.flags()).toEqual(['alreadyDone', 'noChecks']);
});
