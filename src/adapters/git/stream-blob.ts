import { spawn } from 'node:child_process';
import { text } from 'node:stream/consumers';
import { isWindows } from '../process/platform.ts';
import { type GitCall, GitFailure } from './plumbing.ts';

/** A blob's content as UTF-8, in chunks. Git is held back until each one is taken, so a blob of any size fits. */
export async function* streamBlob(id: string, { cwd, env }: GitCall): AsyncGenerator<string> {
  const child = spawn('git', ['cat-file', 'blob', id], { cwd, env, detached: !isWindows, windowsHide: true });
  const problem = text(child.stderr).catch(String);
  const exitCode = new Promise<number | null>((resolve) => child.on('error', () => resolve(null)).on('close', resolve));
  try {
    yield* child.stdout.setEncoding('utf8');
    if ((await exitCode) !== 0) throw new GitFailure(`git cat-file failed: ${(await problem).trim()}`);
  } finally {
    // The reader may have stopped early.
    child.kill();
  }
}
