import { expect, test } from 'vitest';
import { testRun } from '../../rig/check.ts';
import { temporaryFolder, writeFiles } from '../../rig/files.ts';

test('an unknown runner has only its exit code, and a timeout never passes', async () => {
  expect(await testRun(temporaryFolder(), 'echo fine')).toMatchObject({
    outcome: 'passed',
    tests: null,
    output: 'fine\n',
  });
  expect((await testRun(temporaryFolder(), 'sleep 60', { timeoutMinutes: 0.002 })).outcome).toBe('timeout');
});

// These reports have the shape that the tools write, but no tool wrote them.
test('the report of an old jest, which names no suites, is read', async () => {
  const report = {
    testResults: [{ name: 'a.test.js', status: 'passed', assertionResults: [{ title: 'adds', status: 'passed' }] }],
  };
  const root = writeFiles(temporaryFolder(), { 'report.json': JSON.stringify(report) });
  const command = 'cp report.json "$AGY_RUNNER_REPORTS/1.jest" && touch "$AGY_RUNNER_REPORTS/1.jest.due"';
  expect((await testRun(root, command)).tests).toEqual(['passed a.test.js › adds']);
});

const junit = (name) =>
  `<?xml version="1.0"?><testsuite name="${name}"><properties/><testcase name="a&lt;b" classname="${name}"/><testcase name="b" classname="${name}"><failure message="x">\u001b[31mx</failure></testcase><testcase name="c" classname="${name}"><skipped/></testcase></testsuite>`;
const trx = (outcome, result) => `\ufeff<?xml version="1.0" encoding="utf-8"?>
<TestRun xmlns="http://microsoft.com/schemas/VisualStudio/TeamTest/2010"><Results><UnitTestResult testId="1" testName="N.C.Adds(a: 1)" outcome="${result}" duration="00:00:00.0001"/><UnitTestResult testId="1" testName="N.C.Later" outcome="NotExecuted"/></Results>
<TestDefinitions><UnitTest id="1"><TestMethod className="N.C" name="Adds"/></UnitTest></TestDefinitions><ResultSummary outcome="${outcome}"><Counters failed="0"/></ResultSummary></TestRun>`;

test.each([
  ['pom.xml', 'api/target/surefire-reports'],
  ['build.gradle', 'api/build/test-results/test'],
])('with a %s, only the reports written by this run are read', async (manifest, folder) => {
  const root = writeFiles(temporaryFolder(), {
    [manifest]: '',
    'new.xml': junit('p.New'),
    [`${folder}/TEST-p.Old.xml`]: junit('p.Old'),
  });
  expect(await testRun(root, `cp new.xml ${folder}/TEST-p.New.xml`)).toMatchObject({
    outcome: 'failed',
    tests: ['failed api/p.New › b', 'passed api/p.New › a<b', 'skipped api/p.New › c'],
  });
});

test('Gradle is told to go on after a failure and never to skip the tests', async () => {
  const { output } = await testRun(
    writeFiles(temporaryFolder(), { gradlew: '#!/bin/sh\necho "$@"\n' }),
    './gradlew test',
  );
  expect(output).toMatch(/^--continue -I .*init\.gradle test/);
});

test('a TRX file is read, and an aborted run has not passed', async () => {
  const run = (text) => testRun(writeFiles(temporaryFolder(), { 'r.trx': text }), 'cp r.trx "$VSTestResultsDirectory"');
  expect(await run(trx('Completed', 'Passed'))).toMatchObject({
    outcome: 'passed',
    tests: ['passed N.C › Adds(a: 1)', 'skipped N.C › Later'],
  });
  expect((await run(trx('Failed', 'Failed'))).outcome).toBe('failed');
  expect((await run(trx('Failed', 'Passed'))).outcome).toBe('unreported');
});

test('a named JUnit file counts only if this run wrote all of it', async () => {
  const root = writeFiles(temporaryFolder(), { 'whole.xml': junit('A'), 'out/junit.xml': junit('A') });
  const outcome = async (command) => (await testRun(root, command, { junit: 'out/junit.xml' })).outcome;
  expect(await outcome('true')).toBe('unreported');
  expect(await outcome('head -c 120 whole.xml > out/junit.xml')).toBe('unreported');
  expect(await outcome('cp whole.xml out/junit.xml')).toBe('failed');
});

test.each([
  ['status="disabled"', 'skipped'],
  ['status="notrun" result="suppressed"', 'skipped'],
  ['status="run" result="skipped"', 'skipped'],
  ['status="fail"', 'failed'],
  ['status="run" result="completed"', 'passed'],
])('a JUnit case with %s has %s', async (attributes, status) => {
  const report = `<testsuite><testcase classname="A" name="a" ${attributes}/></testsuite>`;
  const root = writeFiles(temporaryFolder(), { 'new.xml': report });
  expect((await testRun(root, 'cp new.xml out.xml', { junit: 'out.xml' })).tests).toEqual([`${status} A › a`]);
});

test("Microsoft.Testing.Platform's text gives names if they add up to its summary", async () => {
  const from = '  from /calc/bin/Debug/net10.0/Calc.dll (net10.0|x64)';
  const results = ['passed Adds (a: 1) (1s 3ms)', from, 'failed Multiplies (13ms)', from, 'skipped Later (0ms)', from];
  const summary = ['', 'Test run summary: Failed!', '  total: 3', '  failed: 1', '  succeeded: 1', '  skipped: 1'];
  const run = (lines) => {
    const root = writeFiles(temporaryFolder(), { dotnet: '#!/bin/sh\ncat said\nexit 2\n', said: lines.join('\n') });
    return testRun(root, './dotnet test');
  };
  expect((await run([...results, ...summary])).tests).toEqual([
    'failed tests › Multiplies',
    'passed tests › Adds (a: 1)',
    'skipped tests › Later',
  ]);
  expect(await run([...results.slice(2), ...summary])).toMatchObject({ outcome: 'failed', tests: null });
});
