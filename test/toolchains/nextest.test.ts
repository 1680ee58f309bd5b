import { expect, test } from 'vitest';
import { PROJECTS } from './projects/python-go-rust.ts';
import { projectWithTools } from './tools.ts';

const { files, code, tests, first, feature } = PROJECTS.cargo;
const CONFIG = '.config/nextest.toml';

test.concurrent.each(['cargo nextest run', 'make test'])(
  'under "%s", a test that is broken or filtered out is named',
  async (command) => {
    const project = projectWithTools({
      files: {
        ...files,
        [CONFIG]: '[profile.default]\nstatus-level = "fail"\nretries = 1\n',
        Makefile: 'test:\n\tcargo nextest run\n',
      },
      tasks: '- [ ] Add subtraction\n- [ ] Speed it up\n',
      settings: { retry: { maxRetries: 1 }, verification: { proof: true } },
      rules: [
        { when: 'Add subtraction', steps: [{ replace: [code, ...feature] }, { replace: [tests, ...first] }] },
        { times: 1, steps: [{ replace: [code, 'a * b', 'a * b + 1'] }] },
        { steps: [{ replace: [CONFIG, 'retries = 1', 'default-filter = "not test(multiplies)"'] }] },
      ],
    });
    await project.exits(2, '--one-shot', '--test', command);
    expect([project.marks(), project.flags(), project.events('attempt.proved')[0].proof.result]).toEqual([
      'x!',
      [],
      'tested',
    ]);
    expect(project.failures()).toEqual(['TestsFailed', 'TestsTampered']);
    for (const { failure } of project.events('attempt.failed')) expect(failure.message).toContain('multiplies');
  },
);
