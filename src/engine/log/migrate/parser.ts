import { FORMAT_VERSION, type RunEvent, runEventSchema } from '../events.ts';
import { FORMAT_1, parseStored, type StoredEvent } from './format-1.ts';
import { FORMAT_2 } from './format-2.ts';
import { NO_MEMORY_1, upgradeFrom1 } from './upgrade-1.ts';
import { NO_MEMORY_2, upgradeFrom2 } from './upgrade-2.ts';

/** The log was written in a format that this build does not know yet. */
export class NewerFormatError extends Error {
  constructor(readonly version: number) {
    super(`format version ${version}`);
  }
}

/** Reads the lines of one log in order, in any known format, and gives events of the current one. */
export class LogParser {
  /** The format that the lines are in. Null until the first has been read. */
  storedVersion: number | null = null;
  private memory1 = NO_MEMORY_1;
  private memory2 = NO_MEMORY_2;

  /** A line of an older format may stand for several events, or for none. Throws if it is no event that belongs there. */
  parse(line: string): RunEvent[] {
    const written = JSON.parse(line);
    const isFirst = this.storedVersion === null;
    if (isFirst && written.version > FORMAT_VERSION) throw new NewerFormatError(written.version);
    this.storedVersion ??= written.version === 1 || written.version === 2 ? written.version : FORMAT_VERSION;
    const events = (written.type === 'run.started') === isFirst ? this.eventsOf(written) : null;
    if (!events) throw new Error('not an event that belongs there');
    return events;
  }

  private eventsOf(written: { type: string }): RunEvent[] | null {
    try {
      if (this.storedVersion === FORMAT_VERSION) return [runEventSchema.parse(written)];
      const old = this.storedVersion === 1 ? this.asFormat2(written) : parseStored(FORMAT_2, written);
      const { events, memory } = upgradeFrom2(old, this.memory2);
      this.memory2 = memory;
      return events;
    } catch {
      return null;
    }
  }

  private asFormat2(written: { type: string }): StoredEvent<typeof FORMAT_2> {
    const { event, memory } = upgradeFrom1(parseStored(FORMAT_1, written), this.memory1);
    this.memory1 = memory;
    return event;
  }
}
