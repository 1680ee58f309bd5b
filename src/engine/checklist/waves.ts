// Kiro ends a plan with a block of JSON that sorts its tasks into waves. A task needs the waves before its own.

import { UserError } from '../errors.ts';
import { valueAt } from '../text/data.ts';
import { listSome } from '../text/format.ts';
import { parseUsersJson } from '../text/json.ts';
import { ancestorsOf, type ChecklistItem } from './model.ts';
import type { Outline } from './outline.ts';

/** Each task lists all that it needs, so the work grows with the square of this. */
const MAX_TASKS = 1000;

/** Gives each task of a wave its needs. Returns warnings. */
export function followWaves(items: ChecklistItem[], { codeBlocks }: Outline): string[] {
  const block = codeBlocks.findLast(({ text }) => /^\s*\{.*"waves"\s*:/s.test(text));
  if (!block) return [];
  const notFollowed = (why: string): string[] => [
    `The waves at line ${block.line} are not followed, because ${why}. The tasks run in the order of the list.`,
  ];
  const tasks = items.filter(({ isGroup }) => !isGroup);
  if (tasks.length > MAX_TASKS) return notFollowed(`the plan has over ${MAX_TASKS} tasks`);
  const waves = wavesIn(block.text);
  if (!waves) return notFollowed('they are not a list in valid JSON');
  const waveById = new Map(waves.flatMap((ids, wave) => ids.map((id) => [id, wave] as const)));
  const ids = items.map(({ id }) => id);
  const unclear = [...waveById.keys()].filter((id) => ids.filter((each) => each === id).length !== 1);
  if (unclear.length > 0) return notFollowed(`no task, or more than one, has the id ${listSome(unclear)}`);

  let latest = -1;
  const placed = tasks.map((task) => {
    const listed = [task, ...ancestorsOf(task).reverse()].find(({ id }) => waveById.has(id));
    const own = listed && waveById.get(listed.id);
    latest = Math.max(latest, own ?? -1);
    // A checkpoint is in no wave. It needs all that stands above it, and so comes after the latest wave of those.
    return { task, listed, wave: own ?? latest + 0.5 };
  });
  for (const [index, { task, listed, wave }] of placed.entries()) {
    if (!listed) continue;
    const needed = placed.filter((other, at) => {
      if (other.listed === listed) return at < index;
      return other.wave < wave && (other.listed !== undefined || at < index);
    });
    task.listedNeeds = needed.map((other) => `line:${other.task.line}`);
  }
  return [];
}

/** The ids in each wave. Null if the text does not give them. */
function wavesIn(text: string): string[][] | null {
  try {
    const waves = valueAt(parseUsersJson(text, ''), 'waves');
    const lists = Array.isArray(waves)
      ? waves.map((wave) => (Array.isArray(wave) ? wave : valueAt(wave, 'tasks')))
      : [null];
    if (!lists.every(Array.isArray)) return null;
    return lists.map((list) => list.map((task) => String(valueAt(task, 'id') ?? task).replace(/\.$/, '')));
  } catch (error) {
    if (error instanceof UserError) return null;
    throw error;
  }
}
