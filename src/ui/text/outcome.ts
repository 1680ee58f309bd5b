import type { TaskStatus } from '../../engine/log/events.ts';
import { listNeeds, verdictOfRun } from '../../engine/log/needs.ts';
import { gapsOf, noteOf, proofOf } from '../../engine/log/queries.ts';
import type { RunState } from '../../engine/log/state.ts';
import { shortened } from '../../engine/task/prompts/notes.ts';
import { oneLine, plainText } from '../../engine/text/clean.ts';
import { plural } from '../../engine/text/format.ts';
import { caveatsOf, totalsLine } from '../report/overview.ts';
import { describeAudits, requirementRows } from '../report/requirements.ts';
import { describeOutcome, type Round, roundsOf } from '../report/rounds.ts';
import { verdictLine } from '../report/verdict.ts';
import { joinBlocks, truncate, widthOf, wrap } from './fit.ts';
import { haltLines } from './halt.ts';
import { needsLines } from './needs.ts';
import { bold, cyan, dim, green, red, yellow } from './style.ts';

/** The report has the whole of it. */
const MAX_NOTE_BYTES = 600;
const MAX_GAPS_SHOWN = 4;
const MIN_TITLE_COLUMNS = 28;
const STYLE_OF_VERDICT = { ready: green, 'read-first': yellow, 'not-ready': red };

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

/** What needs the person is wrapped, and never cut. A task that needs nothing has two rows, and the report has the rest. */
export function summaryLines(state: RunState, width: number): string[] {
  const rounds = roundsOf(state);
  const inNeed = new Set(listNeeds(state).map(({ task }) => task));
  const tasks = rounds.flatMap((round) => roundLines(round, inNeed.has(round.record?.id ?? ''), width));
  const verdict = state.started?.goal ? [] : [bold(STYLE_OF_VERDICT[verdictOfRun(state)](verdictLine(state)))];
  const blocks = [verdict, needsLines(state), notCheckedLines(state), tasks, auditLines(state)];
  const wrapped = blocks.map((lines) => lines.flatMap((line) => wrap(line, width)));
  return joinBlocks([...wrapped, [...caveatLines(state, width), totalsLine(state)]]);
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

function roundLines(round: Round, isInNeed: boolean, width: number): string[] {
  const { title, status, record } = round;
  const mark =
    record && proofOf(record)?.result === 'unproven' && status === 'done' ? yellow('?') : STATUS_MARKS[status];
  const outcome = oneLine(describeOutcome(round));
  const roomForTitle = Math.max(MIN_TITLE_COLUMNS, width - widthOf(`x   ${outcome}`));
  const headline = truncate(`${mark} ${truncate(title, roomForTitle)}  ${dim(outcome)}`.trimEnd(), width);
  const note = record ? oneLine(shortened(noteOf(record), MAX_NOTE_BYTES), MAX_NOTE_BYTES) : '';
  if (note === '') return [headline];
  return [headline, isInNeed || status !== 'done' ? `  ${note}` : truncate(`  ${note}`, width)];
}

/** A command or a path at the end of a caveat is not wrapped, since a line break would spoil it. */
export const caveatLines = (state: RunState, width: number): string[] =>
  caveatsOf(state).flatMap((caveat) => {
    const line = `! ${oneLine(caveat, 1000)}`;
    const [, words = line, command] = /^(.*:) (agy-runner .*)$/.exec(line) ?? [];
    const rows = /[\\/]\S{30}/.test(words) ? [words] : wrap(words, width);
    return (command ? [...rows, `  ${command}`] : rows).map((row) => yellow(row));
  });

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
  const count = listNeeds(state).length;
  return count > 0 ? yellow(`, with ${plural(count, 'thing')} for you to look at above`) : '';
}
