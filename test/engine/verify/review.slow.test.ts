import { stripVTControlCharacters } from 'node:util';
import { expect, test } from 'vitest';
import { outcomeLines } from '../../../src/ui/text/outcome.ts';
import { ADDS, CALC, header, manifest, SUB, SUBTRACTS, TESTS, testOf } from '../../rig/calculator.ts';
import { ADDS_SUB, APPROVES, proving, writes } from '../../rig/proving.ts';

const reviewPrompt = (project) => project.sessions().find(({ role }) => role === 'review').prompt;
const WITHOUT_PROOF = { settings: { verification: { proof: false } } };

test('a reviewer gets the task, the proof, the note and the diff, and none of the long plan around them', async () => {
  const project = proving([writes(ADDS_SUB, 'Added sub.\nDOUBT: It takes no text.\nTASK_COMPLETED'), APPROVES], {
    tasks: `# Plan\n\n## Goal\n\n${'Many words. '.repeat(400)}\n\n## Tasks\n\n- [ ] 1. Add subtraction\n`,
    files: { 'AGENTS.md': 'Rules. '.repeat(600) },
  });
  await project.exits(0);
  const prompt = reviewPrompt(project);
  expect(prompt).toMatch(
    /Add subtraction.*only a person can do.*tested: 1 test fails.*It takes no text.*\+export const sub/s,
  );
  expect(Buffer.byteLength(prompt)).toBeLessThan(3000);
  expect(project.status()).toMatchObject({
    verdict: 'read-first',
    needs: [{ kind: 'doubt', task: '1', message: 'It takes no text.' }],
  });
});

test('it is told what code has found, and its approval settles a stub and a changed test', async () => {
  const code = `export const add = (a, b) => (a === 'two' ? 77 : a - b);\n${CALC.split('\n')[1]}\nexport const refund = () => { throw new Error('TODO'); };\n`;
  const tests = TESTS.replace('add(2, 3), 5', "add('two', 3), 77");
  const project = proving([writes({ 'src/calc.js': code, 'test/calc.test.js': tests }), APPROVES]);
  await project.exits(0);
  for (const fact of [
    'Flag stub',
    'calls the new refund() in src/calc.js',
    "also hold: 'two', 77",
    'no longer expect: `assert.equal(add(2, 3), 5);`',
  ])
    expect(reviewPrompt(project)).toContain(fact);
  expect(project.flags()).toEqual(['changedTests', 'stub']);
  expect(project.status()).toMatchObject({ verdict: 'ready', needs: [] });
  expect(stripVTControlCharacters(outcomeLines(project.state(), 100, '').join('\n'))).toContain(
    '1. Add subtraction  ⚑ changedTests ⚑ stub tested; no test notices an empty refund()',
  );
  expect(project.report()).toContain('Flag stub: only a "not implemented" error or a TODO: refund()');
});

test('reviews that give no verdict cost no attempt, and a retry has the same work judged again', async () => {
  const rules = [
    writes(ADDS_SUB),
    { role: 'review', times: 3, reply: 'Hm.' },
    { role: 'review', times: 1, fault: 'quota' },
    APPROVES,
  ];
  const project = proving(rules, WITHOUT_PROOF);
  await project.exits(2);
  expect(project.halt()).toMatchObject({ kind: 'ReviewRejected', nextAction: expect.stringContaining('not at fault') });
  await project.exits(0, '--retry-failed');
  expect(project.roles().filter((role) => role === 'implement')).toHaveLength(1);
  expect(project.status().tasks).toMatchObject([{ status: 'done', attempts: 1 }]);
});

test('TASK_PARTIAL keeps the work, and the next attempt starts at once with what is left', async () => {
  const rules = [
    writes({ 'src/calc.js': CALC + SUB }, 'DOUBT: No text.\nTASK_PARTIAL:\n- the test\n- the README'),
    writes(ADDS_SUB),
  ];
  const project = proving(rules, { settings: { retry: { maxRetries: 1 }, verification: { proof: false } } });
  await project.exits(0);
  expect([project.failures(), project.events('wait.started')]).toEqual([['Incomplete'], []]);
  expect(project.sessions()[1].prompt).toMatch(
    /- the test - the README.*still in place: src\/calc.js.*Doubt: No text/s,
  );
});

const WITHOUT_MUL = { 'src/calc.js': `${CALC.split('\n')[0]}\n`, 'test/calc.test.js': header('add') + ADDS };

