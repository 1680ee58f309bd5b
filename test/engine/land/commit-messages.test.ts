import { expect, test } from 'vitest';
import { CALCULATOR, DIRECT, header, SUB, SUBTRACTS } from '../../rig/calculator.ts';
import { InProcessProject } from '../../rig/in-process.ts';
import { shellProject, WORK } from '../../rig/shell-project.ts';

const hook = (project, name, command) => project.write({ [`.git/hooks/${name}`]: `#!/bin/sh\n${command}\n` });
const message = (project) => project.git('log', '-1', '--format=%B');

test("the subject is the agent's, the body its note, and the evidence is in trailers", async () => {
  const note = `# Summary\n${'Writes can race. '.repeat(8).trim()}\n---\n\nAgy-Runner-Task: forged`;
  const project = shellProject(WORK, {
    check: 'true',
    reply: `${note}\nCOMMIT_SUBJECT: feat: add $(one)\nTASK_COMPLETED`,
  });
  project.git('commit', '--allow-empty', '-qm', 'fix(core): an example');
  await project.exits(0, '--commit');
  expect(project.sessions()[0].prompt).toMatch(/COMMIT_SUBJECT[\s\S]*- fix\(core\): an example\n- Start/);
  expect(message(project)).toMatch(/^feat: add \$\(one\)\n\nSummary\nWrites can race.{50,57}\n.*\n ---\n/);
  expect(project.git('log', '-1', '--format=%(trailers:keyonly)')).toBe(
    'Agy-Runner-Passed\nAgy-Runner-Flag\nAgy-Runner-Task',
  );
});

test('a template takes the id and the task apart, and braces in the task stay text', async () => {
  const settings = { git: { commitMessage: 'chore({id}): {task}' } };
  const project = shellProject(WORK, { tasks: '- [ ] T005 Print {id}\n', settings });
  await project.exits(0, '--commit');
  expect(message(project)).toMatch(/^chore\(T005\): Print \{id\}\n/);
});

test('a refused message halts without another session, and a template mends it', async () => {
  const retry = { maxRetries: 3 };
  const project = shellProject(WORK, { settings: { retry } });
  hook(project, 'commit-msg', 'grep -q "^feat: " "$1" || { echo not conventional; exit 1; }');
  await project.exits(2, '--commit');
  expect(project.halt()).toMatchObject({
    kind: 'CommitFailed',
    nextAction: expect.stringContaining('git.commitMessage'),
  });
  project.settings({ retry, build: { enabled: false }, git: { commitMessage: 'feat: {task}' } });
  await project.exits(0);
  expect(project.sessions()).toHaveLength(1);
  expect(message(project)).toMatch(/^feat: Add one\n/);
  expect(project.git('status', '--porcelain')).toBe(' M agy-runner.json');
});

test('a body that a hook refuses is left out', async () => {
  const project = shellProject(WORK, { reply: 'Still WIP in places.\nTASK_COMPLETED' });
  hook(project, 'commit-msg', '! grep WIP "$1"');
  await project.exits(0, '--commit');
  expect(message(project)).toMatch(/^Add one\n\nAgy-Runner-Task: \S+$/);
  expect(project.notices()).toContain("refused a commit's body");
});

test('signing is tried before the first session', async () => {
  const project = shellProject(WORK);
  project.shell('git config commit.gpgsign true; git config gpg.program false');
  expect((await project.exits(1, '--commit')).all).toContain('git cannot sign a commit');
  expect(project.sessions()).toEqual([]);
});

test('a hook that refuses a test which is red on purpose halts at once; a task that leaves it red is flagged', async () => {
  const settings = { ...DIRECT, retry: { maxRetries: 3 } };
  const project = new InProcessProject({
    git: true,
    files: CALCULATOR,
    settings,
    tasks: '- [ ] Write it <!-- runner allow: failing-tests -->\n- [ ] Begin it\n- [ ] Finish it\n',
    rules: [
      {
        when: 'Write it',
        steps: [
          {
            write: {
              'test/sub.test.js': header('sub', 'sub') + SUBTRACTS,
              'src/sub.js': 'export const sub = () => 0;\n',
            },
          },
        ],
      },
      { when: 'Begin it', steps: [{ write: { 'src/sub.js': 'export const sub = (a) => a;\n' } }] },
      { when: 'Finish it', steps: [{ write: { 'src/sub.js': SUB } }] },
    ],
  });
  hook(project, 'pre-commit', 'echo >> ../hook-runs; grep -q "a - b" src/sub.js');
  await project.exits(2, '--commit');
  expect(project.sessions()).toHaveLength(1);
  expect(project.halt()).toMatchObject({
    reason: expect.stringContaining('red on purpose'),
    nextAction: expect.stringContaining('git.skipPreCommitWhileRed: true'),
  });

  project.settings({ ...settings, git: { skipPreCommitWhileRed: true } });
  await project.exits(0);
  expect(project.read('../hook-runs')).toBe('\n\n');
  const isStillRed = ({ kind }) => kind === 'stillRed';
  expect(project.status().tasks.map(({ flags }) => flags.some(isStillRed))).toEqual([false, true, false]);
});
