// The commands that tell a run something from another terminal.

import { setTimeout as sleep } from 'node:timers/promises';
import { isLive } from '../../adapters/store/lock.ts';
import { quote } from '../../engine/checklist/edits.ts';
import { UserError } from '../../engine/errors.ts';
import { type Asked, answerTo, isFinished, openQuestions } from '../../engine/log/queries.ts';
import { listSome } from '../../engine/text/format.ts';
import { howToResume } from '../../ui/text/outcome.ts';
import type { Flags } from '../project.ts';
import { howToGoOn, reopenTask, taskCalled } from '../stopped-run.ts';
import {
  type ChosenRun,
  controlLiveRun,
  itemCalled,
  messageFrom,
  runToTell,
  say,
  tellLiveRun,
  tellRun,
} from '../tell-run.ts';

export async function answer(flags: Flags, typed = ''): Promise<number> {
  const run = await runToTell(flags);
  const asked = questionOf(run, flags.task);
  const wasLive = await tellRun(run, answerTo(asked, messageFrom(typed)));
  return say(
    `${asked.task ? quote(asked.task) : 'The planner'} has its answer.${wasLive ? '' : ` ${howToResume(run.state)}`}`,
  );
}

function questionOf(run: ChosenRun, id: string | undefined): Asked {
  const questions = openQuestions(run.state);
  if (id !== undefined) {
    const item = itemCalled(run, id);
    const asked = questions.find(({ task }) => task?.key === item.key);
    if (asked) return asked;
    throw new UserError(`${quote(item)} has no open question.`);
  }
  const [first] = questions;
  if (!first) throw new UserError(`Run ${run.runId} has no open question.`);
  if (questions.length === 1) return first;
  const ids = questions.flatMap(({ task }) => task?.id ?? []);
  throw new UserError(`Tasks ${listSome(ids)} each have a question, so name one with --task.`);
}

export async function hint(flags: Flags, typed = ''): Promise<number> {
  const run = await runToTell(flags);
  const item = flags.task === undefined ? null : itemCalled(run, flags.task);
  const wasLive = await tellRun(run, { type: 'hint', task: item?.key ?? null, text: messageFrom(typed) });
  const underWay = wasLive ? ' So does one that is under way, if its agent allows that.' : '';
  if (!item) return say(`Every session that starts from now on gets the hint.${underWay}`);
  if (isFinished(item)) return say(`${quote(item)} is finished, so it gets the hint only if you redo it.`);
  return say(`Every session on ${quote(item)} that starts from now on gets the hint.${underWay}`);
}

export async function pause(flags: Flags): Promise<number> {
  const { runId, state } = await controlLiveRun(flags, 'pause');
  const what = state.pausedAt === null ? 'will pause before its next session' : 'is paused';
  return say(`Run ${runId} ${what}. "agy-runner resume" lets it go on.`);
}

export async function resume(flags: Flags): Promise<number> {
  const { runId, state } = await controlLiveRun(flags, 'resume');
  return say(`Run ${runId} ${state.pauseRequested ? 'goes on' : 'was not paused'}.`);
}

const STOP_POLL_MS = 100;

export async function stop(flags: Flags): Promise<number> {
  const { project, runId, state } = await controlLiveRun(flags, 'stop');
  while (await isLive(project.stateFolder, runId)) await sleep(STOP_POLL_MS);
  return say(`Run ${runId} has stopped. ${howToResume(state)}`);
}

export async function redo(flags: Flags & { note?: string }, id = ''): Promise<number> {
  const run = await runToTell(flags);
  const item = taskCalled(run, id);
  const command = { type: 'redo', task: item.key, text: messageFrom(flags.note ?? '') } as const;
  if (await tellLiveRun(run, command)) return say(`${quote(item)} will be redone as soon as no task is under way.`);
  await reopenTask(run, command);
  return say(`${quote(item)} is open again, and its work stays in place. ${howToGoOn(run)}`);
}
