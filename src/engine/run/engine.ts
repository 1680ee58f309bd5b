import { EventEmitter } from 'node:events';
import { type Actor, createActor, isMachineSnapshot, toPromise } from 'xstate';
import { acceptEdits, askAboutEdits, restoreChecklist } from '../checklist/edit-review.ts';
import type { Settings } from '../config/schema.ts';
import { DiskFullError, isDiskFull, messageOf, UserError } from '../errors.ts';
import { Slots } from '../land/slots.ts';
import type { CommandOutcome } from '../log/commands.ts';
import {
  type Command,
  type CommandSource,
  commandSchema,
  NO_RUNNER_AT_THE_TIME,
  receiptSchema,
} from '../log/commands.ts';
import type { RunEvent } from '../log/events.ts';
import { EXIT_CODE, type Halt, HaltError, haltSchema, haltWithCommand } from '../log/halt.ts';
import { maskBySchema } from '../log/masking.ts';
import type { Journal } from '../log/ports.ts';
import { activeTasks, wasKilled } from '../log/queries.ts';
import { RunLog } from '../log/run-log.ts';
import type { RunEnd, RunState } from '../log/state.ts';
import { addTask } from '../manage/add.ts';
import { rejectionOf, waitingWith } from '../manage/commands.ts';
import { managePorts, type RunFolders } from '../manage/ports.ts';
import { stopSteps } from '../steps.ts';
import { maxAttempts } from '../task/failures.ts';
import type { Ending } from './ending.ts';
import { type RunMessage, runMachine } from './machine.ts';
import type { LaunchAdapters, LaunchOptions, RunPorts } from './ports.ts';

type EndPorts = Pick<RunPorts, 'log' | 'files' | 'secrets' | 'options' | 'head'>;

interface EngineEvents {
  /** An event is in the log. */
  event: [RunEvent];
  /** One of the machines has moved. For diagnosis only. */
  transition: [{ machine: string; state: unknown }];
  /** An error that no halt describes in full. For diagnosis only. */
  fault: [unknown];
}

const receiptIn = (written: unknown): string | undefined => receiptSchema.safeParse(written).data?.receipt;

/** One launch of a run. It emits each event once it is in the log, and takes commands. */
export class Engine extends EventEmitter<EngineEvents> {
  private readonly ports: RunPorts;
  private readonly actor: Actor<typeof runMachine>;
  private readonly reportFault = (error: unknown): void => void this.emit('fault', error);

  /** `state` is the fold of the run's log so far, which must have its `run.started`. */
  constructor(
    private readonly adapters: RunFolders & LaunchAdapters,
    settings: Settings,
    options: LaunchOptions,
    readonly state: RunState,
  ) {
    super();
    const log = new RunLog(state, adapters.journal, adapters.clock, (event) => this.announce(event));
    const { agents, syntax, approval, base, takeUsersEdits, hasUsersEdits } = adapters;
    const { isPlanUnattended: isUnattended, waitsForAnswers, kept } = options;
    this.ports = {
      ...managePorts(adapters, settings, options.rules, log),
      ...{ agents, syntax, approval, base, takeUsersEdits, hasUsersEdits, options },
      slots: new Slots(() => (state.haveChecksCollided ? 1 : (settings.build.concurrency ?? settings.jobs))),
      goalOptions: { isUnattended, jobs: options.jobsOfPlan, waitsForAnswers, wantsAudit: kept.audit ?? null },
    };
    const killedLaunch = wasKilled(state) ? (state.launch?.id ?? null) : null;
    this.actor = createActor(runMachine, {
      input: { ports: this.ports, killedLaunch, reportFault: this.reportFault },
      clock: adapters.clock,
      inspect: (inspection) => {
        if (inspection.type !== '@xstate.snapshot' || !isMachineSnapshot(inspection.snapshot)) return;
        this.emit('transition', { machine: inspection.snapshot.machine.id, state: inspection.snapshot.value });
      },
    });
  }

  /** Resolves with how the launch ended, or with null if it must be made again with the settings read anew. */
  async start(): Promise<RunEnd | null> {
    const { adapters, ports } = this;
    const stopWatching = [adapters.inbox.watch(() => this.guarded(() => this.readInbox()))];
    if (ports.options.attended) {
      stopWatching.push(adapters.checklist.watch(() => this.guarded(() => askAboutEdits(ports))));
    }
    const ending = await this.runToEnd();
    for (const stop of stopWatching) stop();
    return ending.outcome === 'relaunch' ? null : logEnd(ports, adapters, ending, this.reportFault);
  }

  /** The log says whether it was accepted. Null if the launch is ending. */
  send(command: Command, source: CommandSource, receipt?: string): CommandOutcome | null {
    return this.guarded(() => this.take(command, source, receipt)) ?? null;
  }

  /** Tells the user something, unless the launch has ended. */
  notice(message: string): void {
    if (!this.state.ended) this.guarded(() => this.ports.log.notice('info', message));
  }

  /** Halts on a fault that arose outside any step. */
  fail(error: unknown): void {
    this.tell({ type: 'FAULT', error });
  }

