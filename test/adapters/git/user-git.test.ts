import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { simpleGit } from 'simple-git';
import { expect, onTestFinished, test } from 'vitest';
import { sendDiagnosticsTo } from '../../../src/adapters/diagnostics/logger.ts';
import { askGit } from '../../../src/adapters/git/plumbing.ts';
import { userGit } from '../../../src/adapters/git/user-git.ts';
import { platform } from '../../../src/adapters/process/platform.ts';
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
  expect(await userGit(repositoryWith(LEADS_A_GROUP)).ask(['script'])).toBe('yes');
});

test('simple-git still drops the spawn option "detached", so simple-git-process.ts is still needed', async () => {
  const git = simpleGit({ baseDir: repositoryWith(LEADS_A_GROUP), spawnOptions: { detached: true } });
  expect(await git.raw(['script'])).toBe('no\n');
});

test('an abort ends a hung git with its children, and is not taken for an answer', async () => {
  const folder = repositoryWith(HANGS);
  const stop = new AbortController();
  const asked = askGit(['script'], { cwd: folder, abort: stop.signal });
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
  expect(await userGit(repositoryWith('cat')).bytes(['script'], bytes)).toEqual(bytes);
  expect(logged).toMatchObject([{ args: ['script'], exitCode: 0, milliseconds: expect.any(Number) }]);
});
