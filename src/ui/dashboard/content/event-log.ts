import { type RunEvent, taskKeyOf } from '../../../engine/log/events.ts';
import { HaltError } from '../../../engine/log/halt.ts';
import { activeTasks } from '../../../engine/log/queries.ts';
import type { RunState, TaskRecord } from '../../../engine/log/state.ts';
import type { LogReader } from '../../source.ts';
import { describeEvent, timeOfDay } from '../../text/events.ts';
import { dim, red } from '../../text/style.ts';

/**
 * A run's events as lines for the Log view. Each is described in the state that it led to, so this has a reader and a
 * fold of its own, and each call reads only what was logged since the last.
 */
export class EventLog {
  private readonly allLines: string[] = [];
  /** By folder, because a task that is reworded gets a new key and keeps its folder. */
  private readonly linesByFolder = new Map<string, string[]>();
  private damage: string | null = null;

  constructor(private readonly reader: LogReader) {}

  /** The lines about a task, or all of them if there is no task. */
  linesAbout(task: TaskRecord | undefined): readonly string[] {
    if (this.damage === null) this.catchUp();
    const lines = task ? (this.linesByFolder.get(task.folder) ?? []) : this.allLines;
    return this.damage === null ? lines : [...lines, red(this.damage)];
  }

  private catchUp(): void {
    try {
      this.reader.read((event) => this.add(event));
    } catch (error) {
      if (!(error instanceof HaltError)) throw error;
      this.damage = error.halt.reason;
    }
  }

  private add(event: RunEvent): void {
    const { state } = this.reader;
    const description = describeEvent(event, state);
    if (description === null) return;
    const line = `${dim(timeOfDay(event.at))} ${description}`;
    this.allLines.push(line);
    for (const { folder } of tasksConcerned(event, state)) {
      const lines = this.linesByFolder.get(folder) ?? [];
      lines.push(line);
      this.linesByFolder.set(folder, lines);
    }
  }
}

/** An event that names no task concerns those that are in flight. */
function tasksConcerned(event: RunEvent, state: RunState): TaskRecord[] {
  const key = taskKeyOf(event);
  if (key === null) return activeTasks(state);
  const task = state.tasks.get(key);
  return task ? [task] : [];
}
