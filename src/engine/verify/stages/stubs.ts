import { allows } from '../../checklist/permissions.ts';
import { listSome } from '../../text/format.ts';
import { flagged, NOTHING_FOUND } from '../judgement.ts';
import { namedFunctionsOf } from '../proof/source.ts';
import type { Stage } from './stage.ts';

/** No new function is only a promise of one. Tests that are written first may need such a function to compile. */
export const stubs: Stage = {
  id: 'stubs',
  async judge({ source }, { permissions }) {
    const names = namedFunctionsOf(source).flatMap(({ name, file, isStub }) =>
      isStub ? `${name}() in ${file.path}` : [],
    );
    if (names.length === 0 || allows(permissions, 'failing-tests')) return NOTHING_FOUND;
    return flagged([{ kind: 'stub', message: `only a "not implemented" error or a TODO: ${listSome(names)}` }]);
  },
};