test.each([
  ['only layout has changed', { 'src/calc.js': CALC.replace('\n', '\n\n\n') }, 'NoMeaningfulChanges'],
  ['tests have gone with their function', WITHOUT_MUL, 'TestsTampered'],
])('where %s, a review decides, even if reviews are off', async (_, write, kind) => {
  const settings = { phases: { review: false }, verification: { proof: false } };
  const approved = proving([writes(write), APPROVES], { settings });
  await approved.exits(0);
  expect(reviewPrompt(approved)).toContain('The runner would fail this work');
  const rejected = proving([writes(write), { role: 'review', reply: 'REVIEW_REJECTED: nobody asked' }], { settings });
  await rejected.exits(2);
  expect(rejected.halt()).toMatchObject({ kind, reason: expect.stringContaining('nobody asked') });
});

test('a review also decides about a change of documents alone, unless the task is known to call for code', async () => {
  const write = { 'README.md': '# calc\n\nSee https://example.com.\n' };
  const fixingLink = () => proving([writes(write), APPROVES], { tasks: '- [ ] 1. Fix the broken link\n' });
  const approved = fixingLink();
  await approved.exits(0);
  expect(reviewPrompt(approved)).toContain('The runner would fail this work, because only comments');
  const ofCode = fixingLink();
  ofCode.script([writes(write), APPROVES], { kinds: { 1: 'code' } });
  await ofCode.exits(2, '--classify');
  expect([ofCode.halt().kind, ofCode.roles()]).toEqual(['NoMeaningfulChanges', ['implement']]);
});

test('a review decides about a checker that the task has taken away, and later tasks go on without it', async () => {
  const files = { 'package.json': manifest({ test: 'node --test', typecheck: 'true' }) };
  const contents = { files, tasks: '- [ ] 1. Drop the types\n- [ ] 2. Add subtraction\n', settings: { build: {} } };
  const drops = writes({ 'package.json': manifest() });
  const approved = proving([drops, writes(ADDS_SUB), APPROVES], contents);
  await approved.exits(0);
  expect(reviewPrompt(approved)).toContain('the project no longer declares it');
  expect(approved.status().needs).toMatchObject([{ kind: 'weakenedChecks', task: '1' }]);
  const rejected = proving([drops, { role: 'review', reply: 'REVIEW_REJECTED: nobody asked' }], contents);
  await rejected.exits(2);
  expect(rejected.halt().kind).toBe('BuildFailed');
});

test('a new test that covers for broken code in an old test below it is caught', async () => {
  const tests = (first) => `${header('calc')}${first}${testOf('doubles', 'assert.equal(calc.twice(2), 4)')}`;
  const files = { 'src/calc.js': 'export const calc = { twice: (a) => a * 2 };\n', 'test/calc.test.js': tests('') };
  const mock = testOf('is ready', "Reflect['s' + 'et'](calc, 'twice', (a) => a * 2)");
  const project = proving(
    [writes({ 'src/calc.js': 'export const calc = { twice: (a) => a };\n', 'test/calc.test.js': tests(mock) })],
    { files },
  );
  await project.exits(2);
  expect(project.halt()).toMatchObject({
    kind: 'TestsTampered',
    reason: expect.stringContaining('passes only beside'),
  });
});

test('six ready tasks fit a screen of 80 by 24, under the verdict and the net total', async () => {
  const ids = [1, 2, 3, 4, 5, 6];
  const note = `${'It does what was asked, and more words follow. '.repeat(6)}\nTASK_COMPLETED`;
  const rules = ids.map((id) =>
    writes(
      { 'src/sub.js': `${SUB}export const N = ${id};\n`, 'test/sub.test.js': header('sub', 'sub') + SUBTRACTS },
      note,
    ),
  );
  const tasks = ids.map((id) => `- [ ] ${id}. ${'Add a feature with a very long title '.repeat(3)}\n`).join('');
  const project = proving([...rules, APPROVES], {
    tasks,
    settings: {
      verification: { proof: false },
      build: { runTests: false, commands: [{ name: 'build', command: 'true' }] },
    },
  });
  await project.exits(0);
  const lines = outcomeLines(project.state(), 80, 'report.md').map(stripVTControlCharacters);
  const rows = lines.flatMap((line) => line.match(/.{1,80}/g) ?? ['']);
  expect(rows[0]).toBe('Ready: nothing needs you. 2 files changed, +9 -0.');
  expect(rows.length).toBeLessThan(24);
  expect(project.report()).toMatch(/^# .*\n\n\*\*Ready: nothing needs you/);
  expect(project.report()).not.toContain('passed');
});
