import { type RunEvent, taskKeyOf } from '../../engine/log/events.ts';
import { describeCounts } from '../../engine/log/evidence.ts';
import { activityOf, progressOf } from '../../engine/log/queries.ts';
import type { RunState } from '../../engine/log/state.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { formatClock, formatDuration, formatSpan, listSome, plural } from '../../engine/text/format.ts';
import { agentLabel, titleOf } from '../report/overview.ts';
import { bold, cyan, dim, green, red, yellow } from './style.ts';

const ROLES: Record<string, string> = { plan: 'planning', implement: 'working', review: 'reviewing' };

export const timeOfDay = (time: number | string): string => new Date(time).toTimeString().slice(0, 8);

/** An event as one line for a person, given the state that it led to. Null for those that are only bookkeeping. */
export function describeEvent(event: RunEvent, state: RunState): string | null {
  const task = taskKeyOf(event) ? state.tasks.get(taskKeyOf(event) ?? '') : undefined;
  const title = task ? titleOf(task) : '';
  const at = Date.parse(event.at);
  switch (event.type) {
    case 'run.launched':
      return `${state.tasks.size > 0 ? 'Resuming' : 'Starting'} run ${state.started?.runId} with ${oneLine(agentLabel(event))}`;
    case 'notice':
      return event.level === 'warning' ? yellow(`! ${oneLine(event.message, 1000)}`) : oneLine(event.message, 1000);
    case 'baseline.taken':
      return event.baseline.tests.passed + event.baseline.tests.failed > 0
        ? `Baseline: ${describeCounts(event.baseline.tests)}`
        : null;
    case 'task.opened': {
      const { finished, total } = progressOf(state);
      return bold(`● [${Math.min(finished + 1, total)}/${total}] ${title}`);
    }
    case 'task.retried':
      return bold(`● Fresh attempts for ${title}`);
    case 'session.started':
      return `  attempt ${event.attempt} of ${state.launch?.maxAttempts}: ${oneLine(agentLabel(event))} is ${ROLES[event.role]}`;
    case 'session.ended':
      return event.end.kind === 'limited'
        ? yellow(`  limit (${event.end.cause}): ${oneLine(event.end.message)}`)
        : null;
    case 'quota.spent':
      return `  ${oneLine(event.target)} is out of quota until ${formatClock(Date.parse(event.until), at)}`;
    case 'check.ended':
      return dim(
        `  ${oneLine(event.name)}${activityOf(state, event.task).check?.replay ? ' (in a copy)' : ''} ${event.detail} after ${formatSpan(event.milliseconds)}`,
      );
    case 'attempt.failed':
      return `  ${red(`✗ ${event.failure.kind}:`)} ${oneLine(event.failure.message, 500)}`;
    case 'wait.started': {
      const [until, pauses] = [
        Date.parse(event.until),
        `pause ${task?.pausesInARow} of ${state.launch?.maxPauses}, no attempt spent`,
      ];
      const span = formatDuration(until - at);
      return event.reason === 'limit'
        ? yellow(`  waiting ${span}, until ${formatClock(until, at)} (${pauses})`)
        : dim(`  retrying in ${span}`);
    }
    case 'checklist.questioned':
      return yellow(`! The checklist was edited: ${oneLine(listSome(event.questions), 500)}`);
    case 'run.paused':
    case 'run.unpaused':
      return event.type === 'run.paused' ? 'Paused' : 'Resumed';
    case 'task.unverified':
      return '  the files have changed since they were checked; checking again';
    case 'task.completed': {
      const evidence = task?.attempts.at(-1)?.evidence;
      const facts = [
        plural(evidence?.fileCount ?? 0, 'file'),
        evidence?.tests && `tests: ${describeCounts(evidence.tests.after)}`,
        event.commit && `commit ${event.commit.slice(0, 7)}`,
      ];
      const flags = task?.flags.map(({ kind }) => yellow(` ⚑ ${kind}`)).join('');
      return `  ${green('✓ ticked')} ${dim(`(${facts.filter(Boolean).join(', ')})`)}${flags}`;
    }
    case 'task.failed':
      return red(`  marked [!]: ${title}`);
    case 'task.rolledBack':
      return `Rolled back ${title}`;
    case 'run.ended':
      return cyan(`Run ${event.outcome}${event.halt ? `: ${event.halt.kind}` : ''}`);
    default:
      return null;
  }
}
