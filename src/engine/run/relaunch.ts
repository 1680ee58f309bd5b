import { EXIT_CODE } from '../log/halt.ts';
import type { RunEnd } from '../log/state.ts';

/** What the operator has asked of a launch, beyond the flags that they typed. */
export interface Relaunch {
  retryFailed: boolean;
  /** The key of a halted task that is to be ticked although it did not pass. */
  accept: string | null;
}

export interface Launcher {
  /** Resolves with null if the launch must be made again, with the settings read anew. */
  launch(relaunch: Relaunch): Promise<RunEnd | null>;
  askAfterHalt(): Promise<'retry' | 'accept' | 'quit'>;
}

/** Launches a run, and again for as long as the operator answers a halt by retrying or accepting its task. */
export async function launchUntilOver(launcher: Launcher): Promise<RunEnd> {
  let retryFailed = false;
  let accept: string | null = null;
  while (true) {
    const ended = await launcher.launch({ retryFailed, accept });
    if (!ended) continue;
    // After an exception this process cannot be trusted to go on.
    const canGoOn = ended.exitCode === EXIT_CODE.halted && ended.halt?.kind !== 'Exception';
    const answer = canGoOn ? await launcher.askAfterHalt() : 'quit';
    if (answer === 'quit') return ended;
    if (answer === 'retry') retryFailed = true;
    accept = answer === 'accept' ? ended.task : null;
  }
}
