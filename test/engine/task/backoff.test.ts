import { expect, test } from 'vitest';
import { parseSettings } from '../../../src/engine/config/settings.ts';
import { backoffMs } from '../../../src/engine/task/failures.ts';

const { retry } = parseSettings({}, '');

test('backoff doubles up to its cap, and jitter is applied after the cap', () => {
  expect([1, 2, 3, 10].map((attempt) => backoffMs(attempt, retry, 0.9) / 1000)).toEqual([5, 10, 20, 300]);
  expect(backoffMs(10, { ...retry, useJitter: true }, 0)).toBe(240_000);
});
