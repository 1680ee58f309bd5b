import { listSome } from '../../text/format.ts';
import type { Gate } from './gate.ts';

/** Protected files are compared and put back as each session ends; this reports what was found then. */
export const forbiddenPath: Gate = {
  name: 'forbiddenPath',
  find: ({ protectedChanges }) =>
    protectedChanges.length > 0 ? `a protected file was changed: ${listSome(protectedChanges)}` : null,
};
