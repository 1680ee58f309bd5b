import { step } from '../steps.ts';
import { isoTime } from '../text/format.ts';
import type { NewEvent, RunEvent } from './events.ts';
import { applyEvent } from './fold.ts';
import type { Clock, Journal } from './ports.ts';
import type { RunState } from './state.ts';

/** The only way to change a run's state: an event is stored, then folded, then announced. */
export class RunLog {
  constructor(
    readonly state: RunState,
    private readonly journal: Pick<Journal, 'append'>,
    private readonly clock: Pick<Clock, 'now'>,
    private readonly announce: (event: RunEvent) => void = () => {},
  ) {}

  record(event: NewEvent): void {
    this.apply(this.journal.append(this.withTime(event)));
  }

  /** For the end of a launch whose log can no longer be written: the user must still hear how it ended. */
  recordInMemory(event: NewEvent): void {
    this.apply(this.withTime(event));
  }

  /** Tells the user something, once in each launch. */
  notice(level: 'info' | 'warning', message: string): void {
    const wasSaid = this.state.notices.some((notice) => notice.message === message);
    if (!wasSaid) this.record({ type: 'notice', level, message });
  }

  private withTime({ type, ...fields }: NewEvent): RunEvent {
    return { type, at: isoTime(this.clock.now()), ...fields } as RunEvent;
  }

  private apply(event: RunEvent): void {
    applyEvent(this.state, event);
    this.announce(event);
  }
}

/** A step that only logs an event. */
export const logStep = step(({ log, event }: { log: RunLog; event: NewEvent }) => log.record(event));

/** The input of `logStep`, for an event that has no fields. */
export const logging =
  (type: `run.${'awaiting' | 'halting' | 'paused' | 'unpaused'}`) =>
  ({ context }: { context: { ports: { log: RunLog } } }): { log: RunLog; event: NewEvent } => ({
    log: context.ports.log,
    event: { type },
  });
