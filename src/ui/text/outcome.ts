import type { TaskStatus } from '../../engine/log/events.ts';
import { attemptsSpent, gapsOf, noteOf } from '../../engine/log/queries.ts';
import type { RunState, TaskRecord } from '../../engine/log/state.ts';
import { shortened } from '../../engine/task/prompts/notes.ts';
import { oneLine, plainText } from '../../engine/text/clean.ts';
import { formatCount, formatDuration, plural } from '../../engine/text/format.ts';
import { countOfNeeds, needsOfRun } from '../report/needs.ts';
import { caveatsOf, doneBy, lastJudgedAttempt, planTitle, totalsLine } from '../report/overview.ts';
import { describeAudits, requirementRows } from '../report/requirements.ts';
import { describeTestChange, type Round, roundsOf } from '../report/rounds.ts';
import { joinBlocks, widthOf, wrap } from './fit.ts';
import { haltLines } from './halt.ts';
import { needsLines } from './needs.ts';
import { bold, cyan, dim, green, red, yellow } from './style.ts';

/** The report has the whole of it. */
const MAX_NOTE_BYTES = 600;
const MAX_GAPS_SHOWN = 4;

export const STATUS_MARKS: Record<TaskStatus, string> = {
  open: dim('○'),
  running: cyan('◐'),
  done: green('✓'),
  failed: red('✗'),
  skipped: dim('–'),
};

/** What is printed on the normal screen when a run ends. */
export function outcomeLines(state: RunState, width: number, reportPath: string): string[] {
  return [...summaryLines(state, width), ...endingLines(state, width), dim(`Report: ${plainText(reportPath)}`)];
}

/** Nothing is cut to fit: what is too long for a row is wrapped. */
export function summaryLines(state: RunState, width: number): string[] {
  const rounds = roundsOf(state);
  const agents = new Set(rounds.flatMap(({ record }) => (record && doneBy(record)) || []));
  const tasks = rounds.flatMap((round) => roundLines(round, agents.size > 1, width));
  const blocks = [
    needsLines(state),
    tasks.length > 0 ? [bold(planTitle(state)), ...tasks] : [],
    auditLines(state),
    notCheckedLines(state),
  ];
  const wrapped = blocks.map((lines) => lines.flatMap((line) => wrap(line, width)));
  // A caveat may hold a command, which a line break would spoil.
  return joinBlocks([...wrapped, caveatLines(state), [totalsLine(state)]]);
}

function notCheckedLines(state: RunState): string[] {
  const sentences = gapsOf(state);
  const lines = sentences.slice(0, MAX_GAPS_SHOWN).map((sentence) => `  ${oneLine(sentence, 240)}`);
  if (sentences.length > MAX_GAPS_SHOWN) lines.push(dim(`  The report has ${sentences.length - MAX_GAPS_SHOWN} more.`));
  return lines.length > 0 ? [bold('Not checked'), ...lines] : [];
}

function auditLines(state: RunState): string[] {
  const audit = describeAudits(state);
  if (audit === null) return [];
  const rows = requirementRows(state).map(
    ({ requirement, finding }) => `  ${requirement.replace(/\.$/, '')}: ${dim(finding)}`,
  );
  return [bold(oneLine(audit)), ...rows];
}

function roundLines({ title, status, result, record }: Round, namesAgent: boolean, width: number): string[] {
  const headline = `${STATUS_MARKS[status]} ${title}`;
  const agent = namesAgent && record ? oneLine(doneBy(record)) : '';
  const facts = dim(
    [result === 'done' ? '' : result, ...(record ? factsOf(record) : []), agent].filter(Boolean).join(' · '),
  );
  const together = `${headline}  ${facts}`;
  const lines = widthOf(together) <= width ? [together] : [headline, `  ${facts}`];
  const note = record ? oneLine(shortened(noteOf(record), MAX_NOTE_BYTES), MAX_NOTE_BYTES) : '';
  return note === '' ? lines : [...lines, `  ${note}`];
}

function factsOf(task: TaskRecord): string[] {
  const evidence = lastJudgedAttempt(task)?.evidence;
  return [
    attemptsSpent(task) > 1 ? plural(attemptsSpent(task), 'attempt') : '',
    formatDuration(task.workedMs),
    evidence ? `${plural(evidence.fileCount, 'file')} +${evidence.added} -${evidence.removed}` : '',
    evidence?.tests ? `tests ${describeTestChange(evidence)}` : '',
    task.tokens ? `${formatCount(task.tokens)} tokens` : '',
  ];
}

export const caveatLines = (state: RunState): string[] =>
  caveatsOf(state).map((caveat) => yellow(`! ${oneLine(caveat, 1000)}`));

export const howToResume = (state: RunState): string =>
  `To resume: ${plainText(state.launch?.command ?? 'agy-runner')}`;

function endingLines(state: RunState, width: number): string[] {
  switch (state.ended?.outcome) {
    case 'completed':
      return [bold(green('✓ Completed')) + describeNeeds(state)];
    case 'stopped':
      return [`${bold(yellow('■ Stopped.'))} ${howToResume(state)}`];
    case 'halted':
      return ['', ...haltLines(state, width, 'last')];
    default:
      return [];
  }
}

/** On a short screen the top of the summary has scrolled away by now. */
function describeNeeds(state: RunState): string {
  const count = countOfNeeds(needsOfRun(state));
  return count > 0 ? yellow(`, with ${plural(count, 'thing')} for you to look at above`) : '';
}
