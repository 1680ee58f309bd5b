import { stripVTControlCharacters } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { failed, passed } from '../../../src/engine/verify/judgement.ts';
import { STAGES } from '../../../src/engine/verify/stages/stages.ts';
import { renderReport } from '../../../src/ui/report/markdown.ts';
import { evidenceLines } from '../../../src/ui/text/evidence.ts';
import { TOKEN } from '../../rig/calculator.ts';
import { InProcessProject } from '../../rig/in-process.ts';

/** All that a new stage needs: it runs the checks on a copy without the change, and has a flag of its own. */
const withoutChange = {
  id: 'withoutChange',
  async judge({ changes, checks }, _policy, { runInCopy }) {
    const overrides = Object.fromEntries(changes.map(({ path, before }) => [path, before && { blob: before }]));
    const results = await runInCopy({ purpose: 'proof', description: 'without the change', overrides }, checks);
    const data = { takenOut: Object.keys(overrides), outcomes: results.map(({ outcome }) => outcome) };
    const flags = [{ kind: 'unproven', message: 'no check needs the change' }];
    return passed('Proof', 'the checks ran without the change', { data, flags });
  },
};

function projectWith(stage, contents) {
  STAGES.push(stage);
  onTestFinished(() => void STAGES.pop());
  return new InProcessProject({
    tasks: '- [ ] Add it\n',
    rules: [{ steps: [{ write: { 'a.lua': 'x = 1\n' } }] }],
    settings: { build: { commands: [{ name: 'build', command: 'true' }] }, retry: { maxRetries: 0 } },
    ...contents,
  });
}

test("a new stage's finding and flag reach status --json and the Checks view, and the flag the report", async () => {
  const project = projectWith(withoutChange);
  const { code, summary } = await project.run();
  expect(code).toBe(0);
  expect(project.status().tasks[0].findings.at(-1)).toEqual({
    stage: 'withoutChange',
    name: 'Proof',
    result: 'passed',
    detail: 'the checks ran without the change',
    data: { takenOut: ['a.lua'], outcomes: ['passed'] },
  });
  expect(summary).toContain('⚑ unproven (task line:1): no check needs the change');
  expect(renderReport(project.state())).toContain('no check needs the change');
  const view = evidenceLines(project.events('task.verified')[0].evidence).map(stripVTControlCharacters);
  expect(view).toContainEqual(expect.stringMatching(/^✓ Proof +the checks ran without the change$/));
});

test("a new stage's failure reaches the halt, and a secret in its data does not reach the log", async () => {
  const failure = { kind: 'TestsFailed', message: 'no test needs the change' };
  const stage = { id: 'withoutChange', judge: async () => failed('Proof', failure, { data: { tests: [TOKEN] } }) };
  const project = projectWith(stage, { files: { '.env': `GITHUB_TOKEN=${TOKEN}\n` } });
  expect(await project.run()).toMatchObject({ code: 2, all: expect.stringContaining(failure.message) });
  const finding = project.status().tasks[0].findings.at(-1);
  expect(finding).toMatchObject({ stage: 'withoutChange', result: 'failed', data: { tests: [expect.any(String)] } });
  expect(JSON.stringify(project.events('attempt.failed'))).not.toContain(TOKEN);
});
