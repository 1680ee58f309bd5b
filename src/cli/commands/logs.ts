import { printLines } from '../../ui/plain/print.ts';
import { logSections } from '../../ui/text/logs.ts';
import type { Flags } from '../project.ts';
import { openSavedRun } from '../saved-run.ts';

export default async function logs(flags: Flags, wantedRun: string | undefined): Promise<number> {
  const { tasks, read } = openSavedRun(flags, wantedRun);
  for (const lines of logSections(tasks, read)) printLines(lines);
  return 0;
}
