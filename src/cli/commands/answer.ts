import { quote } from '../../engine/checklist/edits.ts';
import { UserError } from '../../engine/errors.ts';
import { type Asked, answerTo, openQuestions } from '../../engine/log/queries.ts';
import { listSome } from '../../engine/text/format.ts';
import { howToResume } from '../../ui/text/outcome.ts';
import type { Flags } from '../project.ts';
import { type ChosenRun, itemCalled, messageFrom, runToTell, say, tellRun } from '../tell-run.ts';

export default async function answer(flags: Flags, typed = ''): Promise<number> {
  const run = await runToTell(flags);
  const asked = questionOf(run, flags.task);
  const isLive = await tellRun(run, answerTo(asked, messageFrom(typed)));
  return say(
    `${asked.task ? quote(asked.task) : 'The planner'} has its answer.${isLive ? '' : ` ${howToResume(run.state)}`}`,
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
