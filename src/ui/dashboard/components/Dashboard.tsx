import { Box } from 'ink';
import { type ReactElement, useEffect, useMemo, useReducer, useRef, useState } from 'react';
import type { Command } from '../../../engine/log/commands.ts';
import { describeRejection } from '../../../engine/log/commands.ts';
import { activeTasks, openQuestions } from '../../../engine/log/queries.ts';
import type { LaunchRecord, RunState } from '../../../engine/log/state.ts';
import type { DiffComment } from '../../../engine/manage/comments.ts';
import type { Preview } from '../../../engine/run/preview.ts';
import { asShownOnDashboard } from '../../report/phases.ts';
import type { RunSource } from '../../source.ts';
import { printable, truncate, wrap } from '../../text/fit.ts';
import { liveOutputOf, runningCheck } from '../../text/heartbeat.ts';
import { sideLanesOf } from '../../text/lanes.ts';
import { yellow } from '../../text/style.ts';
import type { Controls } from '../controls.ts';
import { useQuestions, useTyping } from '../controls.ts';
import { answerPurpose } from '../field-purposes.ts';
import { useContent } from '../hooks/use-content.ts';
import { useField } from '../hooks/use-field.ts';
import { reviewIndexOf, useReview } from '../hooks/use-review.ts';
import { useScroll } from '../hooks/use-scroll.ts';
import { useSelection } from '../hooks/use-selection.ts';
import { useView } from '../hooks/use-view.ts';
import { type KeyReader, useKeys } from '../key-reader.ts';
import { handleKey, hintsFor } from '../keys.ts';
import { hasRoomForLanes, layoutFor, type Size } from '../layout.ts';
import { type Choice, liveIndexOf, type ScreenKind, screenKindOf, windowTitleOf } from '../screen.ts';
import { Activity, Lanes } from './Activity.tsx';
import { Footer, Line } from './Frame.tsx';
import { Header } from './Header.tsx';
import { TaskList } from './TaskList.tsx';
import { TextField } from './TextField.tsx';
import { ViewPane } from './ViewPane.tsx';

interface Props extends Omit<ScreenProps, 'kind' | 'name' | 'onReview'> {
  readonly onWindowTitle: (title: string) => void;
  /** Told whether the person has comments in hand, which the end of the run must not cut short. */
  readonly onCommenting: (isCommenting: boolean) => void;
}

/** The root of the tree. */
export function Dashboard({ onWindowTitle, onCommenting, ...screenProps }: Props): ReactElement {
  const { source, preview, title } = screenProps;
  useRunUpdates(source);
  const kind = screenKindOf(source.state, preview);
  const windowTitle = windowTitleOf(source.state, kind, title);
  useEffect(() => onWindowTitle(windowTitle), [onWindowTitle, windowTitle]);

  // A new screen starts afresh, unless that would take the diff from somebody who is reading it.
  const name = `${kind} ${source.state.launch?.id}`;
  const isInDiff = useRef(false);
  const [shown, setShown] = useState({ name, key: name });
  if (shown.name !== name) setShown({ name, key: isInDiff.current ? shown.key : name });
  const onReview: ScreenProps['onReview'] = (review) => {
    isInDiff.current = review.isInDiff;
    onCommenting(review.isCommenting);
  };
  return <Screen key={shown.key} kind={kind} name={name} onReview={onReview} {...screenProps} />;
}

