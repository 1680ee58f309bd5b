import { join } from 'node:path';
import { REPORT_FILE } from '../engine/log/file-names.ts';
import type { RunState } from '../engine/log/state.ts';
import { outputWidth, printLines } from '../ui/plain/print.ts';
import { outcomeLines } from '../ui/text/outcome.ts';
import { statusLines } from '../ui/text/status.ts';
import type { Flags } from './project.ts';

/** Prints how a launch has ended. `folder` is the run's. */
export function printSummary(state: RunState, folder: string, { json, quiet }: Flags): void {
  // A plan that has been written is shown next.
  if (json || (state.started?.goal && state.ended?.outcome === 'completed')) return;
  const report = join(folder, REPORT_FILE);
  if (!quiet) printLines(['']);
  printLines(
    state.ended ? outcomeLines(state, outputWidth(), report) : statusLines(state, false, outputWidth(), report),
  );
}
