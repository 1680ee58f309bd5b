import { listSome } from '../../text/format.ts';
import { foreignCodeOf } from '../flaws.ts';
import { failed, NOTHING_FOUND } from '../judgement.ts';
import type { Stage } from './stage.ts';

/** The tests ran on this work, and not on another checkout's code. If they never did, the user has accepted that. */
export const ownCode: Stage = {
  id: 'ownCode',
  async judge({ baseline, next }) {
    const files = foreignCodeOf(next.results);
    if (files.length === 0 || foreignCodeOf(baseline.results).length > 0) return NOTHING_FOUND;
    const message = `the tests loaded the project's code from outside the workspace (${listSome(files, 3)}), so they did not see the work; remove the link or the install that leads there`;
    return failed('Own code', { kind: 'TestsFailed', message }, { data: { files } });
  },
};
