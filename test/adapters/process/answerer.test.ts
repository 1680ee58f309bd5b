import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { answererOf } from '../../../src/adapters/process/systems/answerer.ts';
import { REPOSITORY, temporaryFolder, until } from '../../rig/files.ts';
import { isAlive } from '../../rig/project.ts';

const TOOL = [
  process.execPath,
  '-e',
  `console.log('A banner');
  require('readline').createInterface(process.stdin).on('line', (line) => {
    if (line === 'die') process.stderr.write('out of memory', () => process.exit(3));
    else if (line === 'pid') console.log('done:' + process.pid + '\\r');
    else if (line === 'refuse') console.log('failed:access denied');
    else if (line !== 'hang') console.log('done:' + line.toUpperCase());
  });`,
];

test('one start of the tool answers every request, in order, and a refusal does not end it', async () => {
  const ask = answererOf(TOOL);
  const pid = await ask('pid');
  const [one, refused, two] = await Promise.allSettled([ask('one'), ask('refuse'), ask('two')]);
  expect([one.value, two.value]).toEqual(['ONE', 'TWO']);
  expect(refused.reason.message).toContain('said: access denied');
  expect(await ask('pid')).toBe(pid);
  await expect(ask('die')).rejects.toThrow();
});

test('a tool that dies fails its open requests with its last words, and is started anew for the next', async () => {
  const ask = answererOf(TOOL);
  const pid = await ask('pid');
  await expect(ask('die')).rejects.toThrow('ended without an answer (out of memory)');
  expect(await ask('pid')).not.toBe(pid);
  await expect(ask('die')).rejects.toThrow();
});

test('a tool that is silent or missing is an error', async () => {
  await expect(answererOf(TOOL, 1)('hang')).rejects.toThrow('did not answer in time');
  await expect(answererOf([join(temporaryFolder(), 'absent')])('pid')).rejects.toThrow('cannot be started');
});

test('an idle tool does not keep its owner alive, and ends with it', async () => {
  const module = pathToFileURL(join(REPOSITORY, 'src/adapters/process/systems/answerer.ts'));
  const owner = `import { answererOf } from '${module}'; console.log(await answererOf(${JSON.stringify(TOOL)})('pid'));`;
  const pid = Number(execFileSync(process.execPath, ['--import=tsx', '--input-type=module', '-e', owner]));
  expect(pid).toBeGreaterThan(0);
  await until(async () => !(await isAlive(pid)));
});
