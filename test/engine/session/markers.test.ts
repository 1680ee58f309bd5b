import { expect, test } from 'vitest';
import { readReviewAnswer, readTaskAnswer } from '../../../src/engine/session/markers.ts';

const COMPLETION = { successMarkers: ['TASK_COMPLETED'], failureMarkers: ['TASK_FAILED'], caseInsensitive: true };
const kindOf = (reply, more = {}) => readTaskAnswer(reply, { ...COMPLETION, ...more }).kind;

test.each([
  'TASK_COMPLETED',
  'Done.\r\n> TASK_COMPLETED\r\nBye',
  '**TASK_COMPLETED**',
  '│ `TASK_COMPLETED` │',
  'task_completed',
  '\x1b[32mTASK_COMPLETED\x1b[K',
  'TASK_COMPLETED.',
  '* task_failed: a state of a job\n\nTASK_COMPLETED',
  'TASK_COMPLETED: all good',
  'TASK\\_COMPLETED',
  '```\nTASK_COMPLETED\n```',
])('%j is a success', (reply) => expect(kindOf(reply)).toBe('completed'));

test.each([
  '',
  'I will print TASK_COMPLETED soon',
  'TASK_COMPLETED is the marker',
  '"TASK_COMPLETED"',
  '+TASK_COMPLETED',
  '- TASK_COMPLETED',
  '# TASK_COMPLETED',
  '// TASK_COMPLETED',
  '```sh\necho\nTASK_COMPLETED\n```',
  'TASK_FAILED: <reason>',
  'TASK_COMPLETED?',
])('%j is no answer', (reply) => expect(kindOf(reply)).toBe('none'));

test('a failure beats a success, and keeps its reason', () => {
  expect(readTaskAnswer('TASK_FAILED: cannot find "x"\nTASK_COMPLETED', COMPLETION)).toEqual({
    kind: 'failed',
    text: 'cannot find "x"',
  });
});

test('markers can be the user’s own, and case can matter', () => {
  const own = { successMarkers: ['<done/> (ok)'], caseInsensitive: false };
  expect(['<done/> (ok)', '<DONE/> (ok)', 'TASK_COMPLETED'].map((reply) => kindOf(reply, own))).toEqual([
    'completed',
    'none',
    'none',
  ]);
});

test('a review approves only with its last line, and a rejection keeps every finding', () => {
  expect(['ok\n**REVIEW_APPROVED**\n', 'REVIEW_APPROVED\nbut'].map((reply) => readReviewAnswer(reply).kind)).toEqual([
    'approved',
    'none',
  ]);
  expect(readReviewAnswer('REVIEW_REJECTED: one\n- two').text).toBe('one\n- two');
});
