import { printLines } from '../../ui/plain/print.ts';
import { logSections } from '../../ui/text/logs.ts';
import type { Flags } from '../project.ts';
import { openSavedRun } from '../saved-run.ts';

export default async function logs(flags: Flags, wantedRun: string | undefined): Promise<number> {
  const { state, tasks, read } = await openSavedRun(flags, wantedRun);
  const own = flags.task === undefined ? state.own.sessions : [];
  for (const lines of logSections(own, tasks, read)) printLines(lines);
  return 0;
}
