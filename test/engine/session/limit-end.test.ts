import { expect, test } from 'vitest';
import { parseSettings } from '../../../src/engine/config/settings.ts';
import { limitEnd } from '../../../src/engine/session/limits.ts';

const { limits } = parseSettings({}, '');

test('a stated reset gets a margin of 2 s and 1%; with none the pause doubles, up to an hour', () => {
  expect(limitEnd(1_000_000, 0, limits, 0)).toBe(1_012_000);
  expect([0, 1, 2, 9].map((pauses) => limitEnd(null, pauses, limits, 0) / 1000)).toEqual([300, 600, 1200, 3600]);
  expect([0, 5, 11].map((pauses) => limitEnd(0, pauses, limits, 0) / 1000)).toEqual([2, 32, 300]);
});
