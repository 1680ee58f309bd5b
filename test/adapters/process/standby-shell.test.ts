import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { isWindows } from '../../../src/adapters/process/platform.ts';
import { StandbyShell } from '../../../src/adapters/process/standby-shell.ts';
import { temporaryFolder, writeFiles } from '../../rig/files.ts';

const AWKWARD = `it's "$(touch x)" \\ \`a\` %s\n*é`;

const runNode = (script, { args = [], cwd = '/', env = {} } = {}) =>
  StandbyShell.take().run({ argv: [process.execPath, '-e', script, ...args], cwd, env: { LANG: 'C', ...env } });

describe.skipIf(isWindows)('a standby shell', () => {
  test('passes arguments, variables and the folder on as text, and keeps none for the next command', async () => {
    const cwd = join(writeFiles(temporaryFolder(), { [`${AWKWARD}/a`]: '' }), AWKWARD);
    const script = 'console.log(JSON.stringify([process.argv[1], process.env.WORD, process.cwd()]))';
    const first = await runNode(script, { args: [AWKWARD], cwd, env: { WORD: AWKWARD, UID: '1', 'a-b': '' } });
    expect(JSON.parse(first.stdout)).toEqual([AWKWARD, AWKWARD, cwd]);
    expect(JSON.parse((await runNode(script)).stdout)).toEqual([null, null, '/']);
  });

  test('keeps any bytes of output apart from stderr and the exit code', async () => {
    const bytes = 'Buffer.from(Array.from({ length: 300_000 }, (_, index) => index))';
    const script = `process.stdout.write(${bytes}); console.error('two words'); process.exitCode = 3`;
    const { stdout, ...rest } = await runNode(script);
    expect(stdout.equals(Buffer.from(Array.from({ length: 300_000 }, (_, index) => index)))).toBe(true);
    expect(rest).toEqual({ exitCode: 3, stderr: 'two words' });
  });

  test('that is ended gives no exit code, and is not used again', async () => {
    const shell = StandbyShell.take();
    const finished = shell.run({
      argv: [process.execPath, '-e', 'setInterval(() => {}, 1000)'],
      cwd: '/',
      env: { A: '' },
    });
    process.kill(-shell.pid, 'SIGKILL');
    expect((await finished).exitCode).toBeNull();
    expect((await runNode('')).exitCode).toBe(0);
  });
});
