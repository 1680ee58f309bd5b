import type { RunnerExit } from '../adapters/socket/background-runner.ts';
import type { RunClient } from '../adapters/socket/run-client.ts';
import { readRefusedStart } from '../adapters/store/refused-start.ts';
import type { Project } from '../engine/checklist/project.ts';
import { commandOn } from '../engine/goal/approval.ts';
import { EXIT_CODE } from '../engine/log/halt.ts';
import type { RunState } from '../engine/log/state.ts';
import { plainText } from '../engine/text/clean.ts';
import { formatClock, showCommand } from '../engine/text/format.ts';
import { cyan } from '../ui/text/style.ts';
import { complain } from './exit.ts';
import type { Flags } from './project.ts';

// What the commands have in common that start a runner in the background.

/** An exit code, or `left` if the run goes on without this command. */
export type RunResult = number | 'left';

export const exitCodeFor = (result: RunResult): number => (result === 'left' ? EXIT_CODE.done : result);

/** As Ctrl+C. `interruption` is the one that `runInBackground` was given, for a runner that is not connected yet. */
export function interruptRunner(client: RunClient, interruption: AbortController): void {
  client.connection?.post({ type: 'interrupt' });
  interruption.abort();
}

/** Prints what a runner has said, and returns the code to exit with. */
export function passOn({ code, stdout, stderr }: RunnerExit): number {
  process.stdout.write(stdout);
  process.stderr.write(stderr);
  if (code === null) complain('The runner was killed.');
  return code ?? EXIT_CODE.halted;
}

/** What to tell somebody who leaves a live run. */
export function leavingLines({ started }: RunState, project: Project, flags: Flags): string[] {
  const where = (['workspace', 'config'] as const).flatMap((name) => (flags[name] ? [`--${name}`, flags[name]] : []));
  const command = (...words: string[]): string => cyan(plainText(showCommand(['agy-runner', ...words, ...where])));
  const run = started ? `Run ${started.runId}` : 'The run';
  const needsApproval = started?.goal && !flags.runsPlan;
  return [
    `${run} goes on in the background.`,
    `  To open its dashboard: ${command('attach')}`,
    `  To wait for its end:   ${command('status', '--wait')}`,
    `  To stop it:            ${command('stop')}`,
    ...(needsApproval
      ? [plainText(`When the plan is written, approve it with: ${commandOn(project, 'approve')}`)]
      : []),
  ];
}

/** Null unless the project's last start in the background was refused. */
export function describeRefusedStart({ stateFolder }: Project): string | null {
  const refused = readRefusedStart(stateFolder);
  return refused ? `The last run could not start, at ${formatClock(refused.at, Date.now())}: ${refused.reason}` : null;
}
