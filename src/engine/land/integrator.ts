import { quote } from '../checklist/edits.ts';
import { attemptUnderWay, taskOf } from '../log/queries.ts';
import { sleep } from '../log/sleep.ts';
import { isReadyToLand, passingTrial } from '../log/stage.ts';
import type { Submission, TaskRecord } from '../log/state.ts';
import type { Assignment } from '../task/assignment.ts';
import { CONFLICTS_BEFORE_TURN, conflictsLost } from '../task/failures.ts';
import type { Integrated, Integrator } from '../task/messages.ts';
import { areOtherLanesBusy } from './blame.ts';
import { tickAndCommit } from './complete.ts';
import { land } from './land.ts';
import { lookAheadUntilFirst } from './look-ahead.ts';
import { openTask } from './open-task.ts';
import type { LandPorts } from './ports.ts';
import { proveCandidate } from './prove-candidate.ts';
import type { QueueEntry } from './queue.ts';
import { Queue } from './queue.ts';
import { catchUp } from './rebase.ts';
import { Slots } from './slots.ts';
import { tryCandidate } from './try-candidate.ts';

/** How long a task waits each time that another lane stands in the way of its checks. Then it waits for a turn alone. */
const WAITS_FOR_LANES_MS = [5000, 15_000, 45_000];
const POLL_MS = 250;

/** It alone moves the head. Candidates are checked side by side, each on top of those before it, and land in order. */
export class LaneIntegrator implements Integrator {
  private readonly queue: Queue;
  private readonly head = new Slots(() => 1);
  /** The head may be half changed, so nothing more is done to it. The run is about to halt. */
  private hasFaulted = false;

  constructor(private readonly ports: LandPorts) {
    this.queue = new Queue(ports.slots.limit);
  }

  open(assignment: Assignment, signal: AbortSignal): Promise<Integrated> {
    return this.atHead(signal, () => openTask(this.ports, assignment, signal).then(() => 'judged'));
  }

  async catchUp(assignment: Assignment, signal: AbortSignal): Promise<Integrated> {
    const task = taskOf(this.ports.log.state, assignment.item.key);
    if (conflictsLost(task) >= CONFLICTS_BEFORE_TURN) {
      this.ports.log.notice('info', `${quote(task)} keeps meeting conflicts, so it gets a turn alone.`);
      await this.queue.takeTurn(task.key, signal);
    }
    return this.atHead(signal, () => catchUp(this.ports, assignment, signal).then(() => 'judged'));
  }

  async integrate(assignment: Assignment, signal: AbortSignal): Promise<Integrated> {
    const { ports, queue } = this;
    const task = taskOf(ports.log.state, assignment.item.key);
    if (task.state === 'verified')
      return this.atHead(signal, () => tickAndCommit(ports, assignment.workspace, task, signal).then(() => 'judged'));
    for (let waits = 0; ; waits++) {
      const { submission } = attemptUnderWay(task);
      if (!submission) throw new Error('a task was to be landed that has no candidate');
      const entry: QueueEntry = {
        task,
        submission,
        isLanding: landsIfItPasses(ports, task, submission),
        redTree: null,
      };
      const outcome = await queue.during(entry, signal, () => this.tryAndLand(assignment, entry, signal));
      if (outcome !== 'blocked') return outcome;
      ports.log.notice('info', `Another lane seems to hold something that the checks need, so ${quote(task)} waits.`);
      const milliseconds = WAITS_FOR_LANES_MS[waits] ?? Number.POSITIVE_INFINITY;
      // No new task starts while none lands, so the other lanes fall idle.
      if (waits >= WAITS_FOR_LANES_MS.length) await queue.takeTurn(task.key, signal);
      await waitForOtherLanes(ports, task, milliseconds, signal);
    }
  }

  prove(assignment: Assignment, signal: AbortSignal): Promise<void> {
    return this.ports.slots.share(signal, () => proveCandidate(this.ports, assignment, signal));
  }

  endTurn({ item }: Assignment): void {
    this.queue.endTurn(item.key);
  }

  private async tryAndLand(
    assignment: Assignment,
    entry: QueueEntry,
    signal: AbortSignal,
  ): Promise<Integrated | 'blocked'> {
    const { ports } = this;
    const { submission, isLanding } = entry;
    const look = isLanding ? await lookAheadUntilFirst(ports, this.queue, entry, assignment, signal) : null;
    for (;;) {
      const next = await this.atHead(signal, () => land(ports, assignment, submission, signal));
      if (next !== 'needsTrial') return next;
      const tried = await tryCandidate(ports, assignment, submission, look, signal);
      if (tried !== 'passed') return tried;
      if (!isLanding) return 'judged';
    }
  }

  private atHead<const Outcome>(signal: AbortSignal, action: () => Promise<Outcome>): Promise<Outcome | 'reassigned'> {
    return this.head.alone(signal, async () => {
      if (this.hasFaulted) return 'reassigned';
      try {
        return await action();
      } catch (error) {
        this.hasFaulted = true;
        throw error;
      }
    });
  }
}

/** Before its first trial this is a forecast. A wrong one costs a run of the checks. */
function landsIfItPasses({ settings }: Pick<LandPorts, 'settings'>, task: TaskRecord, submission: Submission): boolean {
  const passed = passingTrial(attemptUnderWay(task), submission, null);
  if (passed) return isReadyToLand(submission, passed);
  return !settings.phases.review && !(settings.verification.proof && task.baseline.tests.passed > 0);
}

async function waitForOtherLanes(
  { log, clock }: Pick<LandPorts, 'log' | 'clock'>,
  task: TaskRecord,
  maxMilliseconds: number,
  signal: AbortSignal,
): Promise<void> {
  const deadline = clock.now() + maxMilliseconds;
  while (areOtherLanesBusy(log.state, task) && clock.now() < deadline) await sleep(clock, POLL_MS, signal);
}
