import { expect, test } from 'vitest';
import { haltWithCommand } from '../../src/engine/log/halt.ts';
import { emptyState } from '../../src/engine/log/state.ts';
import { haltLines } from '../../src/ui/text/halt.ts';
import { withoutStyle } from '../../src/ui/text/style.ts';

test('advice is wrapped between words, and what is to be copied stays whole', () => {
  const path = `/${'long/'.repeat(10)}folder`;
  const command = 'agy-runner --tasks plans/second.md --worktree --retry-failed';
  const advice = `Mend the files in ${path} yourself, or drop them all with "agy-runner rollback". Then run:`;
  const halt = haltWithCommand('TestsFailed', 'A test fails.', advice, command);
  const lines = haltLines({ ...emptyState(), ended: { outcome: 'halted', halt, task: null } }, 46, 'last');
  expect(lines.map(withoutStyle).slice(-5)).toEqual([
    'Next: Mend the files in',
    path,
    'yourself, or drop them all with',
    '"agy-runner rollback". Then run:',
    `  ${command}`,
  ]);
});
