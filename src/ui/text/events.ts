import { type Command, describeRejection } from '../../engine/log/commands.ts';
import { type EventOf, type LimitCause, type RunEvent, taskKeyOf, type Update } from '../../engine/log/events.ts';
import { describeCounts, describeProof, type Failure } from '../../engine/log/evidence.ts';
import {
  activityOf,
  HEAD_LANE,
  isAtGitsMerge,
  isCheckingUsersCheckout,
  MERGE_LANE,
  progressOf,
  taskOf,
} from '../../engine/log/queries.ts';
import { stageOf } from '../../engine/log/stage.ts';
import type { RunState, TaskRecord } from '../../engine/log/state.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { formatClock, formatDuration, formatSpan, listSome, plural } from '../../engine/text/format.ts';
import { agentLabel, describePutBack, titleOf } from '../report/overview.ts';
import { describeSendingBack } from '../report/phases.ts';
import { bold, cyan, dim, green, red, yellow } from './style.ts';

const VERB_OF_ROLE: Record<string, string> = {
  plan: 'planning',
  implement: 'working',
  resolve: 'fitting the two together',
  review: 'reviewing',
  requirements: 'writing the requirements',
  research: 'writing the research',
  checklist: 'writing the checklist',
  gate: 'reviewing the plan',
  audit: 'auditing the result',
};

const LABEL_OF_CAUSE: Partial<Record<LimitCause, string>> = {
  error: 'the agent program reported an error',
  recheck: 'this may pass, so it is tried once more',
};

export const HALTING = 'The run will halt once the other lanes have finished their sessions.';

export const timeOfDay = (time: number | string): string => new Date(time).toTimeString().slice(0, 8);

