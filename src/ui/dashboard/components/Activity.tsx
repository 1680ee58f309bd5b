import { Box } from 'ink';
import type { ReactElement } from 'react';
import { currentAttempt, openQuestions } from '../../../engine/log/queries.ts';
import type { RunEnd, RunState, TaskRecord } from '../../../engine/log/state.ts';
import { oneLine } from '../../../engine/text/clean.ts';
import { formatClock, formatDuration } from '../../../engine/text/format.ts';
import { askerOf } from '../../report/overview.ts';
import { describeSendingBack } from '../../report/sending-back.ts';
import type { RunSource } from '../../source.ts';
import { HALTING } from '../../text/events.ts';
import { printable, truncate, widthOf, wrap } from '../../text/fit.ts';
import { howToResume } from '../../text/outcome.ts';
import { bold, dim, green, red, yellow } from '../../text/style.ts';
import { useNow } from '../hooks/use-now.ts';
import type { Choice, ScreenKind } from '../screen.ts';
import { Countdown, waitProgress } from './Countdown.tsx';
import { Line } from './Line.tsx';
import { Pipeline } from './Pipeline.tsx';
import { Spinning } from './Spinning.tsx';

interface Props {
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
export function Activity(props: Props): ReactElement {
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

function statusRows(props: Props, now: number): Rows {
  const { state, alive } = props.source;
  if (props.kind === 'preview') {
    return { headline: dim(props.choice ? 'Starting…' : 'Nothing has been started or written.'), detail: '' };
  }
  if (state.ended) {
    const headline = `${bold(verdictOf(state.ended))} ${dim(`at ${formatClock(state.lastEventAt, now)}`)}`;
    const { choice } = props;
    return { headline, detail: choice ? yellow(AFTER_THE_END[typeof choice === 'string' ? choice : 'retry']) : '' };
  }
  if (!alive)
    return { headline: bold(yellow('■ Interrupted: its runner is gone.')), detail: oneLine(howToResume(state)) };
  return runningRows(props, now);
}

/** The launch may still be busy with `notify.command` when the operator chooses. */
const AFTER_THE_END: Record<Choice & string, string> = {
  start: 'Starting…',
  retry: 'Retrying as soon as the run has come to a stop…',
  accept: 'Accepting as soon as the run has come to a stop…',
  quit: 'Leaving as soon as the run has come to a stop…',
};

function runningRows({ source, task, choice, width }: Props, now: number): Rows {
  const { state } = source;
  const remark = remarkOn(state, task);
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

function remarkOn(state: RunState, task: TaskRecord | undefined): string {
  if (state.isHalting) return yellow(HALTING);
  if (state.pauseRequested) return yellow('Will pause before the next session.');
  const [reopening] = state.reopenings;
  if (reopening) return yellow(`The ${reopening.type} waits until no task is under way.`);
  const [asking] = openQuestions(state);
  if (asking) return yellow(`? ${printable(askerOf(asking, 50))} has a question.`);
  if (state.hints.at(-1)?.isNew) return dim('The next session will get your hint.');
  const sentBack = state.planning.sentBack.at(-1);
  if (sentBack && !state.own.failure)
    return `${yellow(`${describeSendingBack(sentBack)}:`)} ${printable(oneLine(sentBack.findings))}`;
  const failure = task
    ? currentAttempt(task) && task.attempts.findLast((attempt) => attempt.failure)?.failure
    : state.own.failure;
  if (failure) return `${red('Last attempt:')} ${printable(oneLine(failure.message))}`;
  const notice = state.freshNotice;
  if (!notice) return '';
  const message = printable(oneLine(notice.message));
  return notice.level === 'warning' ? yellow(`! ${message}`) : dim(message);
}
