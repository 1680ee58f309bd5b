import { expect, test } from 'vitest';
import { playSequence } from '../../rig/sequences/play.ts';

test.each(Array.from({ length: 24 }, (_, index) => index + 1))(
  'in generated sequence %i nothing is lost, and nothing unverified is committed',
  async (seed) => {
    const { faults, outcomes } = await playSequence(seed);
    expect(faults).toEqual([]);
    expect(outcomes.length).toBeGreaterThanOrEqual(4);
  },
);
