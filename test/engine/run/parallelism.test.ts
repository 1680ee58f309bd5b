import { expect, test } from 'vitest';
import { countWaitingFor } from '../../../src/engine/checklist/needs.ts';
import { parseChecklist } from '../../../src/engine/checklist/parse.ts';
import { parseSettings } from '../../../src/engine/config/settings.ts';
import { parallelismOf, warningsOnJobs } from '../../../src/engine/run/parallelism.ts';

const parse = (text) => parseChecklist(text, 'tasks.md', parseSettings({}, 'agy-runner.json').checklist);
const after = (ids) => `<!-- runner after: [${ids}] -->`;

function parallelism(text) {
  const checklist = parse(text);
  return parallelismOf(
    checklist,
    checklist.tasks.filter(({ status }) => status === 'open'),
  );
}

test('the preview finds what can run together, and the longest chain', () => {
  const found = parallelism(
    `- [x] 1. A\n- [ ] 2. B ${after('5')}\n- [ ] 3. C ${after('1')}\n- [ ] 4. D ${after('2, 3')}\n- [ ] 5. E ${after('')}\n- [ ] 6. F\n`,
  );
  expect(found).toEqual({ waves: [['3', '5'], ['2'], ['4'], ['6']], longestChain: ['5', '2', '4', '6'] });
});

test('a plain list of any length is one chain, and --jobs is said to gain nothing', () => {
  const text = Array.from({ length: 12_000 }, (_, index) => `- [ ] Part ${index}\n`).join('');
  expect(parallelism(text).longestChain).toHaveLength(12_000);
  expect(warningsOnJobs(4, parse(text))).toEqual([expect.stringContaining('gains nothing')]);
});

test('--jobs is not said to gain nothing just because the last tasks of a plan are a chain', () => {
  const checklist = parse(`- [x] 1. A\n- [!] 2. B ${after('')}\n- [ ] 3. C\n`);
  expect(warningsOnJobs(4, checklist)).toEqual([]);
});

test('a task is waited for by those that need it through others too, wherever they stand', () => {
  const checklist = parse(
    `- [ ] 1. A ${after('3')}\n- [ ] 2. B ${after('')}\n- [ ] 3. C ${after('2')}\n- [ ] 4. D ${after('')}\n- [ ] 5. E\n`,
  );
  expect(checklist.tasks.map(({ key }) => countWaitingFor(checklist, key))).toEqual([1, 3, 2, 1, 0]);
});
