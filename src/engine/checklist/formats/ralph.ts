import { UserError } from '../../errors.ts';
import { valueAt } from '../../text/data.ts';
import type { PlanFormat } from './format.ts';
import { idsIn, type JsonList, readJsonPlan, withValues } from './json-plan.ts';

const listKeyOf = (json: unknown): string | undefined =>
  ['userStories', 'stories'].find((key) => Array.isArray(valueAt(json, key)));

export const ralph: PlanFormat = {
  name: 'Ralph prd.json',
  places: ['{,ralph/,.ralph/,scripts/ralph/}prd.json'],
  documents: ['progress.txt'],
  bookkeeping: ['progress.txt', '.last-branch'],
  recordsProgress: false,
  recognises: ({ json }) => listKeyOf(json) !== undefined,
  read(file, dialect) {
    const list: JsonList = {
      unit: 'story',
      at: [listKeyOf(file.json) ?? ''],
      statusKey: 'passes',
      hiddenKeys: ['priority', 'dependsOn', 'dependencies'],
      title: String(valueAt(file.json, 'project') ?? valueAt(file.json, 'name') ?? ''),
      description: String(valueAt(file.json, 'description') ?? ''),
      readTask({ passes, priority, dependsOn, dependencies }, where) {
        if (typeof passes !== 'boolean') throw new UserError(`${where} needs "passes": true or false, without quotes.`);
        const rank = Number.parseFloat(String(priority));
        return {
          status: passes ? 'done' : 'open',
          rank: Number.isNaN(rank) ? Number.MAX_SAFE_INTEGER : rank,
          needs: idsIn(dependsOn ?? dependencies),
        };
      },
    };
    return readJsonPlan(file, list, dialect);
  },
  write: (checklist, changes) => withValues(checklist, changes, (mark) => String(mark === 'x')),
};