interface ScreenProps {
  readonly kind: ScreenKind;
  /** Differs for each kind and each launch. */
  readonly name: string;
  readonly source: RunSource;
  readonly preview: Preview | null;
  /** The project and the checklist. */
  readonly title: string;
  /** Said beside the agent's name, such as "simulated". */
  readonly agentNote?: string;
  readonly isStarter: boolean;
  /** What it says stands above the panes. */
  readonly recap: ((source: RunSource) => string | null) | null;
  /** Takes the place of the second row of activity. */
  readonly alert: string | null;
  /** Those that wait to be sent. */
  readonly comments: DiffComment[];
  readonly hasSentComments: boolean;
  /** What the operator has chosen, while it is being carried out. */
  readonly choice: Choice | null;
  readonly size: Size;
  readonly keys: KeyReader;
  readonly onSend: (command: Command) => void;
  readonly onChoose: (choice: Choice) => void;
  readonly onComment: (comment: DiffComment) => void;
  readonly onReview: (review: { isInDiff: boolean; isCommenting: boolean }) => void;
  readonly onQuit: () => void;
  readonly onSuspend: () => void;
}

const MAX_BANNER_ROWS = 2;
const MIN_ROWS_FOR_DIFF_AND_LANES = 28;

/** The preview, the run, the halt or the summary. It holds the state that the keys change and the panes show. */
function Screen(props: ScreenProps): ReactElement {
  const { kind, source, preview, choice, comments, isStarter, hasSentComments } = props;
  const { state } = source;
  const isRunning = kind === 'running';
  const isOver = kind !== 'preview' && (state.ended !== null || !source.alive);
  const isWatchOnly = source.alive && source.whyWatchOnly !== null;
  const recap = useMemo(() => props.recap?.(source) ?? null, [props.recap, source, source.alive, state.eventCount]);
  const rowWidth = props.size.columns - 2;
  const banner = bannerRows(
    isWatchOnly ? `You can only watch this run, because ${source.whyWatchOnly}.` : recap,
    rowWidth,
  );
  const size = { ...props.size, rows: props.size.rows - banner.length };

  const shown = asShownOnDashboard(state);
  const isPlanning = Boolean(state.started?.goal);
  const liveIndex = liveIndexOf(shown, preview);
  const selectionAt = useSelection(shown);
  const usual = selectionAt(liveIndex);
  const inFlight = activeTasks(state);
  const isSelectedInFlight = inFlight.some((task) => task === usual.task);
  const target = isPlanning ? undefined : shown.listing[isSelectedInFlight ? usual.index : liveIndex];
  const watchedTask = isSelectedInFlight ? usual.task : inFlight[0];

  const send = isRunning && source.isConnected && !isWatchOnly ? props.onSend : undefined;
  const isBusy = choice !== null && !(choice === 'start' && isRunning);
  const choose = isWatchOnly || isBusy ? undefined : props.onChoose;
  const awaited = state.awaitingSince === null ? undefined : openQuestions(state)[0];
  const field = useField(
    (written) => ('type' in written ? (isOver ? props.onChoose : props.onSend)(written) : props.onComment(written)),
    awaited && send ? answerPurpose(state, awaited) : null,
  );
  const asking = field.purpose?.asking ?? awaited;
  const view = useView(kind, {
    isPlanning,
    isChecking: isRunning && usual.isFollowing && runningCheck(state, watchedTask) !== undefined,
    isAwaiting: awaited !== undefined,
    isAnswering: field.purpose?.asking !== undefined,
    hasSentComments,
  });
  const isInDiff = view.shown === 'Diff';
  const opensReview = isInDiff && usual.isFollowing;
  const reviewIndex = useMemo(
    () => (opensReview ? reviewIndexOf(shown, liveIndex) : null),
    [opensReview, state, state.eventCount],
  );
  const selection = reviewIndex === null ? usual : selectionAt(reviewIndex);
  const review = useReview(source, selection, isInDiff, comments);
  useEffect(() =>
    props.onReview({ isInDiff, isCommenting: comments.length > 0 || (isInDiff && field.purpose !== null) }),
  );

  const isShortOfRoom = view.isDocument || (isInDiff && size.rows < MIN_ROWS_FOR_DIFF_AND_LANES);
  const allLanes = isRunning && !isShortOfRoom ? sideLanesOf(state) : [];
  const lanes = hasRoomForLanes(size, allLanes.length) ? allLanes : [];
  const layout = layoutFor(size, view, lanes.length);
  const content = useContent({ source, preview, view, selection, asking, width: layout.viewWidth });
  const scroll = useScroll({
    content: review?.content ?? content,
    subject: `${view.shown} ${selection.index} ${selection.attempt?.folder}`,
    layout,
    // Reading back must not be cut short by a check or the next task starting.
    onHold() {
      if (view.isDocument) return;
      selection.pin();
      view.pin();
    },
  });

  const questions = useQuestions(state, send, props.name);
  const message = useMessage(state);
  const typing = useTyping(liveOutputOf(state, watchedTask, source.liveOutputs)?.keyboard);
  const controls: Controls = {
    ...{ kind, state, target, selection, view, scroll, questions, typing, field, review, comments },
    ...{ isStarter, isOver, send, choose },
    say: message.say,
    quit: props.onQuit,
    suspend: props.onSuspend,
  };
  useKeys(props.keys, (key) => {
    message.dismiss();
    handleKey(controls, key);
  });

  return (
    <Box flexDirection="column">
      <Header
        source={source}
        task={watchedTask}
        title={props.title}
        agentNote={props.agentNote}
        badge={kind === 'preview' ? 'preview' : isWatchOnly ? 'read-only' : null}
        commentCount={comments.length}
        width={rowWidth}
      />
      {banner.map((row) => (
        <Line key={row}>{row}</Line>
      ))}
      <Box>
        {layout.listWidth > 0 && (
          <TaskList state={shown} selected={selection.index} next={preview?.data.next?.line} layout={layout} />
        )}
        {layout.viewWidth > 0 && (
          <ViewPane
            state={shown}
            selection={selection}
            view={view}
            review={review}
            viewport={scroll.viewport}
            layout={layout}
          />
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
          alert={typing.isActive ? 'Your keys go to the agent.' : (message.text ?? props.alert)}
          width={rowWidth}
        />
      )}
      <Footer hints={hintsFor(controls)} width={rowWidth} />
    </Box>
  );
}

