import { codeOf, messageOf, UserError } from '../errors.ts';
import { EXIT_CODE, type Halt, HaltError, haltSchema, haltWithCommand } from '../log/halt.ts';
import { maskBySchema } from '../log/masking.ts';
import type { Journal } from '../log/ports.ts';
import { activeTasks } from '../log/queries.ts';
import type { RunEnd } from '../log/state.ts';
import type { RunFolders } from '../manage/ports.ts';
import { maxAttempts } from '../task/failures.ts';
import type { RunPorts } from './ports.ts';
import type { Ending } from './wind-down.ts';
// The events that open and close each launch of a run.

export function logLaunch({ log, settings, options }: Pick<RunPorts, 'log' | 'settings' | 'options'>): void {
  log.record({
    type: 'run.launched',
    launch: options.launchId,
    agent: settings.terminal.agent,
    model: settings.model,
    maxAttempts: maxAttempts(settings),
    maxPauses: settings.limits.maxPausesPerTask,
    checksEnabled: settings.build.enabled,
    jobs: settings.jobs,
    usesKinds: settings.checklist.inferPermissions,
    command: options.resumeCommand,
    kept: options.kept,
  });
  for (const message of options.notices) log.notice('info', message);
}

/** Logs how the launch ended, and writes the report. */
export function logEnd(
  ports: Pick<RunPorts, 'log' | 'files' | 'secrets' | 'options'>,
  { journal, writeReport }: Pick<RunFolders, 'journal' | 'writeReport'>,
  ending: Ending,
  reportFault: (error: unknown) => void,
): RunEnd {
  const { log } = ports;
  let end: RunEnd = { outcome: 'completed', exitCode: EXIT_CODE.done, halt: null, task: null };
  if (ending.outcome === 'stopped') end = { ...end, outcome: 'stopped', exitCode: EXIT_CODE.stopped };
  if (ending.outcome === 'halted') {
    // A deleted run folder shows first as some lesser failure.
    const error = damageTo(journal) ?? ending.error;
    if (!(error instanceof HaltError || error instanceof UserError)) reportFault(error);
    end = haltedEnd(ports, error, ending.task);
  }
  const before = log.state.ended;
  try {
    log.record({ type: 'run.ended', ...end });
    writeReport(log.state);
  } catch (fault) {
    reportFault(fault);
    if (log.state.ended === before) log.recordInMemory({ type: 'run.ended', ...end });
  }
  return log.state.ended ?? end;
}

function damageTo(journal: Journal): unknown {
  try {
    journal.verify();
    return null;
  } catch (damage) {
    return damage;
  }
}

function haltedEnd(
  ports: Pick<RunPorts, 'log' | 'files' | 'secrets' | 'options'>,
  error: unknown,
  workersTask: string | null,
): RunEnd {
  const { state } = ports.log;
  // Masked here too, because it is shown even if the log can no longer be written.
  const halt = maskBySchema(haltSchema, haltFor(ports, error), ports.secrets.mask);
  const neverBegan = halt.kind === 'CannotStart' && !state.launch?.sessionsStarted;
  const exitCode = neverBegan ? EXIT_CODE.cannotStart : EXIT_CODE.halted;
  if (halt.kind === 'CannotStart' || halt.kind === 'ManualTask')
    return { outcome: 'halted', exitCode, halt, task: null };
  const namedTask = error instanceof HaltError ? error.task : null;
  const onlyTask = state.lanes.size === 1 ? activeTasks(state)[0]?.key : undefined;
  return { outcome: 'halted', exitCode, halt, task: namedTask ?? workersTask ?? onlyTask ?? null };
}

function haltFor({ files, options: { resumeCommand } }: Pick<RunPorts, 'files' | 'options'>, error: unknown): Halt {
  if (error instanceof HaltError) return error.halt;
  if (error instanceof UserError) {
    return haltWithCommand('CannotStart', error.message, 'Put that right, then run:', resumeCommand);
  }
  const message = messageOf(error);
  if (isDiskFull(error)) {
    return haltWithCommand('StateDamaged', `The disk is full: ${message}`, 'Free some space, then run:', resumeCommand);
  }
  return haltWithCommand(
    'Exception',
    message,
    `The details are in ${files.locate('run.log')}. To resume:`,
    resumeCommand,
  );
}

/** Node gives a code; git gives only words. */
const isDiskFull = (error: unknown): boolean =>
  ['ENOSPC', 'EDQUOT', 'EFBIG'].includes(codeOf(error) ?? '') || /No space left|quota exceeded/i.test(messageOf(error));
