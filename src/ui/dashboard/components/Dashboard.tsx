import { Box } from 'ink';
import { type ReactElement, useEffect, useState } from 'react';
import { describeRejection } from '../../../engine/log/commands.ts';
import { activeTasks, isWork, openQuestions } from '../../../engine/log/queries.ts';
import type { LaunchRecord, RunState } from '../../../engine/log/state.ts';
import type { Preview } from '../../../engine/run/preview.ts';
import { oneLine } from '../../../engine/text/clean.ts';
import { agentLabel, titleOf } from '../../report/overview.ts';
import { asShown } from '../../report/phases.ts';
import type { RunSource } from '../../source.ts';
import { printable, widthOf } from '../../text/fit.ts';
import { liveOutputOf, runningCheck } from '../../text/heartbeat.ts';
import { sideLanesOf } from '../../text/lanes.ts';
import { bold, cyan, dim, yellow } from '../../text/style.ts';
import type { Controls } from '../controls.ts';
import { useQuestions, useTyping } from '../controls.ts';
import { answerPurpose } from '../field-purposes.ts';
import { useContent } from '../hooks/use-content.ts';
import { useField } from '../hooks/use-field.ts';
import { useScroll, type Viewport } from '../hooks/use-scroll.ts';
import { type Selection, useSelection } from '../hooks/use-selection.ts';
import { useView, type View } from '../hooks/use-view.ts';
import { type KeyReader, useKeys } from '../key-reader.ts';
import { handleKey, hintsFor } from '../keys.ts';
import { hasRoomForLanes, type Layout, layoutFor, type Size } from '../layout.ts';
import { type Choice, liveIndexOf, type ScreenKind, screenKindOf, windowTitleOf } from '../screen.ts';
import { Activity, Lanes } from './Activity.tsx';
import { Footer, Frame } from './Frame.tsx';
import { Header } from './Header.tsx';
import { TaskList } from './TaskList.tsx';
import { TextField } from './TextField.tsx';

interface Props extends Omit<ScreenProps, 'kind'> {
  readonly onWindowTitle: (title: string) => void;
}

/** The root of the tree. */
export function Dashboard({ onWindowTitle, ...screenProps }: Props): ReactElement {
  const { source, preview, title } = screenProps;
  useRunUpdates(source);
  const kind = screenKindOf(source.state, preview);
  const windowTitle = windowTitleOf(source.state, kind, title);
  useEffect(() => onWindowTitle(windowTitle), [onWindowTitle, windowTitle]);

  // A new screen starts afresh, so that a question about the last one cannot be answered on it.
  return <Screen key={`${kind} ${source.state.launch?.id}`} kind={kind} {...screenProps} />;
}

interface ScreenProps {
  readonly kind: ScreenKind;
  readonly source: RunSource;
  readonly preview: Preview | null;
  /** The project and the checklist. */
  readonly title: string;
  /** Said beside the agent's name, such as "simulated". */
  readonly agentNote?: string;
  /** The run belongs to another process, and can only be watched. */
  readonly isReadOnly: boolean;
  /** What the operator has chosen, while it is being carried out. */
  readonly choice: Choice | null;
  readonly size: Size;
  readonly keys: KeyReader;
  readonly onChoose: (choice: Choice) => void;
  readonly onQuit: () => void;
  readonly onSuspend: () => void;
}

/** The preview, the run, the halt or the summary. It holds the state that the keys change and the panes show. */
function Screen(props: ScreenProps): ReactElement {
  const { kind, source, preview, isReadOnly, choice, size } = props;
  const { state } = source;
  const isRunning = kind === 'running';

  const shown = asShown(state);
  const isPlanning = Boolean(state.started?.goal);
  const liveIndex = liveIndexOf(shown, preview);
  const selection = useSelection(shown, liveIndex);
  const inFlight = activeTasks(state);
  const isSelectedInFlight = inFlight.some((task) => task === selection.task);
  const target = isPlanning ? undefined : shown.listing[isSelectedInFlight ? selection.index : liveIndex];
  const watchedTask = isSelectedInFlight ? selection.task : inFlight[0];

  const send = isRunning ? source.send : undefined;
  const choose = isReadOnly || choice !== null ? undefined : props.onChoose;
  const awaited = state.awaitingSince === null ? undefined : openQuestions(state)[0];
  const field = useField(kind === 'halt' ? choose : send, awaited ? answerPurpose(state, awaited) : null);
  const asking = field.purpose?.asking ?? awaited;
  const view = useView(kind, {
    isPlanning,
    isChecking: isRunning && selection.isFollowing && runningCheck(state, watchedTask) !== undefined,
    isAwaiting: awaited !== undefined,
    isAnswering: field.purpose?.asking !== undefined,
  });
  const allLanes = isRunning && !view.isDocument ? sideLanesOf(state) : [];
  const lanes = hasRoomForLanes(size, allLanes.length) ? allLanes : [];
  const layout = layoutFor(size, view, lanes.length);
  const content = useContent({ source, preview, shown: view.shown, selection, asking, width: layout.viewWidth });
  const scroll = useScroll({
    content,
    subject: `${view.shown} ${selection.index} ${selection.attempt?.folder}`,
    layout,
    // Reading back must not be cut short by a check or the next task starting.
    onHold() {
      if (view.isDocument) return;
      selection.pin();
      view.pin();
    },
  });

  const questions = useQuestions(source);
  const rejection = useRejection(state);
  const typing = useTyping(liveOutputOf(state, watchedTask, source.liveOutputs)?.keyboard);
  const controls: Controls = {
    kind,
    state,
    target,
    selection,
    view,
    scroll,
    questions,
    typing,
    field,
    send,
    choose,
    quit: props.onQuit,
    suspend: props.onSuspend,
  };
  useKeys(props.keys, (key) => {
    rejection.dismiss();
    handleKey(controls, key);
  });

  const rowWidth = size.columns - 2;
  return (
    <Box flexDirection="column">
      <Header
        source={source}
        task={watchedTask}
        title={props.title}
        agentNote={props.agentNote}
        badge={badgeOf(props)}
        width={rowWidth}
      />
      <Box>
        {layout.listWidth > 0 && (
          <TaskList state={shown} selected={selection.index} next={preview?.data.next?.line} layout={layout} />
        )}
        {layout.viewWidth > 0 && (
          <ViewPane state={shown} selection={selection} view={view} viewport={scroll.viewport} layout={layout} />
        )}
      </Box>
      {lanes.length > 0 && <Lanes source={source} lanes={lanes} watched={watchedTask} width={rowWidth} />}
      {field.purpose ? (
        <TextField label={field.purpose.label} draft={field.draft} width={rowWidth} />
      ) : (
        <Activity
          kind={kind}
          source={source}
          task={watchedTask}
          choice={choice}
          question={questions.current?.text ?? null}
          alert={typing.isActive ? 'Your keys go to the agent.' : rejection.message}
          width={rowWidth}
        />
      )}
      <Footer hints={hintsFor(controls)} width={rowWidth} />
    </Box>
  );
}

