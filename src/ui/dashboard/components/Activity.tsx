import { Box } from 'ink';
import type { ReactElement } from 'react';
import { activeTasks, currentAttempt, lastSession, runWait } from '../../../engine/log/queries.ts';
import type { RunState, Wait } from '../../../engine/log/state.ts';
import { oneLine } from '../../../engine/text/clean.ts';
import { formatClock, formatDuration } from '../../../engine/text/format.ts';
import { cut, printable, spread, widthOf, wrap } from '../../text/fit.ts';
import { heartbeat, type Stage, stageOf } from '../../text/heartbeat.ts';
import { bold, cyan, dim, green, red, yellow } from '../../text/style.ts';
import type { Model } from '../model.ts';
import { bar } from './Header.tsx';
import { Lines } from './Line.tsx';

const PIPELINE: Stage[] = ['Agent', 'Changes', 'Gates', 'Build', 'Tests'];
const CAUSES = { quota: 'Quota reached', rate: 'Rate limited', outage: 'The service is down', network: 'No network' };
/** The first cells of the first row are the spinner's. */
const SPINNER_WIDTH = 3;

export const isSpinning = (model: Model): boolean =>
  model.screen === 'running' && model.source.alive && model.isBusy && model.question === null;

/** The two rows that say what is going on. */
export function Activity({ model, now }: { readonly model: Model; readonly now: number }): ReactElement {
  const width = model.size.columns - 2;
  const [first = '', second = ''] = activityRows(model, now, width);
  return (
    <Box flexDirection="column">
      <Lines rows={[` ${cut(first, width)}`, ` ${cut(second, width)}`]} />
    </Box>
  );
}

function activityRows(model: Model, now: number, width: number): string[] {
  const { state, alive } = model.source;
  const { question } = model;
  if (question !== null) return wrap(bold(yellow(`? ${printable(question)}`)), width);
  if (model.screen === 'preview') return [dim('Nothing has been started or written.'), ''];
  if (state.ended) {
    const { outcome, halt } = state.ended;
    const verdict = {
      completed: green('✓ Completed'),
      stopped: yellow('■ Stopped'),
      halted: red(`✗ Halted: ${halt?.kind}`),
    }[outcome];
    return [`${bold(verdict)} ${dim(`at ${formatClock(state.lastEventAt, now)}`)}`, ''];
  }
  if (!alive)
    return [
      bold(yellow('■ Interrupted: its runner is gone.')),
      `To resume: ${oneLine(state.launch?.command ?? 'agy-runner')}`,
    ];
  if (state.pausedAt !== null)
    return [
      bold(yellow(`‖ Paused for ${formatDuration(now - state.pausedAt)}`)),
      dim('The checklist and the files may be edited now.'),
    ];
  const wait = runWait(state);
  if (wait) return waitRows(model, wait, now, width);
  return [workRow(model, now, width), remark(model)];
}

function waitRows(model: Model, { reason, until, startedAt }: Wait, now: number, width: number): string[] {
  const { launch } = model.source.state;
  const [current] = activeTasks(model.source.state);
  const end = current ? lastSession(current)?.end : null;
  const what = reason === 'backoff' ? 'Retrying' : `${CAUSES[end?.kind === 'limited' ? end.cause : 'quota']}. Resuming`;
  const countdown = yellow(`◔ ${what} at ${formatClock(until, now)}, in ${bold(formatDuration(until - now))}`);
  if (reason === 'backoff')
    return [
      spread(
        countdown,
        dim(`next: attempt ${(current?.attempts.at(-1)?.number ?? 0) + 1} of ${launch?.maxAttempts}`),
        width,
      ),
      remark(model),
    ];
  const counts = `pause ${current?.pausesInARow} of ${launch?.maxPauses}`;
  const progress = `  ${bar((now - startedAt) / (until - startedAt), Math.floor(width * 0.45), yellow)}`;
  return [
    spread(countdown, dim(counts), width),
    spread(progress, dim(model.source.state.pauseRequested ? 'will pause after this' : 'no attempt spent'), width),
  ];
}

function workRow(
  {
    source: {
      state,
      liveOutputs: [live],
    },
    stopping,
  }: Model,
  now: number,
  width: number,
): string {
  const indent = ' '.repeat(SPINNER_WIDTH - 1);
  if (stopping) return `${indent}${bold(yellow('Stopping…'))} ${dim('Ctrl+C again kills the agent at once')}`;
  const stage = stageOf(state);
  const beat = heartbeat(state, live ?? null, now);
  const at = PIPELINE.indexOf(stage);
  const pipeline = PIPELINE.map((name, index) =>
    index === at ? bold(cyan(`[${name}]`)) : index < at ? green(name) : dim(name),
  ).join(dim(' › '));
  const fits = (left: string): boolean => widthOf(indent + left + beat.join(' · ')) < width;
  const left = at !== -1 && fits(pipeline) ? pipeline : bold(cyan(stage));
  while (beat.length > 1 && !fits(left)) beat.pop();
  return spread(indent + left, dim(beat.join(' · ')), width);
}

function remark({ source, isTyping }: Model): string {
  if (isTyping) return bold(yellow('Your keys go to the agent.'));
  if (source.state.pauseRequested) return yellow('Will pause before the next session.');
  return printable(lastFailure(source.state) ?? lastNotice(source.state));
}

function lastFailure(state: RunState): string | null {
  const [current] = activeTasks(state);
  const failure =
    current && currentAttempt(current) && current.attempts.findLast((attempt) => attempt.failure)?.failure;
  return failure ? `${red('Last attempt:')} ${oneLine(failure.message)}` : null;
}

function lastNotice({ notices }: RunState): string {
  const notice = notices.at(-1);
  return notice
    ? notice.level === 'warning'
      ? yellow(`! ${oneLine(notice.message)}`)
      : dim(oneLine(notice.message))
    : '';
}
