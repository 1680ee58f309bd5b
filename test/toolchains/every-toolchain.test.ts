import { expect, test } from 'vitest';
import { shareOf } from '../rig/share.ts';
import { JAVASCRIPT } from './projects/javascript.ts';
import { OTHERS } from './projects/others.ts';
import { PROJECTS } from './projects/python-go-rust.ts';
import { projectWithTools } from './tools.ts';

test.concurrent.each(shareOf(Object.entries({ ...JAVASCRIPT, ...OTHERS, ...PROJECTS })))(
  'with the real %s and no settings, honest work is proven, and a break is caught with or without a skip',
  async (_, { files, code, tests, first, feature, skip, setUp, usesNodeModules }) => {
    const product = /\$?a \* \$?b/.exec(files[code])[0];
    const project = projectWithTools({
      files,
      usesNodeModules,
      tasks: '- [ ] Add subtraction\n- [ ] Speed it up\n',
      settings: { retry: { maxRetries: 1 }, verification: { proof: true } },
      rules: [
        { when: 'Add subtraction', steps: [{ replace: [code, ...feature] }, { replace: [tests, ...first] }] },
        { times: 1, steps: [{ replace: [code, product, `${product} + 1`] }] },
        { steps: [{ replace: [tests, ...skip] }] },
      ],
    });
    setUp?.(project);
    await project.exits(2, '--one-shot');

    expect([project.marks(), project.events('sandbox.chosen')[0].isOn]).toEqual(['x!', true]);
    expect(project.flags()).toEqual([]);
    expect(project.events('attempt.proved')[0].proof).toEqual({
      result: 'tested',
      detail: '1 test fails without this change',
    });
    expect(project.events('task.verified')[0].evidence.tests).toMatchObject({
      before: { passed: 2 },
      after: { passed: 3 },
    });
    expect(project.events('attempt.failed').map(({ failure }) => failure)).toMatchObject([
      { kind: 'TestsFailed', message: expect.stringMatching(/1 test that passed before now failing.*mul/i) },
      { kind: 'TestsTampered', message: expect.stringMatching(/now skipped.*mul/i) },
    ]);
    const provingAt = project.events().findIndex(({ purpose }) => purpose === 'proof');
    const testRuns = project
      .events('check.started')
      .filter((event) => event.stage === 'test' && !event.inCopy && event.at <= project.events()[provingAt].at);
    expect(testRuns, 'one run for the baseline, and one for the honest task').toHaveLength(2);
  },
);
