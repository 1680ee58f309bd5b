import { join } from 'node:path';
import { useMemo } from 'react';
import { PHASES } from '../../../engine/log/events.ts';
import { REPORT_FILE } from '../../../engine/log/file-names.ts';
import { type Asked, answersOf } from '../../../engine/log/queries.ts';
import type { RunState, SessionRecord } from '../../../engine/log/state.ts';
import type { Preview } from '../../../engine/run/preview.ts';
import { askerOf } from '../../report/overview.ts';
import type { RunSource } from '../../source.ts';
import { haltLines } from '../../text/halt.ts';
import { runningOwnSession } from '../../text/heartbeat.ts';
import { joinBlocks, linesOf } from '../../text/lines.ts';
import { summaryLines } from '../../text/outcome.ts';
import { overviewLines } from '../../text/preview.ts';
import { bold, cyan, dim } from '../../text/style.ts';
import { type Content, paneOf, wrapped } from '../content/content.ts';
import { EventLog } from '../content/event-log.ts';
import { RunPanes } from '../content/run-panes.ts';
import { attemptContent, promptContent, sessionsContent, unstartedContent } from '../content/task-views.ts';
import { BINDINGS } from '../keys.ts';
import type { Selection } from './use-selection.ts';
import type { View } from './use-view.ts';

const KEY_LABEL_WIDTH = 10;

interface ContentOptions {
  source: RunSource;
  preview: Preview | null;
  shown: View['shown'];
  selection: Selection;
  asking: Asked | undefined;
  width: number;
}

/** What the view pane shows. */
export function useContent({ source, preview, shown, selection, asking, width }: ContentOptions): Content {
  const panes = useMemo(() => new RunPanes(source), [source]);
  const log = useMemo(() => new EventLog(source.openLog()), [source]);
  // These two can be long, and are of things that no longer change.
  const overview = useMemo(() => (preview ? overviewLines(preview.data) : []), [preview]);
  const report = useMemo(() => (shown === 'Report' ? reportLines(source, width) : []), [shown, source, width]);

  const own = ownSessionsFor(source.state, selection);

  switch (shown) {
    case 'Help':
      return wrapped(paneOf(helpLines()));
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

const helpLines = (): string[] =>
  BINDINGS.filter(({ isObvious }) => !isObvious).map(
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
  ...joinBlocks([haltLines(state, width, 'first'), summaryLines(state, width)]),
  dim(`Report: ${join(folder, REPORT_FILE)}`),
];
