import { sum } from '../../text/format.ts';
import { LOCK_FILE } from '../file-kinds.ts';
import type { Gate } from './gate.ts';

export const largeDiff: Gate = {
  name: 'largeDiff',
  find({ changes, settings }) {
    const lines = sum(changes.filter(({ path }) => !LOCK_FILE.test(path)).map(({ added, removed }) => added + removed));
    return lines > settings.maxDiffLines
      ? `${lines} lines changed; gates.maxDiffLines is ${settings.maxDiffLines}`
      : null;
  },
};