  private async runToEnd(): Promise<Ending> {
    const { log, options } = this.ports;
    try {
      logLaunch(this.ports);
      // A command is meant for the run as it stood when it was sent.
      for (const written of this.adapters.inbox.take()) {
        const command = commandSchema.safeParse(written).data ?? null;
        const reason = NO_RUNNER_AT_THE_TIME;
        log.record({ type: 'command.rejected', command, source: 'inbox', reason, receipt: receiptIn(written) });
      }
      if (options.command) this.judge(options.command, 'terminal', []);
      return await toPromise(this.actor.start());
    } catch (error) {
      await stopSteps(this.actor.system);
      return { outcome: 'halted', error, task: null };
    }
  }

  private readInbox(): void {
    const { log } = this.ports;
    for (const written of this.adapters.inbox.take()) {
      const command = commandSchema.safeParse(written).data;
      if (command) this.take(command, 'inbox', receiptIn(written));
      else log.record({ type: 'command.rejected', command: null, source: 'inbox', reason: 'it is no command' });
    }
  }

  private take(command: Command, source: CommandSource, receipt?: string): CommandOutcome | null {
    const snapshot = this.actor.getSnapshot();
    if (this.state.ended || !snapshot.matches('working')) return null;
    const working = snapshot.context.working.map(({ item }) => item.key);
    return this.judge(command, source, working, receipt);
  }

  private judge(command: Command, source: CommandSource, working: string[], receipt?: string): CommandOutcome {
    const { log } = this.ports;
    const reason = rejectionOf(command, source, this.state, working) ?? this.add(command);
    if (reason !== null) {
      log.record({ type: 'command.rejected', command, source, reason, receipt });
      return { refusal: reason };
    }
    log.record({ type: 'command.accepted', command, source, receipt });
    if (command.type === 'retryNow') {
      for (const task of waitingWith(this.state, command.task, working))
        log.record({ type: 'wait.ended', task, early: true });
    }
    if (command.type === 'acceptEdits') acceptEdits(this.ports);
    if (command.type === 'restoreChecklist') restoreChecklist(this.ports);
    return { refusal: null };
  }

  /** Appends the command's task, if it has one. Returns why the plan cannot take it. */
  private add(command: Command): string | null {
    try {
      if (command.type === 'add' || command.type === 'revise') addTask(this.ports, command, { isLive: true });
      return null;
    } catch (error) {
      if (error instanceof UserError) return error.message;
      throw error;
    }
  }

  /** The machines hear of a command only from the log. */
  private announce(event: RunEvent): void {
    this.emit('event', event);
    // The run may go on for hours, and whoever is told of the question will look for it there.
    if (event.type === 'task.asked' || event.type === 'plan.asked') this.adapters.writeReport(this.state);
    if (event.type === 'checklist.decided') this.tell({ type: 'CHECKLIST_DECIDED' });
    if (event.type === 'wait.ended' && event.early && event.task !== null)
      this.tell({ type: 'WAIT_ENDED', task: event.task });
    if (event.type !== 'command.accepted') return;
    const { command } = event;
    if (command.type === 'stop') this.tell({ type: 'STOP' });
    if (command.type === 'resume') this.tell({ type: 'RESUME' });
    if (command.type === 'answer') this.tell({ type: 'ANSWERED' });
    if (command.type === 'redo' || command.type === 'undo') this.tell({ type: 'REOPEN' });
    if (command.type === 'add' || command.type === 'revise') this.tell({ type: 'ADDED' });
    if (command.type === 'skip') this.tell({ type: 'SKIP', task: command.task });
  }

  private tell(message: RunMessage): void {
    if (this.actor.getSnapshot().status === 'active') this.actor.send(message);
  }

  private guarded<T>(action: () => T): T | undefined {
    try {
      return action();
    } catch (error) {
      this.fail(error);
      return undefined;
    }
  }
}

// The events that open and close each launch of a run.

function logLaunch({ log, settings, options }: Pick<RunPorts, 'log' | 'settings' | 'options'>): void {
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
    agentFlags: options.agentFlags,
    flagsDigest: options.flagsDigest,
  });
  log.record({ type: 'sandbox.chosen', ...options.sandbox });
  for (const message of options.notices) log.notice('info', message);
}

/** Logs how the launch ended, and writes the report. */
function logEnd(
  ports: EndPorts,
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
    if (!(error instanceof HaltError || error instanceof UserError || error instanceof DiskFullError))
      reportFault(error);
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

function haltedEnd(ports: EndPorts, error: unknown, workersTask: string | null): RunEnd {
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

function haltFor({ files, head, options: { resumeCommand } }: EndPorts, error: unknown): Halt {
  if (error instanceof HaltError) return error.halt;
  const message = messageOf(error);
  // Git does not always give the cause, as in "unable to write new index file".
  const folder = error instanceof DiskFullError ? error.folder : head.findFullDisk(isDiskFull(error));
  if (folder !== null || isDiskFull(error)) {
    const cause = error instanceof DiskFullError ? '' : ` ${message}`;
    const reason = folder === null ? `The disk is full: ${message}` : new DiskFullError(folder).message + cause;
    return haltWithCommand('StateDamaged', reason, 'Free some space, then run:', resumeCommand);
  }
  if (error instanceof UserError)
    return haltWithCommand('CannotStart', message, 'Put that right, then run:', resumeCommand);
  return haltWithCommand(
    'Exception',
    message,
    `The details are in ${files.locate('run.log')}. To resume:`,
    resumeCommand,
  );
}
