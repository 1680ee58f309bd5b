import { expect, test } from 'vitest';
import { parseChecklist } from '../../../src/engine/checklist/parse.ts';
import { parseSettings } from '../../../src/engine/config/settings.ts';
import { parallelismOf, warningsOnJobs } from '../../../src/engine/run/parallelism.ts';

function parallelism(text) {
  const checklist = parseChecklist(text, 'tasks.md', parseSettings({}, 'agy-runner.json').checklist);
  return parallelismOf(
    checklist,
    checklist.tasks.filter(({ status }) => status === 'open'),
  );
}

test('the preview finds what can run together, and the longest chain', () => {
  const after = (ids) => `<!-- runner after: [${ids}] -->`;
  const found = parallelism(
    `- [x] 1. A\n- [ ] 2. B ${after('5')}\n- [ ] 3. C ${after('1')}\n- [ ] 4. D ${after('2, 3')}\n- [ ] 5. E ${after('')}\n- [ ] 6. F\n`,
  );
  expect(found).toEqual({ waves: [['3', '5'], ['2'], ['4'], ['6']], longestChain: ['5', '2', '4', '6'] });
  expect(warningsOnJobs(4, found)).toEqual([]);
});

test('a plain list of any length is one chain, and --jobs is said to gain nothing', () => {
  const found = parallelism(Array.from({ length: 12_000 }, (_, index) => `- [ ] Part ${index}\n`).join(''));
  expect(found.longestChain).toHaveLength(12_000);
  expect(warningsOnJobs(4, found)).toEqual([expect.stringContaining('gains nothing')]);
});