/** An event as one line for a person, given the state that it led to. Null for those that are only bookkeeping. */
export function describeEvent(event: RunEvent, state: RunState): string | null {
  const key = taskKeyOf(event);
  const task = key === null ? undefined : state.tasks.get(key);
  const title = task ? titleOf(task) : '';
  switch (event.type) {
    case 'run.launched': {
      const verb = state.tasks.size + state.own.sessions.length > 0 ? 'Resuming' : 'Starting';
      return `${verb} run ${state.started?.runId} with ${oneLine(agentLabel(event))}`;
    }
    case 'sandbox.chosen':
      if (event.whyOff) return describeNotice({ level: 'warning', message: event.whyOff });
      return event.isOn ? 'The agent and the checks run in the sandbox.' : null;
    case 'notice':
      return describeNotice(event);
    case 'command.accepted':
      return describeCommand(event.command, state);
    case 'command.rejected':
    case 'reopening.refused':
      return yellow(`! ${describeRejection(event)}`);
    case 'baseline.taken': {
      const { tests } = event.baseline;
      return tests.passed + tests.failed > 0 ? `Tests before the task: ${describeCounts(tests)}` : null;
    }
    case 'task.opened': {
      const { finished, total } = progressOf(state);
      if (task?.update) return bold(`● ${title}`);
      if (event.lane !== HEAD_LANE) return bold(`● ${title} (lane ${event.lane})`);
      return bold(`● [${Math.min(finished + 1, total)}/${total}] ${title}`);
    }
    case 'task.retried':
      return bold(`● Fresh attempts for ${title}`);
    case 'update.resubmitted':
      return '  the files are checked as you left them, before the agent gets them';
    case 'tasks.classified':
      return describeKinds(event);
    case 'task.released':
      return event.toPerson ? `  left open for a person: ${title}` : null;
    case 'session.started': {
      if (event.role === 'classify') return `  ${oneLine(agentLabel(event))} is reading what kind of work each task is`;
      const carriedOn = event.continues === undefined ? '' : ', in the same conversation';
      const doing = `${oneLine(agentLabel(event))} is ${VERB_OF_ROLE[event.role] ?? 'working'}${carriedOn}`;
      if (event.task === null) return bold(`● ${doing}`);
      return `  attempt ${event.attempt} of ${state.launch?.maxAttempts}: ${doing}`;
    }
    case 'session.ended':
      if (event.end.kind !== 'limited') return null;
      return yellow(
        `  ${LABEL_OF_CAUSE[event.end.cause] ?? `limit (${event.end.cause})`}: ${oneLine(event.end.message)}`,
      );
    case 'session.hinted':
      return dim('  the running session has got your hint');
    case 'quota.spent': {
      const until = formatClock(Date.parse(event.until), Date.parse(event.at));
      return `  ${oneLine(event.target)} is out of quota until ${until}`;
    }
    case 'check.ended': {
      // The baseline has warned of it, and a task that it fails says so.
      if (event.isMissingLinter) return null;
      // A proof wants tests to fail, and has a line of its own.
      if (event.task !== null && stageOf(taskOf(state, event.task)) === 'proving') return null;
      const inCopy = activityOf(state, event.task).check?.inCopy ? ' (in a copy)' : '';
      const borrowed =
        task?.borrowed && (task.borrowed.tree === task.baseline.tree ? ' (without this task)' : ' (ahead)');
      const where = isCheckingUsersCheckout(state)
        ? ' (in your checkout)'
        : (borrowed ?? whereInMergeLane(state) ?? inCopy);
      return dim(`  ${oneLine(event.name)}${where} ${event.detail} after ${formatSpan(event.milliseconds)}`);
    }
    case 'trial.ended':
      return event.putBack ? yellow(`! ${oneLine(describePutBack(event.putBack), 1000)}`) : null;
    case 'attempt.proved':
      return dim(`  ${oneLine(describeProof(event.proof), 500)}`);
    case 'attempt.failed':
    case 'session.failed':
      if (task?.update && isAtGitsMerge(task))
        return yellow(`  ${oneLine(describeGitsMerge(task.update, event.failure), 500)}`);
      return `  ${red(`✗ ${event.failure.kind}:`)} ${oneLine(event.failure.message, 500)}${event.failure.isFree ? ' (no attempt spent)' : ''}`;
    case 'wait.started':
      return describeWait(event, state);
    case 'checklist.adding':
      return `Added: ${oneLine(event.newTask.title)}`;
    case 'checklist.questioned':
      return yellow(`! The checklist was edited: ${oneLine(listSome(event.questions), 500)}`);
    case 'task.rebased':
      return dim('  now on top of the tasks that were finished meanwhile');
    case 'checks.collided':
      return yellow('! Checks failed beside others and passed alone, so from now on they run one at a time.');
    case 'run.halting':
      return yellow(HALTING);
    case 'run.paused':
      return 'Paused';
    case 'run.unpaused':
      return 'Resumed';
    case 'task.unverified':
      return `  the files ${event.changed ? '' : 'or the rules may '}have changed since they were judged; checking again`;
    case 'task.completed':
      return describeTick(task, event.commit);
    case 'task.failed':
      return task?.update ? null : red(`  marked [!]: ${title}`);
    case 'task.rolledBack':
      return `Rolled back ${title}`;
    case 'plan.advanced':
      return event.to === 'written' ? green('  ✓ the plan has passed its review') : null;
    case 'plan.sentBack':
      return yellow(`  ${describeSendingBack(event)}: ${oneLine(event.findings, 1000)}`);
    case 'plan.audited':
      return describeAudit(event);
    case 'plan.asked':
    case 'task.asked':
      return yellow(`  ? ${oneLine(event.question, 1000)}`);
    case 'run.awaiting':
      return 'Waiting for an answer';
    case 'task.setAside':
      return `  set aside for now: ${title}`;
    case 'task.returned':
      return bold(`● The changes that were set aside are back: ${title}`);
    case 'task.reopened':
      return `${event.wasUndone ? 'Undone and reopened' : 'Reopened'}: ${listedTitle(state, event.task)}`;
    case 'run.ended':
      return cyan(event.halt ? `Run ${event.outcome}: ${event.halt.kind}` : `Run ${event.outcome}`);
    default:
      return null;
  }
}

