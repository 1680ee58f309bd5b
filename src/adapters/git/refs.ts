import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Refs } from '../../engine/task/ports.ts';
import { git } from './git.ts';
import type { Location } from './locate.ts';

/** `%(HEAD)` is a star for the branch that is checked out here. */
const FORMAT = '%(HEAD) %(refname) %(objectname) %(if)%(worktreepath)%(then)checked-out%(end)';
/** The runner makes and moves these itself, in other runs too. */
const RUNNERS_BRANCHES = 'refs/heads/agy-runner/';

export async function readRefs({ top, gitFolder }: Location): Promise<Refs> {
  const args = ['for-each-ref', `--format=${FORMAT}`, 'refs/heads', 'refs/tags', 'refs/stash'];
  const listed = (await git(top, args)).text;
  // The file holds a commit's id if no branch is checked out.
  const refs: Refs = new Map([['HEAD', readFileSync(join(gitFolder, 'HEAD'), 'utf8').replace('ref: ', '').trim()]]);
  for (const [, star, name = '', id = '', checkedOut] of listed.matchAll(/^(.) (\S+) (\w+) (.*)$/gm)) {
    const isCurrent = star === '*';
    if (isCurrent) refs.set('HEAD', name);
    const isOthers = !isCurrent && (checkedOut !== '' || name.startsWith(RUNNERS_BRANCHES));
    refs.set(name, isOthers ? null : id);
  }
  return refs;
}
