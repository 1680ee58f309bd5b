import { tmpdir } from 'node:os';
import { messageOf } from '../../engine/errors.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { platform } from '../process/platform.ts';
import { spawnOnPipes } from '../process/spawn.ts';

type OnFailure = (problem: string) => void;

/**
 * Keeps the machine from sleeping, and returns how to let it sleep again. Whatever holds it awake waits on a pipe, so
 * it ends with the runner even if that is killed. `onFailure` is called at most once.
 */
export function keepAwake(onFailure: OnFailure): () => void {
  const way = platform.keepAwake;
  return way.kind === 'program' ? holdByProgram(way.argv, onFailure) : holdByRequest(way.set, onFailure);
}

function holdByRequest(set: (staysAwake: boolean) => Promise<void>, onFailure: OnFailure): () => void {
  let isOver = false;
  set(true).catch((error: unknown) => {
    if (!isOver) onFailure(messageOf(error));
  });
  return () => {
    isOver = true;
    // If this fails, the request still ends with the runner.
    set(false).catch(() => {});
  };
}

function holdByProgram(argv: string[], onFailure: OnFailure): () => void {
  const [program] = argv;
  const child = spawnOnPipes({ argv, cwd: tmpdir(), env: process.env });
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
