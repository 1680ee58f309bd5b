import { parse, resolve } from 'node:path';
import { git, splitNul } from '../../adapters/git/plumbing.ts';
import { quote } from '../../engine/checklist/edits.ts';
import { patchFile } from '../../engine/log/file-names.ts';
import { lastSession } from '../../engine/log/queries.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { plural, sum } from '../../engine/text/format.ts';
import { printLines } from '../../ui/plain/print.ts';
import { colourDiff } from '../../ui/text/diff.ts';
import { linesOf } from '../../ui/text/lines.ts';
import { green, red } from '../../ui/text/style.ts';
import { complain } from '../exit.ts';
import type { Flags } from '../project.ts';
import { openSavedRun } from '../saved-run.ts';

/** Each task's saved patch, in order, so that edits the user made in between are not in it. */
export default async function diff(
  flags: Flags & { stat?: boolean; nameOnly?: boolean },
  wanted: string | undefined,
): Promise<number> {
  const { tasks, read } = openSavedRun(flags, wanted);
  const patch = tasks
    .filter(({ state }) => flags.task !== undefined || state !== 'rolledBack')
    .map(({ attempts }) => attempts.map((attempt) => read(patchFile(attempt))).findLast((text) => text !== null) ?? '')
    .join('');
  const unseen = tasks.find((task) => lastSession(task)?.seen === null);
  if (unseen)
    complain(
      `The last session on ${quote(unseen)} is running or was cut off. Its changes show here once the runner has looked at them.`,
    );
  if (patch === '') return 0;
  if (!flags.stat && !flags.nameOnly) {
    // A pipe gets the bytes, for `git apply`; a terminal gets nothing that it would act on.
    if (process.stdout.isTTY) printLines(linesOf(patch).map(colourDiff));
    else process.stdout.write(patch);
    return 0;
  }
  const files = await countLines(patch);
  const width = Math.max(...files.map(({ path }) => path.length));
  const stat = files.map(
    ({ path, added, removed }) => ` ${path.padEnd(width)} | ${green(`+${added}`)} ${red(`-${removed}`)}`,
  );
  const total = ` ${plural(files.length, 'file')} changed, +${sum(files.map(({ added }) => added))} -${sum(files.map(({ removed }) => removed))}`;
  printLines(flags.stat ? [...stat, total] : files.map(({ path }) => path));
  return 0;
}

async function countLines(patch: string): Promise<{ path: string; added: number; removed: number }[]> {
  // Run outside any repository: inside one, git leaves out paths that are not under the current folder.
  const output = await git(['apply', '--numstat', '--recount', '-z'], { cwd: parse(resolve()).root, input: patch });
  const files = new Map<string, { path: string; added: number; removed: number }>();
  for (const [added, removed, ...name] of splitNul(output).map((entry) => entry.split('\t'))) {
    const path = oneLine(name.join(' '), 1000);
    const known = files.get(path) ?? { added: 0, removed: 0 };
    files.set(path, {
      path,
      added: known.added + (Number(added) || 0),
      removed: known.removed + (Number(removed) || 0),
    });
  }
  return [...files.values()].sort((one, other) => one.path.localeCompare(other.path));
}
