import { isDeepStrictEqual } from 'node:util';
import type { Checklist, ChecklistItem } from '../checklist/model.ts';
import { plainText } from '../text/clean.ts';
import { listSome } from '../text/format.ts';
import type { GoalPorts } from './ports.ts';
import { asProblems, assertOrderIsPossible, closedBoxes, ownScriptsOf, parseAsWritten, secretsIn } from './problems.ts';
import { beyondLimits } from './unattended.ts';

// The tasks that an audit wants appended. No person reads them first, so they are held to the limits of `--yes`.

const HEADING = '## Added by audit';
const MAX_TASKS = 50;

/** A plan in JSON has no place for a box, and in a plan that is one task a new box would be part of that. */
export const takesAdditions = ({ format, unit }: Checklist): boolean => format.recordsProgress && unit !== 'file';

/** The text to append for what the audit has `written`, or why there is none. */
export async function additionFrom(
  ports: Pick<GoalPorts, 'settings' | 'checklist' | 'secrets' | 'head'>,
  written: string,
): Promise<{ addition: string | null; problems: string[] }> {
  const { source } = ports.checklist.read();
  const boxes = plainText(written).trim();
  if (boxes === '') return { addition: null, problems: ['The audit wrote no task.'] };
  const number = source.split(HEADING).length;
  const addition = `${source.endsWith('\n') ? '' : '\n'}\n${HEADING} ${number}\n\n${boxes}\n`;
  const problems = [
    ...(await secretsIn(ports.secrets, 'tasks.md', boxes)),
    ...asProblems(() => problemsOf(ports, parseAsWritten(ports, source), parseAsWritten(ports, source + addition))),
  ];
  return { addition: problems.length > 0 ? null : addition, problems };
}

function problemsOf(ports: Pick<GoalPorts, 'checklist' | 'head'>, before: Checklist, after: Checklist): string[] {
  const meaningOf = (item: ChecklistItem | undefined): unknown =>
    item && [item.id, item.status, item.options, item.isGroup];
  const altered = before.items.filter(
    (item) => !isDeepStrictEqual(meaningOf(item), meaningOf(after.byKey.get(item.key))),
  );
  if (altered.length > 0)
    return [
      `They would change the meaning of task ${listSome(altered.map(({ id }) => id))}. Give each an id that is not in use.`,
    ];
  const added = after.items.filter(({ key }) => !before.byKey.has(key));
  const tasks = added.filter(({ isGroup }) => !isGroup);
  if (tasks.every(({ optional }) => optional))
    return ['The audit wrote no task. A task is a list item with a box: - [ ] Add login'];
  if (tasks.length > MAX_TASKS) return [`The audit wrote over ${MAX_TASKS} tasks.`];
  return [...assertOrderIsPossible(after), ...closedBoxes(added), ...beyondLimits(tasks, ownScriptsOf(ports))];
}
