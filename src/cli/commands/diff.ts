import { once } from 'node:events';
import { type RunDiff, readRunDiff } from '../../adapters/workspace/run-diff.ts';
import { quote } from '../../engine/checklist/edits.ts';
import { lastSession } from '../../engine/log/queries.ts';
import { printLines } from '../../ui/plain/print.ts';
import { colourDiff, countByFile, isBinaryData, statLines } from '../../ui/text/diff.ts';
import { linesOf } from '../../ui/text/lines.ts';
import { complain } from '../exit.ts';
import type { Flags } from '../project.ts';
import { openSavedRun } from '../saved-run.ts';

type DiffFlags = Flags & { stat?: boolean; nameOnly?: boolean };

export default async function diff(flags: DiffFlags, wantedRun: string | undefined): Promise<number> {
  const { project, state, tasks } = await openSavedRun(flags, wantedRun);
  const unseen = tasks.find((task) => lastSession(task)?.seen === null);
  if (unseen) {
    complain(
      `The last session on ${quote(unseen)} is running or was cut off. Its changes show here once the runner has looked at them.`,
    );
  }
  const shown = tasks.filter((task) => flags.task !== undefined || task.state !== 'rolledBack');
  const runDiff = await readRunDiff(project, state, shown);
  const files = countByFile(runDiff.changes);
  if (flags.stat) printLines(statLines(files));
  else if (flags.nameOnly) printLines(files.map(({ path }) => path));
  else await printPatch(runDiff);
  return 0;
}

/** A pipe gets the bytes, for `git apply`. A terminal gets nothing that it would act on. */
async function printPatch({ patch }: RunDiff): Promise<void> {
  let wasMasked = false;
  for await (const { bytes, isMasked } of patch()) {
    wasMasked ||= isMasked;
    if (process.stdout.isTTY)
      printLines(
        linesOf(bytes.toString())
          .filter((line) => !isBinaryData(line))
          .map(colourDiff),
      );
    else if (!process.stdout.write(bytes)) await once(process.stdout, 'drain');
  }
  if (wasMasked) complain('Secrets are masked in this patch, so applying it would not give the same files.');
}
