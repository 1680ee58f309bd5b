import { join } from 'node:path';
import { useMemo } from 'react';
import { PHASES, type RunEvent, taskKeyOf } from '../../../engine/log/events.ts';
import { REPORT_FILE } from '../../../engine/log/file-names.ts';
import { HaltError } from '../../../engine/log/halt.ts';
import { type Asked, activeTasks, answersOf, resumeCommandOf } from '../../../engine/log/queries.ts';
import type { RunState, SessionRecord, TaskRecord } from '../../../engine/log/state.ts';
import type { Preview } from '../../../engine/run/preview.ts';
import { oneLine } from '../../../engine/text/clean.ts';
import { askerOf } from '../../report/overview.ts';
import type { LogReader, RunSource } from '../../source.ts';
import { describeEvent, timeOfDay } from '../../text/events.ts';
import { joinBlocks, linesOf } from '../../text/fit.ts';
import { haltLines } from '../../text/halt.ts';
import { runningOwnSession } from '../../text/heartbeat.ts';
import { summaryLines } from '../../text/outcome.ts';
import { overviewLines } from '../../text/preview.ts';
import { bold, cyan, dim, red } from '../../text/style.ts';
import { type Content, paneOf, RunPanes, wrapped } from '../content/content.ts';
import { attemptContent, promptContent, sessionsContent, unstartedContent } from '../content/task-views.ts';
import { BINDINGS } from '../keys.ts';
import type { Selection } from './use-selection.ts';
import type { View } from './use-view.ts';

const KEY_LABEL_WIDTH = 10;

interface ContentOptions {
  source: RunSource;
  preview: Preview | null;
  view: Pick<View, 'shown' | 'tab'>;
  selection: Selection;
  asking: Asked | undefined;
  width: number;
}

/** What the view pane shows. */
export function useContent({ source, preview, view, selection, asking, width }: ContentOptions): Content {
  const { shown } = view;
  const panes = useMemo(() => new RunPanes(source), [source]);
  const log = useMemo(() => new EventLog(source.openLog()), [source]);
  const { eventCount, base } = source.state;
  // These two can be long, and seldom change.
  const overview = useMemo(() => (preview ? overviewLines(preview.data) : []), [preview]);
  const report = useMemo(
    () => (shown === 'Report' && eventCount > 0 ? reportLines(source, width) : []),
    [shown, source, width, eventCount, base],
  );

  const own = ownSessionsFor(source.state, selection);

  switch (shown) {
    case 'Help':
      return wrapped(paneOf(helpLines(view.tab === 'Diff')));
    case 'Question':
      return wrapped(paneOf(asking ? questionLines(asking) : []));
    case 'Overview':
      return wrapped(paneOf(overview));
    case 'Report':
      return wrapped(paneOf(report));
    case 'Log':
      return wrapped(paneOf(log.linesAbout(selection.task)), 'end');
    default:
      if (preview) return promptContent(paneOf(linesOf(preview.promptOf(selection.index))));
      if (own.length > 0 && (shown === 'Output' || shown === 'Prompt')) return sessionsContent(shown, own, panes);
      if (!selection.attempt) return unstartedContent(shown, source.state.own.check, panes);
      return attemptContent(shown, selection.attempt, panes);
  }
}

const helpLines = (isInDiff: boolean): string[] =>
  BINDINGS.filter(({ isObvious, isOfDiff }) => !isObvious && (isInDiff || !isOfDiff)).map(
    ({ label, help }) => `${bold(cyan(label.padEnd(KEY_LABEL_WIDTH)))} ${help}`,
  );

/** The sessions of the selected phase; or one that is running for the whole list, unless a task has been chosen. */
function ownSessionsFor(state: RunState, { index, isFollowing }: Selection): SessionRecord[] {
  if (state.started?.goal) return state.own.sessions.filter(({ role }) => role === PHASES[index]);
  const running = runningOwnSession(state);
  return running && isFollowing ? [running] : [];
}

function questionLines(asked: Asked): string[] {
  const note = asked.task && answersOf(asked.task).at(-1)?.note;
  const before = note ? [dim('Before that, the agent said:'), ...linesOf(note)] : [];
  return joinBlocks([[bold(askerOf(asked, 300))], linesOf(asked.question), before]);
}

const reportLines = ({ state, folder }: RunSource, width: number): string[] => [
  ...(state.started?.goal && state.ended?.outcome === 'completed'
    ? [bold('The plan is written. To read it and go on, type:'), `  ${cyan(oneLine(resumeCommandOf(state), 2000))}`, '']
    : []),
  ...joinBlocks([haltLines(state, width, 'first'), summaryLines(state, width)]),
  dim(`Report: ${join(folder, REPORT_FILE)}`),
];

/**
 * A run's events as lines for the Log view. Each is described in the state that it led to, so this has a reader and a
 * fold of its own, and each call reads only what was logged since the last.
 */
class EventLog {
  private readonly allLines: string[] = [];
  /** By folder, because a task that is reworded gets a new key and keeps its folder. */
  private readonly linesByFolder = new Map<string, string[]>();
  /** Notices that came while no task was under way. They go to the next one that is. */
  private unclaimed: string[] = [];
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
    const tasks = tasksConcerned(event, state);
    for (const { folder } of tasks) {
      const lines = this.linesByFolder.get(folder) ?? [];
      lines.push(...this.unclaimed, line);
      this.linesByFolder.set(folder, lines);
    }
    if (tasks.length > 0) this.unclaimed = [];
    else if (event.type === 'notice' || event.type === 'sandbox.chosen') this.unclaimed.push(line);
  }
}

/** An event that names no task concerns those that are in flight. */
function tasksConcerned(event: RunEvent, state: RunState): TaskRecord[] {
  const key = taskKeyOf(event);
  if (key === null) return activeTasks(state);
  const task = state.tasks.get(key);
  return task ? [task] : [];
}
