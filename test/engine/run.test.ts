import fc from 'fast-check';
import { expect, test } from 'vitest';
import { spliceListing, toListedTask } from '../../src/engine/checklist/listing.ts';
import { parseChecklist } from '../../src/engine/checklist/parse.ts';
import { parseSettings } from '../../src/engine/config/settings.ts';
import { fold } from '../../src/engine/log/fold.ts';
import { limitEnd } from '../../src/engine/session/limits.ts';
import { backoffMs } from '../../src/engine/task/failures.ts';
import { taskPrompt } from '../../src/engine/task/prompts/task-prompt.ts';

const { retry, limits, checklist } = parseSettings({}, '');
const tasksOf = (source) => parseChecklist(source, 'tasks.md', checklist).tasks;

test('backoff doubles up to its cap, and jitter is applied after the cap', () => {
  expect([1, 2, 3, 10].map((attempt) => backoffMs(attempt, retry, 0.9) / 1000)).toEqual([5, 10, 20, 300]);
  expect(backoffMs(10, { ...retry, useJitter: true }, 0)).toBe(240_000);
});

test('a stated reset gets a margin of 2 s and 1%; with none the pause doubles, up to an hour', () => {
  expect(limitEnd(1_000_000, 0, limits, 0)).toBe(1_012_000);
  expect([0, 1, 2, 9].map((pauses) => limitEnd(null, pauses, limits, 0) / 1000)).toEqual([300, 600, 1200, 3600]);
  expect([0, 5, 11].map((pauses) => limitEnd(0, pauses, limits, 0) / 1000)).toEqual([2, 32, 300]);
});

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

test('a template expands once, and the default prompt has the task with all around it and no marker on a line of its own', () => {
  const [task] = tasksOf('# API\nUse REST.\n- [ ] Group\n  - [ ] Print {workspace} $&\n    Details.\n');
  const prompt = (promptTemplate) =>
    taskPrompt({
      task,
      permissions: { given: [], inferred: [], kinds: [] },
      settings: parseSettings({ promptTemplate }, ''),
      workspace: '/w',
      tasksFile: 't.md',
      context: 'Use REST. Read design.md.',
      checks: [],
      expectedFailures: [],
      paths: ['a.js'],
      planDocuments: [],
      notes: '',
      fromPerson: '',
      recentSubjects: null,
    });
  const template = '{task}|{taskLine}|{lineNumber}|{tasksFile}|{workspaceContext}|{team}|{other} "TASK_COMPLETED"';
  expect(prompt({ template, prefix: '{workspace}', suffix: 'End', variables: { team: 'red' } })).toBe(
    '/w\n\nPrint {workspace} $&|- [ ] Print {workspace} $&|4|t.md|a.js|red|{other} "TASK_COMPLETED"\n\nEnd',
  );
  expect(prompt({})).toMatch(
    /Print \{workspace\}[\s\S]*Details\.[\s\S]*Group[\s\S]*API[\s\S]*Use REST\.[\s\S]*design\.md/,
  );
  expect(prompt({})).not.toMatch(/^\W*TASK_/m);
});
