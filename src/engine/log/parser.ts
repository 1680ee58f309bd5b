import { FORMAT_VERSION, type RunEvent, runEventSchema } from './events.ts';
import { format1EventSchema } from './format-1.ts';
import { NO_UPGRADE_MEMORY, upgradeEvent } from './upgrade.ts';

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
  private format1: ReturnType<typeof format1EventSchema> | undefined;
  private memory = NO_UPGRADE_MEMORY;

  /** Throws if the line is no event, or is one that does not belong at this place. */
  parse(line: string): RunEvent {
    const written = JSON.parse(line);
    const isFirst = this.storedVersion === null;
    if (isFirst && written.version > FORMAT_VERSION) throw new NewerFormatError(written.version);
    this.storedVersion ??= written.version === 1 ? 1 : FORMAT_VERSION;
    const event = this.storedVersion === 1 ? this.upgrade(written) : runEventSchema.safeParse(written).data;
    if (!event || (event.type === 'run.started') !== isFirst) throw new Error('not an event that belongs there');
    return event;
  }

  private upgrade(written: unknown): RunEvent | undefined {
    this.format1 ??= format1EventSchema();
    const old = this.format1.safeParse(written).data;
    if (!old) return undefined;
    const { event, memory } = upgradeEvent(old, this.memory);
    this.memory = memory;
    return event;
  }
}
