import { TASK_TRAILER } from '../../../engine/land/commit-message.ts';
import { oneLine } from '../../../engine/text/clean.ts';
import type { CommitTarget } from './target.ts';

const SUBJECTS_SHOWN = 8;

/** The first lines of the latest commits, other than merges and the runner's own. */
export async function recentSubjectsIn(target: CommitTarget): Promise<string[]> {
  const byPeople = ['--no-merges', '--basic-regexp', '--invert-grep', `--grep=^${TASK_TRAILER}: `];
  const shape = ['--no-show-signature', '--ignore-missing', '--format=%s', `-${SUBJECTS_SHOWN}`];
  const subjects = (await target.run(['log', ...byPeople, ...shape, 'HEAD', '--'])).text;
  return subjects.split('\n').flatMap((subject) => oneLine(subject, 100) || []);
}
