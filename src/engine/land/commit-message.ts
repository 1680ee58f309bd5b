import { posix } from 'node:path';
import wrapAnsi from 'wrap-ansi';
import { withoutId } from '../checklist/edits.ts';
import type { Settings } from '../config/schema.ts';
import { describeBeforeAndAfter, describeCounts } from '../log/evidence.ts';
import { answersOf, commentsOf, isByHand, noteWithDoubts } from '../log/queries.ts';
import type { RunState, TaskRecord } from '../log/state.ts';
import { joined, oneLine } from '../text/clean.ts';
import { listSome } from '../text/format.ts';

const MAX_SUBJECT_CHARACTERS = 72;
const BODY_WIDTH = 72;
/** Common linters of commit messages refuse longer lines. */
const MAX_LINE_CHARACTERS = 100;
/** Findings that every verified task has. */
const GOES_WITHOUT_SAYING = ['Session', 'Marker', 'Changes', 'Gates', 'Old tests'];

export const TASK_TRAILER = 'Agy-Runner-Task';

export const trailerOf = ({ started }: RunState, { folder }: TaskRecord): string =>
  `${TASK_TRAILER}: ${started?.runId}/${posix.basename(folder)}`;

export const undoTrailerOf = (state: RunState, task: TaskRecord): string => `${trailerOf(state, task)}-undone`;

/** The whole message, and then a bare one for a hook that refuses it. */
export function commitMessages(state: RunState, task: TaskRecord, settings: Settings): string[] {
  const into = state.started?.worktree?.branch;
  const subject = task.update ? `Merge branch '${task.update.branch}' into ${into}` : subjectOf(state, task, settings);
  const trailer = trailerOf(state, task);
  const trailers = [...evidenceOf(task).map((line) => oneLine(line, MAX_LINE_CHARACTERS)), trailer].join('\n');
  return [
    ...new Set([
      message(subject, bodyOf(joined([describeConflicts(task), noteWithDoubts(task)])), trailers),
      message(subject, trailer),
    ]),
  ];
}

export function revertMessages(state: RunState, task: TaskRecord, settings: Settings, reason: string): string[] {
  const head = [`Revert "${subjectOf(state, task, settings)}"`, `This reverts commit ${task.commit}.`];
  const trailer = undoTrailerOf(state, task);
  return [...new Set([message(...head, bodyOf(reason), trailer), message(...head, trailer)])];
}

const message = (...paragraphs: string[]): string => `${joined(paragraphs)}\n`;

function subjectOf(state: RunState, task: TaskRecord, { git }: Settings): string {
  const text = describeReview(state, task) ?? task.text.replaceAll('**', '');
  const values: Record<string, string> = {
    subject: answersOf(task).findLast(({ subject }) => subject)?.subject ?? oneLine(text, MAX_SUBJECT_CHARACTERS),
    id: task.id,
    task: oneLine(withoutId(task), MAX_SUBJECT_CHARACTERS),
  };
  // One pass, so that braces in a task stay text.
  return oneLine(git.commitMessage.replace(/\{(subject|id|task)\}/g, (whole, name) => values[name] ?? whole));
}

function describeConflicts(task: TaskRecord): string | false {
  const conflicts = task.update?.conflicts ?? [];
  // An attempt is submitted only once no conflict is left.
  const resolution = task.attempts.find(({ submission }) => submission);
  const by = isByHand(task, resolution) ? 'by hand' : 'by the agent';
  return conflicts.length > 0 && `The conflicts in ${oneLine(listSome(conflicts), 500)} were resolved ${by}.`;
}

/** The title of a task that deals with comments says nothing in a log of commits. Null for any other task. */
function describeReview(state: RunState, task: TaskRecord): string | null {
  const comments = commentsOf(state, task);
  if (comments === null) return null;
  if (!comments.includes('\n') && comments.length <= MAX_SUBJECT_CHARACTERS) return comments.replace(/\.$/, '');
  const names = task.attempts.at(-1)?.evidence?.files.map(({ path }) => posix.basename(path)) ?? [];
  return `Deal with review comments${names.length > 0 ? ` in ${listSome(names, 2)}` : ''}`;
}

/** When git edits or mails a commit, it drops lines that start with `#`, and ends the message at a rule or a diff. */
function bodyOf(note: string): string {
  const lines = note.split('\n').map((line) => line.replace(/^#{1,6} +/, '').replace(/^(?=#|---|diff -|Index: )/, ' '));
  return lines.map((line) => (line.length > MAX_LINE_CHARACTERS ? wrapped(line) : line)).join('\n');
}

function wrapped(line: string): string {
  const indent = /^\s*(?:[-*]\s+|\d+\.\s+)?/.exec(line)?.[0].slice(0, 10) ?? '';
  const rows = wrapAnsi(line.slice(indent.length), BODY_WIDTH - indent.length).split('\n');
  return indent + rows.join(`\n${' '.repeat(indent.length)}`).replace(/^#/gm, ' #');
}

function evidenceOf({ attempts, flags, update }: TaskRecord): string[] {
  const { findings = [], tests } = attempts.at(-1)?.evidence ?? {};
  const passed = findings.filter(({ name, result }) => result === 'passed' && !GOES_WITHOUT_SAYING.includes(name));
  return [
    ...(passed.length > 0 ? [`Agy-Runner-Passed: ${passed.map(({ name }) => name).join(', ')}`] : []),
    // An update's baseline is of both parents together, so it is the count of neither.
    ...(tests ? [`Agy-Runner-Tests: ${update ? describeCounts(tests.after) : describeBeforeAndAfter(tests)}`] : []),
    ...flags.map(({ kind, message }) => `Agy-Runner-Flag: ${kind}: ${message}`),
  ];
}
