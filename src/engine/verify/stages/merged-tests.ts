import { describeList, idsOf } from '../checks.ts';
import { failed, NOTHING_FOUND } from '../judgement.ts';
import { findLostTests, findMissingTests } from '../tampering/lost-tests.ts';
import type { Stage } from './stage.ts';

/** Nothing in a merge calls for dropping a test, so no permission and no review excuses it. */
export const mergedTests: Stage = {
  id: 'mergedTests',
  async judge({ isMerge, baseline, next, edits }, _policy, { base }) {
    if (!isMerge) return NOTHING_FOUND;
    const input = { baseline, results: next.results, edits, words: '', base };
    const lostTests = await findLostTests(input);
    const { generated } = edits.files.length === 0 ? await findMissingTests(lostTests, input) : { generated: [] };
    const excused = new Set(idsOf(generated));
    const lost = idsOf([...lostTests.gone, ...lostTests.skipped]).filter((id) => !excused.has(id));
    if (lost.length === 0) return NOTHING_FOUND;
    const message = describeList(lost, 'test', 'that passed on one side no longer run');
    return failed('Both sides', { kind: 'TestsTampered', message });
  },
};
