import { HaltError } from '../../errors.ts';
import type { Run } from '../context.ts';
import type { TaskRecord } from '../state.ts';
import { isStill } from '../work.ts';
import { reviewEdits } from './checklist-edits.ts';
import { collectWork } from './collect.ts';
import { markFailed } from './fail.ts';
import { trailerOf, untick } from './settle.ts';

/** Opens the launch in the log, and rolls forward whatever the last one left half done. */
export async function recover(run: Run): Promise<'recovered' | 'settingsRestored'> {
  const { state, options, settings, ports } = run;
  const breath = run.crashed ? ports.files.lastBreath() : null;
  const task = state.current;

  run.record({
    type: 'run.launched',
    launch: options.launch,
    agent: settings.terminal.agent,
    model: settings.model,
    maxAttempts: run.maxAttempts,
    maxPauses: settings.limits.maxPausesPerTask,
    checksEnabled: settings.build.enabled,
    command: options.command,
  });
  for (const message of options.notices) run.notice('info', message);

  const restored = task ? await collectWork(run, task, breath?.at) : [];
  const atDeath = breath?.checklist;
  reviewEdits(run, typeof atDeath === 'string' ? () => run.checklist.parse(atDeath) : undefined);
  // This launch read the settings that the agent wrote.
  if (restored.some((path) => path === options.settingsFile)) return 'settingsRestored';

  if (task?.halt && run.crashed && run.checklist.read().byKey.get(task.key)?.status === 'running') {
    markFailed(run, task.key, task.halt);
    if (!settings.retryFailedTasks) throw new HaltError(task.halt);
  }
  if (task?.state === 'verified' && (await needsVerifyingAgain(run, task))) {
    untick(run, task.key);
    run.record({ type: 'task.unverified', task: task.key });
  }
  return 'recovered';
}

async function needsVerifyingAgain(run: Run, task: TaskRecord): Promise<boolean> {
  const wasAccepted = task.flags.some(({ kind }) => kind === 'operatorAccepted');
  if (wasAccepted || !task.verifiedTree || (await run.ports.repository?.has(trailerOf(run, task)))) return false;
  return !(await isStill(run, task.verifiedTree));
}
