import { quote } from '../../engine/checklist/edits.ts';
import { isFinished } from '../../engine/log/queries.ts';
import type { Flags } from '../project.ts';
import { itemCalled, messageFrom, runToTell, say, tellRun } from '../tell-run.ts';

export default async function hint(flags: Flags, typed = ''): Promise<number> {
  const run = await runToTell(flags);
  const item = flags.task === undefined ? null : itemCalled(run, flags.task);
  await tellRun(run, { type: 'hint', task: item?.key ?? null, text: messageFrom(typed) });
  if (!item) return say('Every session that starts from now on gets the hint.');
  if (isFinished(item)) return say(`${quote(item)} is finished, so it gets the hint only if you redo it.`);
  return say(`Every session on ${quote(item)} that starts from now on gets the hint.`);
}
