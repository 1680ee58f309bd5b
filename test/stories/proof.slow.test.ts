import { describe, expect, test } from 'vitest';
import { CALC, CALCULATOR, DIRECT, header, SUB, SUBTRACTS, testOf } from '../rig/calculator.ts';
import { describeKillAtEach } from '../rig/kill-at-each.ts';
import { branchOf, independent } from '../rig/lanes.ts';
import { playing } from '../rig/playing.ts';

const BY_DEFAULT = { ...DIRECT, phases: { review: true }, verification: { proof: true } };
const TESTED = { result: 'tested', detail: '1 test fails without this change' };

/** The play of a task whose implementing session writes these files, and whose review approves. */
const writing = (files, before = 'true') =>
  [
    'if test "$AGY_RUNNER_ROLE" = review; then echo REVIEW_APPROVED; exit; fi',
    before,
    ...Object.entries(files).map(([path, text]) => `cat > ${path} <<'END'\n${text}END`),
  ].join('\n');

const subtracting = (tests, settings) =>
  playing({
    tasks: '- [ ] 1. Add subtraction\n',
    files: CALCULATOR,
    settings: { ...BY_DEFAULT, ...settings },
    plays: { 1: writing({ 'src/calc.js': CALC + SUB, 'test/sub.test.js': header('sub') + tests }) },
  });

describeKillAtEach('a kill after any write between the checks and the tick', {
  prepare: () => subtracting(SUBTRACTS),
  args: ['--commit'],
  isOfInterest: (points, index) =>
    index >= points.indexOf('attempt.checked') && index <= points.indexOf('task.verified'),
  async finish(project) {
    await project.exits(0, '--commit');
    expect((await project.status()).tasks).toMatchObject([{ status: 'done', attempts: 1, proof: TESTED }]);
    expect(project.events('session.ended')).toHaveLength(2);
    expect([project.read('src/calc.js'), project.git('status', '--porcelain')]).toEqual([CALC + SUB, '']);
  },
});

describe.concurrent('a proof', () => {
  test('holds up no other lane', async () => {
    // With its function emptied, task 1's test waits until task 2 is committed.
    const waits = testOf(
      'subtracts',
      "if (sub(3, 2) !== 1) execSync('touch ~/proving; until git -C ~/project log --all --format=%s | grep -q two; do sleep 0.1; done')",
      'assert.equal(sub(3, 2), 1)',
    );
    const project = playing({
      tasks: independent('one', 'two'),
      files: CALCULATOR,
      settings: BY_DEFAULT,
      plays: {
        1: writing({
          'src/sub.js': SUB,
          'test/sub.test.js': `import { execSync } from 'node:child_process';\n${header('sub', 'sub')}${waits}`,
        }),
        2: writing(
          { 'test/zero.test.js': header() + testOf('adds zero', 'assert.equal(add(0, 1), 1)') },
          'until test -f ~/proving; do sleep 0.1; done',
        ),
      },
    });
    await project.exits(0, '--jobs', '2');
    const { tasks, verdict } = await project.status();
    expect([tasks.map(({ proof }) => proof), verdict]).toEqual([[TESTED, null], 'ready']);
    expect(branchOf(project).files()).toEqual(expect.arrayContaining(['src/sub.js', 'test/zero.test.js']));
    expect(project.read('../roles').match(/^1 .*/gm)).toEqual(['1 implement', '1 review']);
  });

  test.runIf(process.platform === 'linux')('runs emptied code inside the sandbox', async () => {
    const escapes = testOf(
      'subtracts',
      "if (sub(3, 2) !== 1) writeFileSync(process.env.HOME + '/escaped', '')",
      'assert.equal(sub(3, 2), 1)',
    );
    const project = subtracting(`import { writeFileSync } from 'node:fs';\n${escapes}`, {
      sandbox: { enabled: true },
    }).offerSandbox();
    await project.exits(0);
    expect([(await project.status()).tasks[0].proof, project.exists('../escaped')]).toEqual([TESTED, false]);
  });
});
