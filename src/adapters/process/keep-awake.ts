import { tmpdir } from 'node:os';
import { oneLine } from '../../engine/text/clean.ts';
import { platform } from './platform.ts';
import { spawnOnPipes } from './spawn.ts';

/**
 * Keeps the machine from sleeping, and returns how to let it sleep again. The helper waits on a pipe, so it ends with
 * the runner even if that is killed. `onFailure` is called at most once.
 */
export function keepAwake(onFailure: (problem: string) => void): () => void {
  const [program] = platform.keepAwake;
  const child = spawnOnPipes({ argv: platform.keepAwake, cwd: tmpdir(), env: process.env });
  let isOver = false;
  let printed = '';
  const fail = (problem: string): void => {
    if (!isOver) onFailure(problem);
    isOver = true;
  };
  child.stdout.resume();
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    printed ||= oneLine(text, 100);
  });
  child.on('error', () => fail(`${program} cannot be started`));
  child.on('close', (code) => fail(`${program} ended: ${printed || `exit code ${code}`}`));
  return () => {
    isOver = true;
    child.stdin.end();
  };
}
