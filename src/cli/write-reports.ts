import type { SecretKeeper } from '../adapters/secrets/keeper.ts';
import { runFiles, viewRunFolder } from '../adapters/store/run-files.ts';
import { REPORT_FILE, REPORT_PAGE } from '../engine/log/file-names.ts';
import type { RunState } from '../engine/log/state.ts';
import { renderReport } from '../ui/report/markdown.ts';
import { renderPage } from '../ui/report/page/page.ts';

/** Writes `report.md` and `report.html` in a run's folder. */
export function writeReports(folder: string, state: RunState, secrets: SecretKeeper): void {
  const files = runFiles(folder, secrets);
  files.writeMasked(REPORT_FILE, renderReport(state));
  // It is masked piece by piece, because an escaped secret would no longer be known.
  files.writeDurable(REPORT_PAGE, renderPage(state, { ...viewRunFolder(folder), mask: secrets.mask }));
}
