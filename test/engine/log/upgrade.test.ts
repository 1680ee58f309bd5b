import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { fold } from '../../../src/engine/log/fold.ts';
import { LogParser } from '../../../src/engine/log/migrate/parser.ts';
import { upgradeBaselineFile } from '../../../src/engine/log/migrate/stored-files.ts';
import { upgradeFindings } from '../../../src/engine/log/migrate/upgrade-2.ts';
import { publicEvent } from '../../../src/engine/log/public-json.ts';
import { REPOSITORY } from '../../rig/files.ts';
import { STORED_RUNS } from '../../rig/public-output.ts';

function storedEvents(name) {
  const files = JSON.parse(readFileSync(join(REPOSITORY, `test/fixtures/format-1/${name}.json`), 'utf8'));
  const log = files[Object.keys(files).find((path) => path.endsWith('events.jsonl'))];
  return log
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
}

function parse(events) {
  const parser = new LogParser();
  return events.flatMap((event) => parser.parse(JSON.stringify(event)));
}

const ofType = (events, wanted) => events.filter(({ type }) => type === wanted);

describe.each(STORED_RUNS)('the upgraded log of the run "%s"', (name) => {
  const stored = storedEvents(name);

  test('is a log of the current format, which reads back as it is', () => {
    const upgraded = parse(stored);
    expect(upgraded[0].version).toBe(3);
    expect(parse(upgraded)).toEqual(upgraded);
  });

  test('is printed by --json with every field and value that was stored', () => {
    const upgraded = parse(stored);
    const printed = upgraded.map((event, index) => publicEvent(event, fold(upgraded.slice(0, index + 1))));
    // Format 1 logged no trials, so the upgrade adds one for each verdict.
    expect(printed.filter(({ trial, type }) => !(trial && type.startsWith('checks.')))).toMatchObject(stored);
  });
});

describe('what format 1 left to the order of its events', () => {
  const stored = storedEvents('halted');
  const upgraded = parse(stored);
  const [one, two] = ofType(stored, 'task.opened').map(({ task }) => task);
  const ended = stored.at(-1);
  const endedWith = (halt) => parse([...stored.slice(0, -1), { ...ended, halt: { ...ended.halt, ...halt } }]).at(-1);

  test.each(['check.started', 'check.ended'])("%s names its task, and a baseline's names none", (type) => {
    // Task 2 failed twice, and a failed check is run once more in case it is flaky.
    expect(ofType(upgraded, type).map(({ task }) => task)).toEqual([null, one, two, two, two, two]);
  });

  test('a wait ends for the task that began it', () => {
    expect(ofType(upgraded, 'wait.ended')).toMatchObject([{ task: two }]);
  });

  test('a halt is about the task that was worked on last', () => {
    expect(upgraded.at(-1)).toMatchObject({ type: 'run.ended', task: two });
  });

  test.each(['ManualTask', 'CannotStart'])('the halt %s is about no task', (kind) => {
    expect(endedWith({ kind }).task).toBeNull();
  });

  test('a halt after a task was completed is about no task', () => {
    const untilFirstTick = stored.slice(0, stored.findIndex(({ type }) => type === 'task.completed') + 1);
    expect(parse([...untilFirstTick, ended]).at(-1).task).toBeNull();
  });

  test("what is to be typed is taken out of a halt's advice", () => {
    const nextAction = 'Add <!-- runner allow: no-change --> to line 2. Then run: agy-runner --retry-failed';
    expect(endedWith({ nextAction }).halt.toType).toEqual([
      '<!-- runner allow: no-change --> to line 2',
      'agy-runner --retry-failed',
    ]);
  });

  test('tests that were left failing on purpose are still expected to fail', () => {
    const opened = ofType(stored, 'task.opened')[0];
    const [, event] = parse([stored[0], { ...opened, baseline: { ...opened.baseline, owed: ['a › b'] } }]);
    expect(event).toMatchObject({ lane: 0, baseline: { expectedFailures: ['a › b'] } });
  });

  test('an event that only format 2 has is damage in a log of format 1', () => {
    const command = { type: 'command.accepted', at: ended.at, command: { type: 'stop' }, source: 'inbox' };
    expect(() => parse([stored[0], command])).toThrow('not an event that belongs there');
  });
});

test("a baseline's file gets the new names, and one that has them is left as it is", () => {
  const renamed = { expectedFailures: ['a › b'], excludedTestFiles: { 'a.js': null } };
  const current = { ...renamed, unlintedTestFiles: { 'b.js': null }, chosenBy: 'f00' };
  expect(upgradeBaselineFile({ owed: ['a › b'], setAside: { 'a.js': null } })).toMatchObject({
    ...renamed,
    unlintedTestFiles: {},
    chosenBy: '',
  });
  expect(upgradeBaselineFile(current)).toEqual(current);
});

test.each([
  [
    ['Session', 'Gates', 'build', 'lint the schema', 'Old tests', 'my linter', 'verify', 'Review'],
    ['session', 'gates', 'tests', 'tests', 'oldTests', 'lint', 'verify', 'review'],
  ],
  [
    ['Changes', 'typecheck (web)', 'Checks'],
    ['changes', 'lint', 'unchecked'],
  ],
])('the stored findings %j are given their stages', (names, stages) => {
  const { evidence } = upgradeFindings({ evidence: { findings: names.map((name) => ({ name })) } });
  expect(evidence.findings).toEqual(names.map((name, index) => ({ stage: stages[index], name, data: {} })));
});
