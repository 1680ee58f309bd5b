import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { FATAL, git, NO, readRepository } from '../../../src/adapters/git/git.ts';
import { sendDiagnosticsTo } from '../../../src/adapters/process/diagnostics.ts';
import { platform } from '../../../src/adapters/process/platform.ts';
import { GitError } from '../../../src/engine/errors.ts';
import { temporaryFolder, until, writeFiles } from '../../rig/files.ts';

/** A repository in which `git script` runs this shell script. */
function repositoryWith(script) {
  const folder = writeFiles(temporaryFolder(), { script });
  execFileSync('git', ['init', '-q'], { cwd: folder });
  execFileSync('git', ['config', 'alias.script', '!exec sh script'], { cwd: folder });
  return folder;
}

const HANGS = 'echo $$ > pid.new; mv pid.new pid; exec sleep 600';
const LEADS_A_GROUP = 'kill -0 -$PPID 2>/dev/null && echo yes || echo no';

test('git leads a process group of its own', async () => {
  expect((await git(repositoryWith(LEADS_A_GROUP), ['script'])).text).toBe('yes');
});

test('an abort ends a hung git with its children, and is not taken for an answer', async () => {
  const folder = repositoryWith(HANGS);
  const stop = new AbortController();
  const asked = git(folder, ['script'], { allow: [NO, FATAL], abort: stop.signal });
  await until(() => existsSync(join(folder, 'pid')));
  stop.abort();
  await expect(asked).rejects.toThrow();
  const pid = Number(readFileSync(join(folder, 'pid'), 'utf8'));
  await until(async () => (await platform.processes(pid)).length === 0);
});

test('bytes go in and come out as they are, and the command is logged with its exit code', async () => {
  const logged = [];
  sendDiagnosticsTo({ info: (fields) => logged.push(fields) });
  onTestFinished(() => sendDiagnosticsTo(null));
  const bytes = Buffer.from([0xe9, 0, 0xff]);
  expect((await git(repositoryWith('cat'), ['script'], { input: bytes })).bytes).toEqual(bytes);
  expect(logged).toMatchObject([{ args: ['script'], exitCode: 0, milliseconds: expect.any(Number) }]);
});

test('a daemon that a hook leaves behind is not waited for', async () => {
  const { text } = await git(repositoryWith('sleep 600 >&2 & echo $!'), ['script']);
  expect(process.kill(Number(text))).toBe(true);
});

test('a failure is the same error, whether git was run directly or by simple-git', async () => {
  const folder = repositoryWith('');
  const direct = await git(folder, ['rev-parse', '--verify', 'none']).catch((error) => error);
  const read = await readRepository(folder, (each) => each.revparse(['--verify', 'none'])).catch((error) => error);
  expect(direct).toBeInstanceOf(GitError);
  expect(read).toStrictEqual(direct);
  expect(read).toMatchObject({ exitCode: FATAL, printed: direct.printed });
});

test('a missing folder is not taken for an answer, or for a missing git', async () => {
  const folder = join(temporaryFolder(), 'gone');
  await expect(git(folder, ['status'], { allow: [FATAL] })).rejects.toThrow(`there is no folder ${folder}`);
  await expect(readRepository(folder, (repository) => repository.getRemotes())).rejects.toThrow(GitError);
});