function bannerRows(text: string | null, width: number): string[] {
  const rows = text === null ? [] : wrap(printable(text), width);
  const shown = [...rows.slice(0, MAX_BANNER_ROWS - 1), rows.slice(MAX_BANNER_ROWS - 1).join(' ')].filter(Boolean);
  return shown.map((row) => ` ${yellow(truncate(row, width))}`);
}

const MIN_FRAME_MS = 100;

/** Renders the component again when the run has changed. It changes in place, and far more often than a person can read. */
function useRunUpdates(source: RunSource): void {
  const [, render] = useReducer((count: number) => count + 1, 0);
  useEffect(() => {
    let timer: NodeJS.Timeout | undefined;
    let renderedAt = 0;
    const renderNow = (): void => {
      clearTimeout(timer);
      timer = undefined;
      renderedAt = performance.now();
      render();
    };
    const stopListening = source.onChange((isUrgent) => {
      if (isUrgent) renderNow();
      else timer ??= setTimeout(renderNow, Math.max(0, renderedAt + MIN_FRAME_MS - performance.now()));
    });
    // It may have changed since it was rendered.
    render();
    return () => {
      clearTimeout(timer);
      stopListening();
    };
  }, [source]);
}

/** What a key has to say, or why the run refused the last command from a dashboard, until that is dismissed. */
function useMessage({ launch }: RunState): { text: string | null; say(text: string): void; dismiss(): void } {
  const [said, say] = useState<string | null>(null);
  const [dismissed, setDismissed] = useState<LaunchRecord['refusal']>(null);
  const refusal = launch?.refusal ?? null;
  return {
    text: said ?? (refusal && refusal !== dismissed ? describeRejection(refusal) : null),
    say,
    dismiss() {
      say(null);
      setDismissed(refusal);
    },
  };
}
