import { quote } from '../../engine/checklist/edits.ts';
import { UserError } from '../../engine/errors.ts';
import { askingTasks, openQuestion } from '../../engine/log/queries.ts';
import type { TaskRecord } from '../../engine/log/state.ts';
import { listSome } from '../../engine/text/format.ts';
import { howToResume } from '../../ui/text/outcome.ts';
import type { Flags } from '../project.ts';
import { type ChosenRun, itemCalled, messageFrom, runToTell, say, tellRun } from '../tell-run.ts';

export default async function answer(flags: Flags, typed = ''): Promise<number> {
  const run = await runToTell(flags);
  const task = taskThatAsked(run, flags.task);
  const session = openQuestion(task)?.session ?? '';
  const isLive = await tellRun(run, { type: 'answer', task: task.key, session, text: messageFrom(typed) });
  return say(`${quote(task)} has its answer.${isLive ? '' : ` ${howToResume(run.state)}`}`);
}

function taskThatAsked(run: ChosenRun, id: string | undefined): TaskRecord {
  const asking = askingTasks(run.state);
  if (id !== undefined) {
    const item = itemCalled(run, id);
    const task = asking.find(({ key }) => key === item.key);
    if (task) return task;
    throw new UserError(`${quote(item)} has no open question.`);
  }
  const [first] = asking;
  if (!first) throw new UserError(`Run ${run.runId} has no open question.`);
  if (asking.length === 1) return first;
  throw new UserError(
    `Tasks ${listSome(asking.map((task) => task.id))} each have a question, so name one with --task.`,
  );
}
