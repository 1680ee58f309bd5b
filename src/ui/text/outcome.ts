import type { TaskStatus } from '../../engine/log/events.ts';
import { describeProofBriefly } from '../../engine/log/evidence.ts';
import { listNeeds, settledFlagsOf, verdictOfRun } from '../../engine/log/needs.ts';
import { gapsOf, noteOf, proofOf } from '../../engine/log/queries.ts';
import type { RunState } from '../../engine/log/state.ts';
import { shortened } from '../../engine/task/prompts/notes.ts';
import { oneLine, plainText } from '../../engine/text/clean.ts';
import { plural, sum } from '../../engine/text/format.ts';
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
/** Of its 24, one is left for the shell's prompt. */
const ROWS_OF_SMALL_SCREEN = 23;
const STYLE_OF_VERDICT = { ready: green, 'read-first': yellow, 'not-ready': red };

export const STATUS_MARKS: Record<TaskStatus, string> = {
  open: dim('○'),
  running: cyan('◐'),
  done: green('✓'),
  failed: red('✗'),
  skipped: dim('–'),
};

/** What is printed on the normal screen when a run ends. A run that is ready gets the brief form if only that fits. */
export function outcomeLines(state: RunState, width: number, reportPath: string): string[] {
  const ending = [...endingLines(state, width), dim(`Report: ${plainText(reportPath)}`)];
  const fits = (lines: string[]): boolean =>
    sum(lines.map((line) => Math.max(1, Math.ceil(widthOf(line) / width)))) <= ROWS_OF_SMALL_SCREEN;
  const whole = [...summaryLines(state, width), ...ending];
  if (fits(whole) || verdictOfRun(state) !== 'ready') return whole;
  const brief = [...briefSummaryLines(state, width), ...ending];
  return fits(brief) ? brief : whole;
}

/** What needs the person is wrapped, and never cut. A task that needs nothing has two rows, and the report has the rest. */
export function summaryLines(state: RunState, width: number): string[] {
  const blocks = [verdictLines(state), needsLines(state), notCheckedLines(state), taskLines(state, width)];
  const wrapped = [...blocks, auditLines(state)].map((lines) => lines.flatMap((line) => wrap(line, width)));
  return joinBlocks([...wrapped, [...caveatLines(caveatsOf(state), width), totalsLine(state)]]);
}

function briefSummaryLines(state: RunState, width: number): string[] {
  const [gap, ...otherGaps] = gapsOf(state);
  const [next = ''] = otherGaps.length > 1 ? [`The report has ${otherGaps.length} more.`] : otherGaps;
  const lines = [
    ...verdictLines(state),
    ...(gap === undefined ? [] : [`${bold('Not checked:')} ${oneLine(gap)}`]),
    ...(next === '' ? [] : [`  ${oneLine(next)}`]),
    '',
    ...taskLines(state, width),
    ...auditLines(state).slice(0, 1),
  ];
  const caveats = caveatLines(caveatsOf(state), width, (words) => [truncate(words, width)]);
  return [...lines.map((line) => truncate(line, width)), ...caveats, totalsLine(state)];
}

const verdictLines = (state: RunState): string[] =>
  state.started?.goal ? [] : [bold(STYLE_OF_VERDICT[verdictOfRun(state)](verdictLine(state)))];

function notCheckedLines(state: RunState): string[] {
  const sentences = gapsOf(state);
  const lines = sentences.slice(0, MAX_GAPS_SHOWN).map((sentence) => `  ${oneLine(sentence, 240)}`);
  if (sentences.length > MAX_GAPS_SHOWN) lines.push(dim(`  The report has ${sentences.length - MAX_GAPS_SHOWN} more.`));
  return lines.length > 0 ? [bold('Not checked'), ...lines] : [];
}

function taskLines(state: RunState, width: number): string[] {
  const inNeed = new Set(listNeeds(state).map(({ task }) => task));
  return roundsOf(state).flatMap((round) => roundLines(round, inNeed.has(round.record?.id ?? ''), width));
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
  const flags = [...new Set(record ? settledFlagsOf(record).map(({ kind }) => `⚑ ${kind}`) : [])];
  const outcome = oneLine([...flags, describeOutcome(round, describeProofBriefly)].join(' '));
  const roomForTitle = Math.max(MIN_TITLE_COLUMNS, width - widthOf(`x   ${outcome}`));
  const headline = truncate(`${mark} ${truncate(title, roomForTitle)}  ${dim(outcome)}`.trimEnd(), width);
  const note = record ? oneLine(shortened(noteOf(record), MAX_NOTE_BYTES), MAX_NOTE_BYTES) : '';
  if (note === '') return [headline];
  return [headline, isInNeed || status !== 'done' ? `  ${note}` : truncate(`  ${note}`, width)];
}

/** A command or a path at the end of a caveat is not wrapped, since a line break would spoil it. */
export const caveatLines = (
  caveats: string[],
  width: number,
  rowsOf = (words: string): string[] => (/[\\/]\S{30}/.test(words) ? [words] : wrap(words, width)),
): string[] =>
  caveats.flatMap((caveat) => {
    const line = `! ${oneLine(caveat, 1000)}`;
    const [, words = line, command] = /^(.*:) (agy-runner .*)$/.exec(line) ?? [];
    return [...rowsOf(words), ...(command ? [`  ${command}`] : [])].map((row) => yellow(row));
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
