import { expect, test } from 'vitest';
import { playSequence } from '../../rig/sequences/play.ts';

// `npm run soak` plays 2,000, and `bench/play-sequences.ts` tells the story of any one.
test.each([1, 3])('in generated sequence %i nothing is lost, and nothing unverified is committed', async (seed) => {
  const { faults, outcomes } = await playSequence(seed);
  expect(faults).toEqual([]);
  expect(outcomes.length).toBeGreaterThanOrEqual(4);
});
