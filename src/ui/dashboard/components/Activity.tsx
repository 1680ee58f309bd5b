import { Box } from 'ink';
import type { ReactElement } from 'react';
import type { LimitCause } from '../../../engine/log/events.ts';
import { failsOnBase } from '../../../engine/log/needs.ts';
import { currentAttempt, isByHand, openQuestion, openQuestions } from '../../../engine/log/queries.ts';
import type { RunEnd, RunState, TaskRecord, Wait } from '../../../engine/log/state.ts';
import { oneLine } from '../../../engine/text/clean.ts';
import { formatClock, formatDuration } from '../../../engine/text/format.ts';
import { askerOf, titleOf } from '../../report/overview.ts';
import { describeSendingBack } from '../../report/phases.ts';
import type { RunSource } from '../../source.ts';
import { describeGitsMerge, HALTING } from '../../text/events.ts';
import { fit, printable, spaceBetween, truncate, widthOf, wrap } from '../../text/fit.ts';
import { heartbeatOf, stageLabel } from '../../text/heartbeat.ts';
import { describeQueue } from '../../text/lanes.ts';
import { howToResume } from '../../text/outcome.ts';
import { bold, cyan, dim, green, progressBar, red, yellow } from '../../text/style.ts';
import { useNow } from '../hooks/use-now.ts';
import { laneGrid } from '../layout.ts';
import type { Choice, ScreenKind } from '../screen.ts';
import { Line } from './Frame.tsx';
import { SPINNER_WIDTH, Spinning } from './Spinning.tsx';

interface ActivityProps {
  readonly kind: ScreenKind;
  readonly source: RunSource;
  /** The task that the rows tell of, if any is in flight. */
  readonly task: TaskRecord | undefined;
  readonly choice: Choice | null;
  /** Takes the place of both rows. */
  readonly question: string | null;
  /** Takes the place of the second row, or of both if it is long. */
  readonly alert: string | null;
  readonly width: number;
}

interface Rows {
  headline: ReactElement | string;
  detail: string;
}

/** The two rows that say what is going on. */
export function Activity(props: ActivityProps): ReactElement {
  const { question, alert, width } = props;
  const now = useNow();
  const longAlert = alert !== null && widthOf(alert) > width ? `! ${alert}` : null;
  const message = question === null ? longAlert : `? ${question}`;
  const { headline, detail } = message === null ? statusRows(props, now) : messageRows(message, width);
  const secondRow = alert !== null && message === null ? bold(yellow(printable(alert))) : detail;
  return (
    <Box flexDirection="column" paddingLeft={1}>
      {typeof headline === 'string' ? <Line>{truncate(headline, width)}</Line> : headline}
      <Line>{truncate(secondRow, width)}</Line>
    </Box>
  );
}

function messageRows(message: string, width: number): Rows {
  const [headline = '', ...rest] = wrap(bold(yellow(printable(message))), width);
  return { headline, detail: rest.map((row) => row.trimStart()).join(' ') };
}

function statusRows(props: ActivityProps, now: number): Rows {
  const { state, alive } = props.source;
  if (props.kind === 'preview') {
    return { headline: dim(props.choice ? 'Starting…' : 'Nothing has been started or written.'), detail: '' };
  }
  if (state.ended) {
    const headline = `${bold(verdictOf(state.ended))} ${dim(`at ${formatClock(state.endedAt, now)}`)}`;
    const misfit = failsOnBase(state) ? `! The work does not fit ${state.started?.worktree?.base} as that is now.` : '';
    return { headline, detail: describeChoice(props.choice) || yellow(printable(misfit)) };
  }
  if (!alive)
    return {
      headline: bold(yellow('■ Interrupted: its runner is gone.')),
      detail: describeChoice(props.choice) || oneLine(howToResume(state)),
    };
  return runningRows(props, now);
}

/** The launch may still be busy with `notify.command` when the operator chooses. */
function describeChoice(choice: Choice | null): string {
  if (choice === null) return '';
  if (choice === 'quit' || choice === 'background') return yellow('Leaving as soon as the run has come to a stop…');
  return yellow(choice === 'merge' ? 'Merging as soon as the run has come to a stop…' : 'Starting the runner again…');
}

function runningRows({ source, task, choice, width }: ActivityProps, now: number): Rows {
  const { state } = source;
  const remark = remarkOn(state, task, now, width);
  if (choice === 'quit') {
    const text = `${bold(yellow('Stopping…'))} ${dim('Ctrl+C again kills the agent at once')}`;
    return { headline: <Spinning width={width}>{text}</Spinning>, detail: remark };
  }
  if (state.pausedAt !== null) {
    return {
      headline: bold(yellow(`‖ Paused for ${formatDuration(now - state.pausedAt)}`)),
      detail: dim('The checklist and the files may be edited now.'),
    };
  }
  if (state.awaitingSince !== null) {
    const headline = bold(yellow(`? Waiting for an answer for ${formatDuration(now - state.awaitingSince)}`));
    return { headline, detail: dim('From any terminal: agy-runner answer "<your answer>"') };
  }
  const wait = state.own.wait ?? task?.wait;
  if (wait) {
    return {
      headline: (
        <Countdown state={state} task={state.own.wait ? undefined : task} wait={wait} now={now} width={width} />
      ),
      detail: wait.reason === 'limit' ? waitProgress(state, wait, now, width) : remark,
    };
  }
  return { headline: <Pipeline source={source} task={task} now={now} width={width} />, detail: remark };
}