function badgeOf({ kind, isReadOnly }: ScreenProps): string | null {
  if (kind === 'preview') return 'preview';
  return isReadOnly ? 'read-only' : null;
}

const POLL_MS = 125;

/**
 * Renders the component again when the run or its live output has changed. Both change in place, and far more often
 * than a person can read, so they are looked at eight times a second.
 */
function useRunUpdates(source: RunSource): void {
  const [, setVersion] = useState('');
  useEffect(() => {
    let eventCount = 0;
    const unsubscribe = source.subscribe(() => {
      eventCount++;
    });
    const timer = setInterval(() => setVersion(`${eventCount} ${source.alive} ${outputVersion(source)}`), POLL_MS);
    return () => {
      clearInterval(timer);
      unsubscribe();
    };
  }, [source]);
}

function outputVersion({ liveOutputs }: RunSource): string {
  const versions = liveOutputs.map(({ file, bytes, pane, lastOutputAt }) => {
    // Bytes are counted as they arrive and reach the pane a moment later, so the end of a burst is a change too.
    const isSettling = Date.now() - lastOutputAt < 2 * POLL_MS;
    return `${file} ${bytes} ${pane.length} ${isSettling}`;
  });
  return versions.join();
}

/** Why the run refused the last command from this terminal, until that is dismissed. */
function useRejection({ launch }: RunState): { message: string | null; dismiss(): void } {
  const [dismissed, setDismissed] = useState<LaunchRecord['refusal']>(null);
  const refusal = launch?.refusal ?? null;
  const message = refusal && refusal !== dismissed ? describeRejection(refusal) : null;
  return { message, dismiss: () => setDismissed(refusal) };
}

interface ViewPaneProps {
  readonly state: RunState;
  readonly selection: Selection;
  readonly view: View;
  readonly viewport: Viewport;
  readonly layout: Layout;
}

function ViewPane({ state, selection, view, viewport, layout }: ViewPaneProps): ReactElement {
  const isBesideList = layout.listWidth > 0;
  const listed = state.listing[selection.index];
  const captions: string[] = [];
  if (viewport.hasMoreBelow) captions.push(yellow(viewport.hasMoreAbove ? '↑↓ more' : '↓ more'));
  if (!view.isDocument) {
    const whichTask = listed && !isBesideList ? [titleOf(listed, 40)] : [];
    captions.push(...[...whichTask, ...aboutAttempt(selection)].map((text) => dim(printable(text))));
  }
  return (
    <Frame
      title={tabBar(view, layout.viewWidth)}
      caption={captions.join(dim(' · '))}
      rows={viewport.rows}
      width={layout.viewWidth}
      height={layout.height}
      side={isBesideList ? 'right' : 'alone'}
    />
  );
}

/** All the tabs if they fit, and otherwise only the one that is shown. */
function tabBar({ tabs, shown }: View, width: number): string {
  const current = bold(cyan(`[${shown}]`));
  if (shown === 'Help' || shown === 'Question') return current;
  const all = tabs.map((tab) => (tab === shown ? current : dim(tab))).join('  ');
  return widthOf(all) <= width - 2 ? all : current;
}

/** Which attempt this is, how it ended and who made it. */
function aboutAttempt({ task, attempt }: Selection): string[] {
  if (!task || !attempt) return [];
  const facts: string[] = [];
  // Fresh attempts count from 1 again.
  const retries = task.attempts
    .slice(1, task.attempts.indexOf(attempt) + 1)
    .filter(({ number }, indexBefore) => number === 1 && !task.attempts[indexBefore]?.failure?.isFree).length;
  const ofRetry = retries > 0 ? ` of retry ${retries}` : '';
  const outOf = task.attemptsBeforeRetry === 0 ? `/${task.attempts.at(-1)?.number}` : ofRetry;
  if (task.attempts.length > 1) facts.push(`attempt ${attempt.number}${outOf}`);
  if (attempt.failure) facts.push(attempt.failure.kind);
  const session = attempt.sessions.findLast(isWork);
  if (session && attempt.endedAt !== null) facts.push(oneLine(agentLabel(session)));
  return facts;
}
