import { once } from 'node:events';
import { join } from 'node:path';
import { RunFollower } from '../../adapters/store/follower.ts';
import { viewRunFolder } from '../../adapters/store/run-files.ts';
import { runFolder } from '../../adapters/store/runs.ts';
import { REPORT_FILE } from '../../engine/log/file-names.ts';
import { canShowDashboard } from '../../ui/dashboard/terminal.ts';
import { followPlain } from '../../ui/plain/follow.ts';
import { outputWidth, printLines } from '../../ui/plain/print.ts';
import type { RunSource } from '../../ui/source.ts';
import { statusLines } from '../../ui/text/status.ts';
import { STOP_SIGNALS } from '../exit.ts';
import { type Flags, loadProject, projectTitle } from '../project.ts';
import { chooseRun } from '../saved-run.ts';

export default async function attach(flags: Flags, wantedRun: string | undefined): Promise<number> {
  const project = loadProject(flags);
  const runId = await chooseRun(project, flags, wantedRun);
  const follower = await RunFollower.open(project.stateFolder, runId);
  const source: RunSource = {
    ...viewRunFolder(runFolder(project.stateFolder, runId)),
    state: follower.state,
    subscribe: (listener) => follower.subscribe(listener),
    get alive() {
      return follower.alive;
    },
    get liveOutputs() {
      return follower.liveOutputs;
    },
  };
  if (canShowDashboard()) await watchOnScreen(source, follower, projectTitle(project));
  else await watchInLines(source, follower);
  return 0;
}

async function watchOnScreen(source: RunSource, follower: RunFollower, title: string): Promise<void> {
  const signalled = stopSignal();
  const { FullScreen } = await import('../../ui/dashboard/full-screen.tsx');
  const screen = new FullScreen({ source, title, isReadOnly: true });
  try {
    // A run that has ended may be resumed, so it is followed until the operator leaves.
    await Promise.race([screen.waitForChoice(), signalled, follower.follow(() => false)]);
  } finally {
    screen.close();
  }
}

async function watchInLines(source: RunSource, follower: RunFollower): Promise<void> {
  const signalled = stopSignal();
  const printStatus = (): void =>
    printLines(statusLines(source.state, source.alive, outputWidth(), join(source.folder, REPORT_FILE)));
  printStatus();
  if (!source.alive) return;
  followPlain(source);
  await Promise.race([signalled, follower.follow(() => !source.alive)]);
  printStatus();
}

const stopSignal = (): Promise<unknown> => Promise.race(STOP_SIGNALS.map((signal) => once(process, signal)));