function verdictOf({ outcome, halt }: RunEnd): string {
  if (outcome === 'completed') return green('✓ Completed');
  return outcome === 'stopped' ? yellow('■ Stopped') : red(`✗ Halted: ${halt?.kind}`);
}

function remarkOn(state: RunState, task: TaskRecord | undefined, now: number, width: number): string {
  if (state.isHalting) return yellow(HALTING);
  if (state.pauseRequested) return yellow('Will pause before the next session.');
  const [reopening] = state.reopenings;
  if (reopening) return yellow(`The ${reopening.type} waits until no task is under way.`);
  const [asking] = openQuestions(state);
  if (asking) return yellow(`? ${printable(askerOf(asking, 50))} has a question.`);
  const isHintWaiting = state.hints.some((hint) => hint.isNew && (hint.task === null || hint.task === task?.key));
  if (isHintWaiting) return dim('No session has got your hint yet.');
  const sentBack = state.planning.sentBack.at(-1);
  if (sentBack && !state.own.failure)
    return `${yellow(`${describeSendingBack(sentBack)}:`)} ${printable(oneLine(sentBack.findings))}`;
  if (task && isByHand(task, task.attempts.at(-1)) && !task.attempts.at(-1)?.failure)
    return dim('The files are checked as you left them, before the agent gets them.');
  const lastFailed = task && currentAttempt(task) && task.attempts.findLast((attempt) => attempt.failure);
  const failure = task ? lastFailed?.failure : state.own.failure;
  if (failure && task?.update && lastFailed === task.attempts[0])
    return yellow(printable(oneLine(describeGitsMerge(task.update, failure))));
  if (failure) return `${red('Last attempt:')} ${printable(oneLine(failure.message))}`;
  return noticeRow(state, now, width);
}

const NOTICE_MS = 12_000;
const MS_TO_READ_CHARACTER = 60;
const MAX_NOTICE_CHARACTERS = 1000;
const COUNTER_WIDTH = ' 1/12'.length;

/**
 * Each notice has the row for a while, one after another, and one that is too long for it is shown part by part. The Log
 * view keeps them all.
 */
function noticeRow({ notices }: RunState, now: number, width: number): string {
  let [from, until] = [0, 0];
  const notice = notices.find(({ at, message }) => {
    from = Math.max(until, at);
    until = from + Math.max(NOTICE_MS, Math.min(message.length, MAX_NOTICE_CHARACTERS) * MS_TO_READ_CHARACTER);
    return now < until;
  });
  if (!notice) return '';
  const style = notice.level === 'warning' ? yellow : dim;
  const text = `${notice.level === 'warning' ? '! ' : ''}${printable(oneLine(notice.message, MAX_NOTICE_CHARACTERS))}`;
  if (widthOf(text) <= width) return style(text);
  const parts = wrap(text, width - COUNTER_WIDTH);
  const index = Math.max(0, Math.floor(((now - from) / (until - from)) * parts.length));
  return spaceBetween(style(parts[index] ?? ''), dim(`${index + 1}/${parts.length}`), width);
}

const BAR_SHARE = 0.45;

const CAUSES: Record<LimitCause, string> = {
  quota: 'Quota reached',
  rate: 'Rate limited',
  outage: 'The service is down',
  network: 'No network',
  error: 'Agent error',
  recheck: 'Checking again',
};

interface CountdownProps {
  readonly state: RunState;
  /** Undefined if the run itself is waiting. */
  readonly task: TaskRecord | undefined;
  readonly wait: Wait;
  readonly now: number;
  readonly width: number;
}

/** Why a task is waiting, and until when. */
function Countdown({ state, task, wait, now, width }: CountdownProps): ReactElement {
  const { limit, pausesInARow } = task ?? state.own;
  const when = `at ${formatClock(wait.until, now)}, in ${bold(formatDuration(wait.until - now))}`;
  if (wait.reason === 'backoff') {
    const nextAttempt = (task?.attempts.at(-1)?.number ?? 0) + 1;
    const next = `next: attempt ${nextAttempt} of ${state.launch?.maxAttempts}`;
    return <Line>{spaceBetween(yellow(`◔ Retrying ${when}`), dim(next), width)}</Line>;
  }
  const cause = CAUSES[limit?.cause ?? 'quota'];
  const pauses = `pause ${pausesInARow} of ${state.launch?.maxPauses}`;
  return <Line>{spaceBetween(yellow(`◔ ${cause}. Resuming ${when}`), dim(pauses), width)}</Line>;
}

