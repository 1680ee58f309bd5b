import { UserError } from '../../errors.ts';
import type { TaskStatus } from '../../log/events.ts';
import { oneLine } from '../../text/clean.ts';
import { isMapping, valueAt } from '../../text/data.ts';
import { listSome } from '../../text/format.ts';
import type { PlanFormat } from './format.ts';
import { idsIn, type JsonList, jsonInsertions, readJsonPlan, withValues } from './json-plan.ts';

const STATUS_BY_WORD = new Map<string, TaskStatus>([
  ['pending', 'open'],
  ['review', 'open'],
  ['in-progress', 'running'],
  ['done', 'done'],
  ['completed', 'done'],
  ['blocked', 'failed'],
  ['deferred', 'skipped'],
  ['cancelled', 'skipped'],
]);
const WORD_BY_MARK: Record<string, string> = {
  ' ': 'pending',
  '/': 'in-progress',
  x: 'done',
  '!': 'blocked',
  '-': 'cancelled',
};
const RANK_BY_PRIORITY: Record<string, number> = { critical: 0, high: 1, low: 3 };
const USUAL_RANK = 2;

/** Newer files keep a list of tasks under each of several tags. */
const tagsOf = (json: unknown): string[] =>
  Object.keys(isMapping(json) ? json : {}).filter((tag) => Array.isArray(valueAt(json, tag, 'tasks')));

export const taskMaster: PlanFormat = {
  name: 'Task Master',
  places: ['{.taskmaster/,}tasks/tasks.json'],
  documents: ['/.taskmaster/docs/*.{md,txt}'],
  bookkeeping: ['/.taskmaster/{tasks,reports}/', '/.taskmaster/state.json'],
  recordsProgress: true,
  recognises: ({ json }) => tagsOf(json).length > 0 || valueAt(json, 'tasks', 0, 'title') !== undefined,
  read(file, dialect) {
    const tags = tagsOf(file.json);
    const tag = chooseTag(tags, dialect.tag, file.path);
    const list: JsonList = {
      unit: 'task',
      at: placeOfList(tag),
      statusKey: 'status',
      hiddenKeys: ['priority', 'dependencies', 'updatedAt'],
      title: '',
      description: '',
      readTask({ status, priority, dependencies }) {
        const word = String(status).trim().toLowerCase();
        return {
          status: STATUS_BY_WORD.get(word) ?? 'open',
          rank: RANK_BY_PRIORITY[String(priority)] ?? USUAL_RANK,
          needs: idsIn(dependencies),
          options: word === 'review' ? { manual: 'later' } : undefined,
          warning: STATUS_BY_WORD.has(word) ? undefined : `An unknown status (${oneLine(word, 30)}) counts as open`,
        };
      },
    };
    const content = readJsonPlan(file, list, dialect);
    const others = tags.filter((other) => other !== tag);
    if (others.length > 0 && dialect.tag === null) {
      content.warnings.push(`Only the tag ${tag} is read, and not ${listSome(others)}. checklist.tag chooses another.`);
    }
    return content;
  },
  write: (checklist, changes) => withValues(checklist, changes, (mark) => JSON.stringify(WORD_BY_MARK[mark])),
  insertions(checklist, task, { tag: wanted }) {
    const ids = checklist.tasks.map(({ id }) => (/^\d+$/.test(id) ? Number(id) : 0));
    const fields = { id: ids.reduce((one, other) => Math.max(one, other), 0) + 1, status: 'pending', priority: 'low' };
    return jsonInsertions(
      checklist,
      task,
      (json) => placeOfList(chooseTag(tagsOf(json), wanted, checklist.path)),
      fields,
    );
  },
};

const placeOfList = (tag: string | undefined): string[] => (tag === undefined ? ['tasks'] : [tag, 'tasks']);

function chooseTag(tags: string[], wanted: string | null, path: string): string | undefined {
  if (wanted === null || tags.length === 0) return tags.includes('master') ? 'master' : tags[0];
  if (tags.includes(wanted)) return wanted;
  throw new UserError(`${path} has no tag "${wanted}", which checklist.tag names. It has ${listSome(tags)}.`);
}
