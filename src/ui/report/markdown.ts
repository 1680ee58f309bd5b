import { describeRejection } from '../../engine/log/commands.ts';
import { describeFiles } from '../../engine/log/evidence.ts';
import { REPORT_PAGE } from '../../engine/log/file-names.ts';
import { failsOnBase, type Needs, needsOfRun, settledFlagsOf } from '../../engine/log/needs.ts';
import {
  allRecords,
  commentsOf,
  gapsOf,
  haltedTask,
  isWork,
  keptEvidenceNamesOf,
  noteOf,
  sessionsOf,
} from '../../engine/log/queries.ts';
import type { Exchange, RunState, TaskRecord } from '../../engine/log/state.ts';
import { shortened } from '../../engine/task/prompts/notes.ts';
import { fenced, joined, oneLine, plainText, tailOf } from '../../engine/text/clean.ts';
import { formatCount, formatDuration, isoTime, listSome, plural } from '../../engine/text/format.ts';
import {
  ATTEMPT_COLUMNS,
  agentLabel,
  attemptRows,
  caveatOnBase,
  caveatsOf,
  doneBy,
  flagKindsOf,
  lastJudgedAttempt,
  lastOutputOf,
  planTitle,
  titleOf,
  totalsLine,
} from './overview.ts';
import { describeSendingBack } from './phases.ts';
import { describeAudits, requirementRows } from './requirements.ts';
import { describeOutcome, type Round, roundsOf } from './rounds.ts';
import { verdictLine } from './verdict.ts';

const MAX_FILES_NAMED = 20;
const MAX_OUTPUT_CHARACTERS = 4000;
/** GitHub takes 65,536. */
const MAX_PULL_REQUEST_CHARACTERS = 60_000;

/** `report.md`. The verdict, what needs the person and what was not checked come first, and then each task. */
export const renderReport = (state: RunState): string => `${sectionsOf(state).join('\n\n')}\n`;

