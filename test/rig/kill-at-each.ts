import { describe, expect, test } from 'vitest';
import { crashAt, crashPointsOf, isWrite } from './crashing.ts';
import { shareOf } from './share.ts';

/**
 * Kills the command after each write that `isOfInterest`, and lets `finish` go on from there. `prepare` makes a project
 * in which `args` are about to be typed. Each write is a test, so that the time limit does not depend on their number.
 */
export function describeKillAtEach(title, { prepare, args, isOfInterest, moreThan = 3, finish }) {
  describe.concurrent(title, async () => {
    const points = (await crashPointsOf(await prepare(), ...args)).filter(isWrite);
    const chosen = points
      .map((name, index) => ({ name, point: index + 1 }))
      .filter((_, index) => isOfInterest(points, index));

    test('the run makes those writes', () => {
      expect(chosen.length).toBeGreaterThan(moreThan);
    });

    test.each(shareOf(chosen))('after $name, point $point', async ({ point }) => {
      const project = await prepare();
      expect((await crashAt(project, { when: 'after', point }, ...args)).signal).toBe('SIGKILL');
      await finish(project);
    });
  });
}
