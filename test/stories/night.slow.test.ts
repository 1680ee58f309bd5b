import { expect, test } from 'vitest';
import { killRepeatedly } from '../rig/night.ts';

test.concurrent.each([
  ['without commits', 1],
  ['with commits', 2],
])('kills in every task of a night %s lose no tick, make no false one, and leave no process', async (_, seed) => {
  const { kills, faults } = await killRepeatedly(seed, 8);
  expect(faults).toEqual([]);
  expect(kills).toHaveLength(8);
});

test('the same seed gives the same kills', async () => {
  const [first, second] = await Promise.all([killRepeatedly(4, 4), killRepeatedly(4, 4)]);
  expect(first.kills).toHaveLength(4);
  expect(second).toEqual(first);
});
