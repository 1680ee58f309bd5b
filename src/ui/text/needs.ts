import { describeRejection } from '../../engine/log/commands.ts';
import { type Needs, needsOfRun } from '../../engine/log/needs.ts';
import type { RunState } from '../../engine/log/state.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { listSome, plural } from '../../engine/text/format.ts';
import { askerOf, titleOf } from '../report/overview.ts';
import { linesOf } from './fit.ts';
import { bold, cyan, dim, red, yellow } from './style.ts';

const MAX_TITLE_CHARACTERS = 300;

/** Null stands for the planning sessions. */
export const isHaltedOn = ({ ended }: RunState, task: { key: string } | null): boolean =>
  Boolean(ended?.halt) && (task?.key ?? null) === ended?.task;

/** What needs the person. The task that the run halted on is only named, because the halt tells the rest. */
export function needsLines(state: RunState): string[] {
  const { questions, refusals, signOffs, failures, stillRed, doubts, hints, flags } = needsOfRun(state);
  const lines = [
    ...questions.flatMap((asked) => (isHaltedOn(state, asked.task) ? [questionHeadline(asked)] : questionLines(asked))),
    ...refusals.map((refusal) => `${yellow('!')} ${describeRejection(refusal)}`),
    ...signOffs.map(
      (task) => `${yellow('!')} For you to do: ${titleOf(task, MAX_TITLE_CHARACTERS)} ${dim(`(line ${task.line})`)}`,
    ),
    ...failures.flatMap(({ task, record }) => [
      `${red(`✗ ${record?.halt?.kind ?? 'Failed'}:`)} ${titleOf(task, MAX_TITLE_CHARACTERS)}`,
      ...(record?.halt && !isHaltedOn(state, task) ? [`  ${oneLine(record.halt.reason, 1000)}`] : []),
    ]),
    ...(stillRed === null ? [] : [red(`✗ ${oneLine(stillRed, 2000)}`)]),
    ...doubts.map(
      ({ task, text }) => `${yellow('? Doubt')} ${dim(`(task ${oneLine(task.id)})`)}: ${oneLine(text, 1000)}`,
    ),
    ...hints.map(({ text }) => `${yellow('!')} No session got your hint: ${oneLine(text)}`),
    ...flags.map(({ kind, message, tasks }) => {
      const which = `${tasks.length > 1 ? 'tasks' : 'task'} ${listSome([...new Set(tasks.map(({ id }) => id))], 10)}`;
      return `${yellow(`⚑ ${kind}`)} ${dim(`(${oneLine(which)})`)}: ${oneLine(message, 1000)}`;
    }),
  ];
  return lines.length > 0 ? [bold('Needs you'), ...lines] : [];
}

const questionHeadline = (asked: Needs['questions'][number]): string =>
  `${yellow('! Question:')} ${askerOf(asked, MAX_TITLE_CHARACTERS)}`;

export const questionLines = (asked: Needs['questions'][number]): string[] => [
  questionHeadline(asked),
  ...linesOf(asked.question).map((line) => `  ${line}`),
  `  ${cyan(oneLine(asked.command))}`,
];

export const unsentCommentsLines = (count: number): string[] =>
  count === 0
    ? []
    : [
        yellow(
          `! ${plural(count, 'comment')} on the diff ${count === 1 ? 'is' : 'are'} not sent yet: agy-runner revise`,
        ),
      ];
