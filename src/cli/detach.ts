import { runInBackground } from '../adapters/socket/background-runner.ts';
import { RunClient } from '../adapters/socket/run-client.ts';
import type { Project } from '../engine/checklist/project.ts';
import type { RunEvent } from '../engine/log/events.ts';
import { EXIT_CODE } from '../engine/log/halt.ts';
import { followJson, followPlain } from '../ui/plain/follow.ts';
import { printLines } from '../ui/plain/print.ts';
import type { RunResult } from './background.ts';
import { interruptRunner, leavingLines, passOn } from './background.ts';
import { onStopSignal } from './exit.ts';
import type { Flags } from './project.ts';
import type { Job } from './runner.ts';
import { printSummary } from './summary.ts';

// `--detach`.

/** A run that gets this far has passed all that could refuse its start, calibration included. */
const SIGNS_OF_START: RunEvent['type'][] = [
  'session.started',
  'task.completed',
  'wait.started',
  'run.awaiting',
  'run.paused',
  'checklist.questioned',
];

/** Starts a runner in the background, and shows its events until the run is under way, or has ended. */
export async function detach(project: Project, flags: Flags): Promise<RunResult> {
  const client = new RunClient(project.stateFolder, 'follower');
  const interruption = new AbortController();
  let stopPrinting = (): void => {};
  const hasStarted = new Promise<'started' | 'hungUp'>((resolve) => {
    client.on('run', (run) => {
      stopPrinting();
      const stopFollowing = flags.json ? followJson(run) : flags.quiet ? null : followPlain(run);
      stopPrinting = () => stopFollowing?.();
      run.subscribe(({ type }) => SIGNS_OF_START.includes(type) && !interruption.signal.aborted && resolve('started'));
    });
    onStopSignal((signal) => {
      if (signal === 'SIGHUP') resolve('hungUp');
      else interruptRunner(client, interruption);
    });
  });
  const ending = await Promise.race([
    hasStarted,
    runInBackground<Job>(client, { flags, first: null }, interruption.signal),
  ]);
  stopPrinting();
  client.close();
  const { run } = client;
  if (typeof ending === 'string') {
    if (run && !flags.json) printLines(['', ...leavingLines(run.state, project, flags)]);
    return 'left';
  }
  if (run && ending.code !== EXIT_CODE.cannotStart) printSummary(run.state, run.folder, flags);
  return passOn(ending);
}
