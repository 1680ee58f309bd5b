import fc from 'fast-check';
import { expect, test } from 'vitest';
import { spliceListing, toListedTask } from '../../../src/engine/checklist/listing.ts';
import { parseChecklist } from '../../../src/engine/checklist/parse.ts';
import { parseSettings } from '../../../src/engine/config/settings.ts';
import { fold } from '../../../src/engine/log/fold.ts';

const { checklist } = parseSettings({}, '');
const tasksOf = (source) => parseChecklist(source, 'tasks.md', checklist).tasks;

test('the logged splices always fold to the list that was last read, and one new task logs one task', () => {
  const source = fc
    .array(fc.constantFrom('- [ ] a', '- [x] b', '- [ ] 1. c', '', '- [ ]* d'), { maxLength: 12 })
    .map((lines) => [...lines, '- [ ] z'].join('\n'));
  const property = fc.property(fc.array(source, { minLength: 1, maxLength: 5 }), (versions) => {
    const events = [];
    for (const version of versions) {
      const splice = spliceListing(fold(events).listing, tasksOf(version));
      if (splice) events.push({ ...splice, at: '2026-01-01T00:00:00.000Z' });
      expect(fold(events).listing).toEqual(tasksOf(version).map(toListedTask));
    }
  });
  fc.assert(property, { seed: 7 });
  expect(
    spliceListing(tasksOf('- [ ] a\n- [ ] b').map(toListedTask), tasksOf('- [ ] new\n- [ ] a\n- [ ] b')),
  ).toMatchObject({
    remove: 0,
    insert: [{ text: 'new' }],
    shift: 1,
  });
});