/** The row under the countdown of a limit. */
function waitProgress(state: RunState, { startedAt, until }: Wait, now: number, width: number): string {
  const fraction = (now - startedAt) / Math.max(1, until - startedAt);
  const bar = progressBar(fraction, Math.floor(width * BAR_SHARE), yellow);
  return spaceBetween(`  ${bar}`, dim(state.pauseRequested ? 'will pause after this' : 'no attempt spent'), width);
}

const USUAL_STAGES = ['Agent', 'Changes', 'Gates', 'Build', 'Tests'];

interface PipelineProps {
  readonly source: RunSource;
  /** Undefined before and between tasks. */
  readonly task: TaskRecord | undefined;
  readonly now: number;
  readonly width: number;
}

/** How far a task has got, and its signs of life. On a narrow screen the other stages go first, then the last signs. */
function Pipeline({ source: { state, liveOutputs }, task, now, width }: PipelineProps): ReactElement {
  const room = width - SPINNER_WIDTH;
  const stage = stageLabel(state, task);
  const signs = heartbeatOf(state, task, liveOutputs, now);
  const fitsBesideSigns = (text: string): boolean => widthOf(text + signs.join(' · ')) < room;

  const whichTask = task && state.lanes.size > 1 ? `${bold(task.id)} ` : '';
  const allStages = whichTask + stagesAround(stage, task?.baseline.stages);
  const stages = USUAL_STAGES.includes(stage) && fitsBesideSigns(allStages) ? allStages : whichTask + bold(cyan(stage));
  while (signs.length > 1 && !fitsBesideSigns(stages)) signs.pop();
  return <Spinning width={width}>{spaceBetween(stages, dim(signs.join(' · ')), room)}</Spinning>;
}

/** `checkStages` are those that the project's checks have, if that is known. */
function stagesAround(current: string, checkStages: string[] | undefined): string {
  const isMissing = (stage: string): boolean =>
    (stage === 'Build' && checkStages?.includes('build') === false) || (stage === 'Tests' && checkStages?.length === 0);
  const stages = USUAL_STAGES.filter((stage) => stage === current || !isMissing(stage));
  const names = stages.map((stage, index) => {
    if (stage === current) return bold(cyan(`[${stage}]`));
    return index < stages.indexOf(current) ? green(stage) : dim(stage);
  });
  return names.join(dim(' › '));
}

const GAP = '  ';
const LABEL_WIDTH = 'Lane 16 '.length;
/** The signs of life give way until this much of the task's text can be read. */
const MIN_TITLE_WIDTH = 12;

interface LanesProps {
  readonly source: RunSource;
  readonly lanes: number[];
  /** The task that the panes and the rows below tell of. */
  readonly watched: TaskRecord | undefined;
  readonly width: number;
}

/** Each lane's task, step and signs of life, and under them the integrator's queue. */
export function Lanes({ source, lanes, watched, width }: LanesProps): ReactElement {
  const now = useNow();
  const { rows, columns } = laneGrid(lanes.length);
  const cellWidth = Math.floor((width - GAP.length * (columns - 1)) / columns);
  const cells = lanes.map((lane) => {
    const task = source.state.lanes.get(lane);
    const name = columns === 1 ? `Lane ${lane}`.padEnd(LABEL_WIDTH) : `${String(lane).padStart(2)} `;
    const label = task && task === watched ? bold(cyan(name)) : dim(name);
    const room = cellWidth - name.length;
    return fit(label + (task ? describeLane(source, task, now, room) : dim('idle')), cellWidth);
  });
  const lines = Array.from({ length: rows }, (_, row) => cells.filter((__, index) => index % rows === row).join(GAP));
  return (
    <Box flexDirection="column" paddingLeft={1}>
      {lines.map((line, row) => (
        <Line key={lanes[row]}>{line}</Line>
      ))}
      <Line>{truncate(`${dim('Integrator:')} ${printable(describeQueue(source.state))}`, width)}</Line>
    </Box>
  );
}

function describeLane(source: RunSource, task: TaskRecord, now: number, width: number): string {
  const { state, liveOutputs } = source;
  const title = printable(titleOf(task, width));
  if (task.state === 'failed') return spaceBetween(title, red('Failed'), width);
  if (openQuestion(task)) return spaceBetween(title, yellow('Asks'), width);
  // The countdown is in the rows below, once for all lanes.
  if (task.wait) return spaceBetween(title, yellow('Waiting'), width);
  const stage = cyan(stageLabel(state, task));
  const signs = heartbeatOf(state, task, liveOutputs, now);
  const status = (): string => [stage, ...signs.map((sign) => dim(sign))].join(dim(' · '));
  const wantedForTitle = Math.max(MIN_TITLE_WIDTH, Math.min(widthOf(title), Math.floor(width * 0.4)));
  // The last sign, how long it has been quiet, says most about a lane that nobody is watching.
  while (signs.length > 0 && widthOf(status()) + wantedForTitle >= width) signs.shift();
  return spaceBetween(title, status(), width);
}
