import type { Command } from '../log/commands.ts';
import { EXIT_CODE } from '../log/halt.ts';
import type { RunEnd } from '../log/state.ts';

/** What the operator has asked of a launch, beyond the flags that they typed. */
export interface Relaunch {
  retryFailed: boolean;
  /** The key of a halted task that is to be ticked although it did not pass. */
  accept: string | null;
  command: Command | null;
}

/** A command, such as a hint, is a retry with something said first. */
export type AfterHalt = 'retry' | 'accept' | 'quit' | Command;

export interface Launcher {
  /** Resolves with null if the launch must be made again, with the settings read anew. */
  launch(relaunch: Relaunch): Promise<RunEnd | null>;
  askAfterHalt(): Promise<AfterHalt>;
}

/** Launches a run, and again for as long as the operator answers a halt by retrying or accepting its task. */
export async function launchUntilOver(launcher: Launcher): Promise<RunEnd> {
  const relaunch: Relaunch = { retryFailed: false, accept: null, command: null };
  while (true) {
    const ended = await launcher.launch({ ...relaunch });
    relaunch.command = null;
    if (!ended) continue;
    // After an exception this process cannot be trusted to go on.
    const canGoOn = ended.exitCode === EXIT_CODE.halted && ended.halt?.kind !== 'Exception';
    const answer = canGoOn ? await launcher.askAfterHalt() : 'quit';
    if (answer === 'quit') return ended;
    if (answer !== 'accept') relaunch.retryFailed = true;
    relaunch.accept = answer === 'accept' ? ended.task : null;
    if (typeof answer === 'object') relaunch.command = answer;
  }
}