/** The report without what concerns only this machine. `home` is the user's home folder. */
export function renderPullRequest(state: RunState, home: string, issue?: number): string {
  const sections: string[] = [];
  let room = MAX_PULL_REQUEST_CHARACTERS;
  for (const section of sectionsOf({ ...state, merged: true })) {
    room -= section.length + '\n\n'.length;
    if (room >= 0) sections.push(section);
  }
  if (room < 0) sections.push('The rest of the report is too long for a pull request.');
  return withShortPaths(`${joined([issue !== undefined && `Closes #${issue}`, ...sections])}\n`, state, home);
}

export function withShortPaths(written: string, { started }: RunState, home: string): string {
  const { workspace = '', worktree = null } = started ?? {};
  let text = written;
  for (const [folder, short] of [
    [worktree?.path, '.'],
    [workspace, '.'],
    [home, '~'],
  ] as const) {
    const isRoot = !folder || folder.length <= 'C:/'.length;
    if (!isRoot) text = text.replaceAll(folder, short);
  }
  return text;
}

function sectionsOf(state: RunState): string[] {
  const namesAgent = hasSeveralAgents(state);
  return [
    `# ${escaped(planTitle(state))}: ${state.ended?.outcome ?? 'unfinished'}`,
    ...(state.started?.goal ? [] : [`**${verdictLine(state)}**`]),
    ...sectionsBeforeTasks(state),
    ...section(
      'Tasks',
      roundsOf(state).flatMap((round) => accountOf(state, round, namesAgent)),
    ),
    ...sectionsAfterTasks(state),
  ];
}

export const hasSeveralAgents = (state: RunState): boolean =>
  new Set(allRecords(state).flatMap(sessionsOf).filter(isWork).map(agentLabel)).size > 1;

export function sectionsBeforeTasks(state: RunState): string[] {
  const needs = needsOfRun(state);
  const caveats = caveatsOf(state);
  // It is the reason for the verdict.
  const blocker = failsOnBase(state) ? caveatOnBase(state) : null;
  return [
    ...(blocker === null ? [] : [escaped(blocker)]),
    ...section('Questions', needs.questions.flatMap(questionOf)),
    ...section(
      'For you to do',
      list(needs.signOffs.map((task) => `${escaped(titleOf(task, 300))} (line ${task.line})`)),
    ),
    ...section('Not carried out', list(needs.refusals.map((refusal) => escaped(describeRejection(refusal))))),
    ...haltSection(state),
    ...section('Failed', needs.failures.filter(({ task }) => task.key !== state.ended?.task).flatMap(failureOf)),
    ...section('Red tests', needs.stillRed === null ? [] : [escaped(needs.stillRed)]),
    ...section('Doubts', list(needs.doubts.map(({ task, text }) => `**${escaped(titleOf(task))}**: ${escaped(text)}`))),
    ...section('Hints that no session got', hintList(state, needs.hints)),
    ...section('Flagged: worth a look', list(needs.flags.map(flagOf))),
    ...section('Not checked', list(gapsOf(state).map(escaped))),
    ...section(
      'Worth knowing',
      caveats.filter((caveat) => caveat !== blocker).map((caveat) => `> ${escaped(caveat)}`),
    ),
    ...planningSection(state),
    ...requirementsSection(state),
  ];
}

export function sectionsAfterTasks(state: RunState): string[] {
  return [
    ...section('Checks', list((state.baseline?.commands ?? []).map(escaped))),
    ...section(
      'Hints',
      hintList(
        state,
        state.hints.filter(({ isNew }) => !isNew),
      ),
    ),
    ...outsideCommandsSection(state),
    `${totalsLine(state)}. Written by agy-runner for run ${state.started?.runId}.`,
  ];
}

const section = (title: string, paragraphs: string[]): string[] =>
  paragraphs.length > 0 ? [`## ${title}`, ...paragraphs] : [];

const list = (items: string[]): string[] => (items.length > 0 ? [items.map((item) => `- ${item}`).join('\n')] : []);

const headline = (task: { text: string; line: number }): string =>
  `**${escaped(titleOf(task, 200))}**${task.line > 0 ? ` (line ${task.line})` : ''}`;

function nameOf({ listing }: RunState, key: string | null): string {
  if (key === null) return 'Every task';
  const task = listing.find((each) => each.key === key);
  return task ? titleOf(task) : 'A group, or a task that is gone';
}

const hintList = (state: RunState, hints: RunState['hints']): string[] =>
  list(hints.map(({ task, text }) => `${escaped(nameOf(state, task))}: ${escaped(text)}`));

const questionOf = ({ task, question, command }: Needs['questions'][number]): string[] => [
  ...(task ? [headline(task)] : []),
  quoted(question),
  fenced(command),
];

function failureOf({ task, record }: Needs['failures'][number]): string[] {
  if (!record?.halt) return [`${headline(task)} is marked as failed.`];
  return [`${headline(task)} failed as ${record.halt.kind}: ${escaped(record.halt.reason)}`, ...attemptsOf(record)];
}

const flagOf = ({ kind, message, tasks }: Needs['flags'][number]): string =>
  `\`${kind}\`: ${escaped(message)}\n  - ${listSome(tasks.map((task) => `**${escaped(titleOf(task))}**`))}`;

function planningSection({ started, planning, own }: RunState): string[] {
  if (!started?.goal) return [];
  const { text, source } = started.goal;
  return section('Planning', [
    ...(text === '' ? [] : [quoted(text)]),
    `The plan${source === null ? '' : ` for ${escaped(source)}`} is ${escaped(started.tasksFile)}.`,
    ...own.exchanges.flatMap(exchangeOf),
    ...planning.sentBack.flatMap((sentBack) => [`${describeSendingBack(sentBack)}:`, quoted(sentBack.findings)]),
  ]);
}

function requirementsSection(state: RunState): string[] {
  const rows = requirementRows(state).map(({ requirement, tasks, finding }) => [requirement, tasks, finding]);
  const audit = describeAudits(state);
  return section(rows.length > 0 ? 'Requirements' : 'Audit', [
    ...(audit === null ? [] : [escaped(audit)]),
    ...(rows.length > 0 ? [table(['Requirement', 'Tasks', "The audit's finding"], rows)] : []),
  ]);
}

const exchangeOf = ({ question, answer }: Exchange): string[] =>
  answer === null ? [] : ['The agent asked:', quoted(question), 'The answer was:', quoted(answer)];

function haltSection(state: RunState): string[] {
  const halt = state.ended?.halt;
  if (!halt) return [];
  const next = ['**Next:**', fenced(plainText(halt.nextAction))];
  if (halt.kind === 'NeedsInput') return section(`Halted: ${halt.kind}`, next);
  const task = haltedTask(state);
  const reason = halt.reason.includes('\n') ? fenced(plainText(halt.reason)) : escaped(halt.reason);
  return section(
    `Halted: ${halt.kind}`,
    task ? [headline(task), reason, ...next, ...attemptsOf(task)] : [reason, ...next],
  );
}

function attemptsOf(task: TaskRecord): string[] {
  if (task.attempts.length === 0) return [];
  const paragraphs = [table(ATTEMPT_COLUMNS, attemptRows(task))];
  const attempt = lastJudgedAttempt(task);
  if (!attempt?.evidence) return paragraphs;
  const { evidence } = attempt;
  const findings = evidence.findings.map(({ name, result, detail }) => [name, result, detail]);
  if (findings.length > 0) paragraphs.push(table(['Check', 'Result', 'Detail'], findings));
  if (evidence.fileCount > 0) paragraphs.push(`Changed: ${escaped(describeFiles(evidence, MAX_FILES_NAMED))}`);
  const printed = lastOutputOf(task);
  if (printed?.earlier) paragraphs.push(`The output of attempt "${printed.earlier}":`);
  if (printed) paragraphs.push(fenced(tailOf(printed.output, MAX_OUTPUT_CHARACTERS)));
  return paragraphs;
}

/** An agent outside the sandbox may try to give commands too, so the reader is shown them all. */
function outsideCommandsSection(state: RunState): string[] {
  const rows = state.outsideCommands.map(({ at, command, rejection }) => [
    isoTime(at),
    command?.type ?? '',
    command && 'task' in command ? nameOf(state, command.task) : '',
    rejection === null ? 'accepted' : `refused: ${rejection}`,
    command && 'text' in command ? command.text : '',
  ]);
  const columns = ['Time', 'Command', 'Task', 'Result', 'Text'];
  return section('Commands from other processes', rows.length > 0 ? [table(columns, rows)] : []);
}

function accountOf(state: RunState, round: Round, namesAgent: boolean): string[] {
  const { title, record } = round;
  const outcome = [describeOutcome(round), record && `(${figuresOfTask(record, namesAgent).join(', ')})`]
    .filter(Boolean)
    .join(' ');
  const line = `**${escaped(title)}** ${escaped(outcome)}`;
  if (!record) return [line];
  const shown = keptEvidenceNamesOf(record);
  const evidence = `The agent's own account, which nothing has checked, is in ${REPORT_PAGE}: ${listSome(shown)}`;
  return [line, ...storyOf(state, record), ...(shown.length > 0 ? [escaped(evidence)] : [])];
}

/** A task's note, and what happened on its way. */
export function storyOf(state: RunState, record: TaskRecord): string[] {
  const note = noteOf(record);
  const comments = commentsOf(state, record);
  return [
    ...(comments === null ? [] : ['The comments were:', fenced(shortened(comments, MAX_OUTPUT_CHARACTERS))]),
    ...(note === '' ? [] : [quoted(note)]),
    ...list(factsOf(record).map(escaped)),
    ...record.exchanges.flatMap(exchangeOf),
  ];
}

export function figuresOfTask(task: TaskRecord, namesAgent: boolean): string[] {
  const evidence = lastJudgedAttempt(task)?.evidence;
  return [
    evidence && `${plural(evidence.fileCount, 'file')} +${evidence.added} -${evidence.removed}`,
    formatDuration(task.workedMs),
    task.tokens && `${formatCount(task.tokens)} tokens`,
    namesAgent && doneBy(task),
    task.commit && `commit ${task.commit.slice(0, 10)}`,
    task.flags.length > 0 && `flags: ${flagKindsOf(task)}`,
  ].flatMap((figure) => figure || []);
}

function factsOf(task: TaskRecord): string[] {
  const { reopened, setAside, undone } = task;
  const failures = task.attempts.flatMap(({ failure }, index) =>
    failure ? `Attempt ${index + 1} failed as ${failure.kind}: ${failure.message}` : [],
  );
  const facts = task.state === 'done' || undone ? failures : [];
  facts.push(...settledFlagsOf(task).map(({ kind, message }) => `Flag ${kind}: ${message}`));
  if (reopened)
    facts.unshift(
      `Reopened by ${reopened.wasUndone ? 'an undo' : 'a redo'}${reopened.reason && `: ${reopened.reason}`}`,
    );
  if (setAside) facts.push(`Its changes are set aside, and saved in the run's folder as ${setAside.patch}`);
  if (undone)
    facts.push(
      `Undone${undone.commit ? ` by commit ${undone.commit.slice(0, 10)}` : ''}, and saved in the run's folder as ${undone.patch}`,
    );
  return facts;
}

// A task's or an agent's words must not become a link, an image, HTML, a heading or a table cell of their own.

const CODE_SPAN = /((?<![`\\])`[^`]+`(?!`))/;
const FENCE = /^\s*(?:```|~~~)/m;

const escaped = (text: string): string => oneLine(text, 2000).replace(/[<|]|\](?=\()/g, '\\$&');

const table = (columns: string[], rows: string[][]): string =>
  [columns, columns.map(() => '---'), ...rows.map((cells) => cells.map(escaped))]
    .map((cells) => `| ${cells.join(' | ')} |`)
    .join('\n');

/** Somebody's own paragraphs and lists, as a quotation. */
function quoted(words: string): string {
  const text = plainText(words);
  if (FENCE.test(text)) return fenced(text);
  const lines = text.split('\n').map((line) => {
    const parts = line.split(CODE_SPAN).map((part, index) => (index % 2 === 1 ? part : escapedProse(part)));
    return `> ${parts.join('').replace(/^(\s*)(?=#|[-=]+\s*$)/, '$1\\')}`.trimEnd();
  });
  return lines.join('\n');
}

const escapedProse = (text: string): string => text.replace(/[<`\\]|\](?=[(:])/g, '\\$&');
