import { quote } from '../../engine/checklist/edits.ts';
import type { Flags } from '../project.ts';
import { howToGoOn, reopenInStoppedRun, taskCalled } from '../reopen-task.ts';
import { messageFrom, runToTell, say, tellLiveRun } from '../tell-run.ts';

export default async function redo(flags: Flags & { note?: string }, id = ''): Promise<number> {
  const run = await runToTell(flags);
  const item = taskCalled(run, id);
  const command = { type: 'redo', task: item.key, text: messageFrom(flags.note ?? '') } as const;
  if (await tellLiveRun(run, command)) return say(`${quote(item)} will be redone as soon as no task is under way.`);
  await reopenInStoppedRun(run, command);
  return say(`${quote(item)} is open again, and its work stays in place. ${howToGoOn(run)}`);
}
