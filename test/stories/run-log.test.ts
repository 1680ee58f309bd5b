import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { withCustomAgent } from '../rig/agent-session.ts';
import { linesOf, REPOSITORY } from '../rig/files.ts';
import { adds, Project } from '../rig/project.ts';

const logOf = (project) => linesOf(join(project.runFolder(), 'run.log')).map((line) => JSON.parse(line));

test('run.log has each spawn and exit, what the screen showed, and each signal, and no secret', async () => {
  // JSON writes the quote and the backslash differently, which must not hide the value from the mask.
  const secret = 'hunter"two\\hunter';
  const project = new Project({ rules: [adds('one')], env: { API_TOKEN: secret } });
  await project.exits(0, '--interactive', '--test', `true '${secret}'`);
  const log = logOf(project);
  const spawnOf = (word) => log.find(({ msg, argv }) => msg === 'spawn' && argv.join(' ').includes(word));
  const linesAbout = ({ child }, message) => log.filter((line) => line.msg === message && line.child === child);

  const probe = spawnOf('agy --version');
  expect(linesAbout(probe, 'exit')).toMatchObject([{ code: 0, signal: null, milliseconds: expect.any(Number) }]);

  const agent = spawnOf('--dangerously-skip-permissions');
  expect(agent.cwd).toBe(project.root);
  expect(linesAbout(agent, 'screen').map(({ state }) => state.kind)).toContain('ready');
  expect(linesAbout(agent, 'status code').map(({ status }) => status.state)).toEqual([
    'blocked',
    'idle',
    'working',
    'done',
  ]);
  expect(log).toContainEqual(expect.objectContaining({ msg: 'signal', signal: 'terminate', pids: [agent.child] }));

  expect(spawnOf("true '").argv.at(-1)).toContain("true '[secret]'");
  expect(project.everythingSaved()).not.toContain('hunter');
});

test('a stack trace in run.log names source files and their lines', async () => {
  // The next snapshot fails, which the runner has no better word for than an exception.
  const project = withCustomAgent('echo x > one.lua; rm -r .antigravity/snapshots*; echo TASK_COMPLETED');
  await project.exits(2);
  const { stack } = logOf(project).find(({ msg }) => msg === 'fault').err;
  expect(logOf(project).at(-1)).toMatchObject({ msg: 'run.ended', level: 40, halt: { kind: 'Exception' } });
  expect(stack).not.toContain('/dist/');
  const [, file, line, column] = /(src\/[\w/-]+\.ts):(\d+):(\d+)/.exec(stack);
  const source = readFileSync(join(REPOSITORY, file), 'utf8').split('\n');
  expect(source[line - 1].slice(column - 1)).toMatch(/^new \w*(Error|Failure)\(/);
});
