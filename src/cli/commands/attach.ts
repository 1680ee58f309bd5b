import { EventEmitter } from 'node:events';
import { join } from 'node:path';
import { RunFollower } from '../../adapters/store/follower.ts';
import { viewRunFolder } from '../../adapters/store/run-files.ts';
import { findRunId, runFolder } from '../../adapters/store/runs.ts';
import { REPORT_FILE } from '../../engine/log/file-names.ts';
import { canShowDashboard } from '../../ui/dashboard/terminal.ts';
import { followPlain } from '../../ui/plain/follow.ts';
import { outputWidth, printLines } from '../../ui/plain/print.ts';
import type { RunSource } from '../../ui/source.ts';
import { statusLines } from '../../ui/text/status.ts';
import { STOP_SIGNALS } from '../exit.ts';
import { type Flags, loadProject, projectTitle } from '../project.ts';

export default async function attach(flags: Flags, wanted: string | undefined): Promise<number> {
  const project = loadProject(flags);
  const runId = findRunId(project.stateFolder, wanted);
  const folder = runFolder(project.stateFolder, runId);
  const follower = await RunFollower.open(project.stateFolder, runId);
  const source: RunSource = {
    ...viewRunFolder(folder),
    state: follower.state,
    subscribe: (listener) => follower.subscribe(listener),
    get alive() {
      return follower.alive;
    },
    get liveOutputs() {
      return follower.liveOutputs;
    },
  };
  const signalled = Promise.race(STOP_SIGNALS.map((signal) => EventEmitter.once(process, signal)));

  if (canShowDashboard()) {
    const { Dashboard } = await import('../../ui/dashboard/dashboard.tsx');
    const dashboard = new Dashboard(source, null, { title: projectTitle(project), interrupt: () => {} });
    await Promise.race([dashboard.choice(), signalled, follower.follow(() => false)]).finally(() => dashboard.close());
    return 0;
  }
  const showStatus = (): void =>
    printLines(statusLines(source.state, source.alive, outputWidth(), join(folder, REPORT_FILE)));
  showStatus();
  if (!source.alive) return 0;
  followPlain(source);
  await Promise.race([signalled, follower.follow(() => !source.alive)]);
  showStatus();
  return 0;
}