/** Why an update needs the agent. That is what an update is for, so it is not shown as a failure. */
export const describeGitsMerge = ({ conflicts }: Update, { message }: Failure): string =>
  conflicts.length > 0
    ? `The agent has to resolve a conflict in ${listSome(conflicts, 20)}`
    : `The agent has to fit the two together: ${message}`;

function whereInMergeLane({ openTrials, started }: RunState): string | undefined {
  const purpose = [...openTrials.values()].find(({ place }) => place.lane === MERGE_LANE)?.purpose;
  if (purpose === 'merge') return ' (on the two together)';
  return purpose === 'base' ? ` (on ${started?.worktree?.base} alone)` : undefined;
}

function describeCommand(command: Command, state: RunState): string | null {
  if (command.type === 'answer') return `  answer: ${oneLine(command.text, 500)}`;
  if (command.type === 'redo' || command.type === 'undo')
    return `Will ${command.type} as soon as no task is under way: ${listedTitle(state, command.task)}`;
  if (command.type !== 'hint') return null;
  const whom = command.task === null ? 'every later session' : listedTitle(state, command.task);
  return `Hint for ${whom}: ${oneLine(command.text, 500)}`;
}

const listedTitle = ({ listing }: RunState, key: string): string =>
  titleOf(listing.find((task) => task.key === key) ?? { text: 'a group' });

function describeAudit({ approved, findings, problems }: EventOf<'plan.audited'>): string {
  if (approved) return green('  ✓ the audit approves');
  const outcome = problems.length > 0 ? ` Its tasks are refused: ${oneLine(problems.join(' '), 500)}` : '';
  return yellow(`  the audit rejects: ${oneLine(findings, 1000)}${outcome}`);
}

function describeNotice({ level, message }: Pick<EventOf<'notice'>, 'level' | 'message'>): string {
  const text = oneLine(message, 1000);
  return level === 'warning' ? yellow(`! ${text}`) : text;
}

function describeKinds({ answers }: EventOf<'tasks.classified'>): string | null {
  if (answers.length === 0) return null;
  const notable = answers.filter(({ kinds }) => String(kinds) !== 'code');
  const described = notable.map(({ id, kinds }) => `${id} ${kinds.length > 0 ? kinds.join('+') : 'unclear'}`);
  const plainCount = answers.length - notable.length;
  const parts = [listSome(described, 8), plainCount > 0 ? `${plural(plainCount, 'task')} plain code` : ''];
  return dim(`  kinds: ${oneLine(parts.filter(Boolean).join('; '))}`);
}

function describeWait(event: EventOf<'wait.started'>, state: RunState): string {
  const start = Date.parse(event.at);
  const until = Date.parse(event.until);
  const duration = formatDuration(until - start);
  if (event.reason === 'backoff') return dim(`  retrying in ${duration}`);
  const pause = `pause ${activityOf(state, event.task).pausesInARow} of ${state.launch?.maxPauses}`;
  return yellow(`  waiting ${duration}, until ${formatClock(until, start)} (${pause}, no attempt spent)`);
}

function describeTick(task: TaskRecord | undefined, commit: string | null): string {
  const evidence = task?.attempts.at(-1)?.evidence;
  const facts = [plural(evidence?.fileCount ?? 0, 'file')];
  if (evidence?.tests) facts.push(`tests: ${describeCounts(evidence.tests.after)}`);
  if (commit) facts.push(`commit ${commit.slice(0, 7)}`);
  const flags = [...new Set(task?.flags.map(({ kind }) => kind))].map((kind) => yellow(` ⚑ ${kind}`));
  return `  ${green(task?.update ? '✓ merged' : '✓ ticked')} ${dim(`(${facts.join(', ')})`)}${flags.join('')}`;
}
