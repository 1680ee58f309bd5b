import { EventEmitter } from 'node:events';
import { createActor, toPromise } from 'xstate';
import type { Settings } from '../config/schema.ts';
import { codeOf, HaltError, messageOf, UserError } from '../errors.ts';
import type { Ports } from '../ports.ts';
import { renderReport } from '../report/markdown.ts';
import { isoTime } from '../text/format.ts';
import { createChart, type Ending, type StepName, type Steps } from './chart.ts';
import { Run, type RunOptions } from './context.ts';
import type { EventOf, RunEvent } from './events.ts';
import { REPORT_FILE } from './file-names.ts';
import { EXIT, type Halt } from './kinds.ts';
import { routeOf } from './route.ts';
import type { RunState } from './state.ts';
import { assess } from './steps/assess.ts';
import { check } from './steps/check.ts';
import { awaitDecision, decide, watchEdits } from './steps/checklist-edits.ts';
import { collectWork } from './steps/collect.ts';
import { failTask } from './steps/fail.ts';
import { inspect } from './steps/inspect.ts';
import { finish, open } from './steps/open.ts';
import { prepare } from './steps/prepare.ts';
import { pause, ready, wait } from './steps/ready.ts';
import { recover } from './steps/recover.ts';
import { select } from './steps/select.ts';
import { runSession } from './steps/session.ts';
import { accept, confirm, settle } from './steps/settle.ts';
import { abandon, windDown } from './steps/wind-down.ts';

export type Command = 'stop' | 'skip' | 'togglePause' | 'retryNow' | 'acceptEdits' | 'restoreChecklist';

/** One launch of a run. It emits each event once it is in the log, and takes the operator's commands. */
export class Engine extends EventEmitter<{ event: [RunEvent]; step: [StepName]; fault: [unknown] }> {
  private readonly run: Run;
  private readonly actor;
  /** Leaving a state aborts its step but does not wait for it, so the next step does. */
  private inFlight: Promise<unknown> = Promise.resolve();
  private fault: unknown;

  constructor(ports: Ports, settings: Settings, options: RunOptions, state: RunState) {
    super();
    const run = new Run(ports, settings, options, state, (event) => this.emit('event', event));
    const steps = stepsOf(run);
    this.run = run;
    this.actor = createActor(
      createChart({
        perform: (name, signal) => {
          const step = this.inFlight.then(() => {
            signal.throwIfAborted();
            this.emit('step', name);
            return steps[name](signal);
          });
          this.inFlight = step.catch(() => {});
          return step;
        },
        route: () => routeOf(run.task, run.maxAttempts),
        windDown: () =>
          this.inFlight
            .then(() => windDown(run))
            .catch((error: unknown) => {
              this.emit('fault', error);
            }),
      }),
    );
  }

  get state(): RunState {
    return this.run.state;
  }

  get pauseRequested(): boolean {
    return this.run.pauseRequested;
  }

  /** Resolves with the last event, or with null if the launch must be made again with the settings read anew. */
  async start(): Promise<EventOf<'run.ended'> | null> {
    const watcher = this.run.options.attended
      ? setInterval(() => this.guarded(() => watchEdits(this.run)), 1000)
      : undefined;
    const ending = await toPromise(this.actor.start()).catch(
      (error: unknown): Ending => ({ outcome: 'halted', error }),
    );
    clearInterval(watcher);
    if (ending.outcome === 'relaunch') return null;
    const error = ending.outcome === 'halted' ? ending.error : this.fault;
    return this.end(error === undefined ? ending.outcome : 'halted', error);
  }

  send(command: Command): void {
    const { run, actor } = this;
    if (actor.getSnapshot().status !== 'active') return;
    const actions: Record<Command, () => void> = {
      stop: () => actor.send({ type: 'STOP' }),
      skip: () => actor.send({ type: 'SKIP' }),
      togglePause: () => run.togglePause(),
      retryNow: () => run.state.wait && run.record({ type: 'wait.ended', early: true }),
      acceptEdits: () => decide(run, true),
      restoreChecklist: () => decide(run, false),
    };
    this.guarded(actions[command]);
  }

  /** Halts on a fault that arose outside any step. */
  fail(error: unknown): void {
    this.fault ??= error;
    this.send('stop');
  }

  private guarded(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.fail(error);
    }
  }

  private end(outcome: EventOf<'run.ended'>['outcome'], error: unknown): EventOf<'run.ended'> {
    const { run } = this;
    const halt = outcome === 'halted' ? this.haltFor(error) : null;
    const halted = halt?.kind === 'CannotStart' && run.tally.sessions === 0 ? EXIT.cannotStart : EXIT.halted;
    const exitCode = { completed: EXIT.done, stopped: EXIT.stopped, halted }[outcome];
    const event = { type: 'run.ended', at: isoTime(Date.now()), outcome, exitCode, halt } as const;
    try {
      run.record(event);
      run.ports.files.write(REPORT_FILE, renderReport(run.state));
    } catch (fault) {
      // With no log to write to, the user must still hear how the run ended.
      this.emit('fault', fault);
      if (!run.state.ended) run.absorb(event);
    }
    return run.state.ended ?? event;
  }

  private haltFor(thrown: unknown): Halt {
    const { options, ports } = this.run;
    let error = thrown;
    try {
      // A deleted run folder shows first as some lesser failure.
      ports.journal.verify();
    } catch (cause) {
      error = cause;
    }
    if (error instanceof HaltError) return error.halt;
    if (error instanceof UserError)
      return { kind: 'CannotStart', reason: error.message, nextAction: `Put that right, then run: ${options.command}` };
    this.emit('fault', error);
    const message = ports.secrets.mask(messageOf(error));
    if (['ENOSPC', 'EDQUOT', 'EFBIG'].includes(codeOf(error) ?? '') || /No space left|quota exceeded/i.test(message)) {
      return {
        kind: 'StateDamaged',
        reason: `The disk is full: ${message}`,
        nextAction: `Free some space, then run: ${options.command}`,
      };
    }
    return {
      kind: 'Exception',
      reason: message,
      nextAction: `The details are in ${ports.files.locate('run.log')}. To resume: ${options.command}`,
    };
  }
}

const stepsOf = (run: Run): Steps => ({
  recovering: () => recover(run),
  preparing: (signal) => prepare(run, signal),
  selecting: () => select(run),
  deciding: (signal) => awaitDecision(run, signal),
  opening: (signal) => open(run, signal),
  readying: (signal) => ready(run, signal),
  waiting: (signal) => wait(run, signal),
  backingOff: (signal) => wait(run, signal),
  paused: (signal) => pause(run, signal),
  planning: (signal) => runSession(run, 'plan', signal),
  implementing: (signal) => runSession(run, 'implement', signal),
  reviewing: (signal) => runSession(run, 'review', signal),
  collecting: () => collectWork(run, run.task).then(() => 'collected'),
  inspecting: () => inspect(run),
  checking: (signal) => check(run, signal),
  assessing: () => assess(run),
  confirming: (signal) => confirm(run, signal),
  accepting: () => accept(run),
  settling: (signal) => settle(run, signal),
  failing: () => failTask(run),
  abandoning: () => abandon(run),
  finishing: (signal) => finish(run, signal),
});
