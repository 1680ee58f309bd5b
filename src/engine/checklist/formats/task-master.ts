import { UserError } from '../../errors.ts';
import type { TaskStatus } from '../../log/events.ts';
import { isFinished } from '../../log/queries.ts';
import { oneLine } from '../../text/clean.ts';
import { isMapping, valueAt } from '../../text/data.ts';
import { listSome, plural } from '../../text/format.ts';
import { parseUsersJson } from '../../text/json.ts';
import type { TagChoice } from '../model.ts';
import type { PlanFormat } from './format.ts';
import type { Fields, JsonTask } from './json-plan.ts';
import { idsIn, type JsonList, jsonInsertions, rankOf, readJsonPlan, unknownValue, withValues } from './json-plan.ts';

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
const USUAL_RANK = 2;

const wordOf = (task: unknown): string => String(valueAt(task, 'status')).trim().toLowerCase();
const isDone = (task: unknown): boolean => STATUS_BY_WORD.get(wordOf(task)) === 'done';

/** Newer files keep a list of tasks under each of several tags. */
const tagsOf = (json: unknown): string[] =>
  Object.keys(isMapping(json) ? json : {}).filter((tag) => Array.isArray(valueAt(json, tag, 'tasks')));

const placeOfList = (tag: string | undefined): string[] => (tag === undefined ? ['tasks'] : [tag, 'tasks']);
const tasksOf = (json: unknown, tag: string | undefined): unknown[] => valueAt(json, ...placeOfList(tag)) as unknown[];

export const taskMaster: PlanFormat = {
  name: 'Task Master',
  places: ['{.taskmaster/,}tasks/tasks.json'],
  documents: ['/.taskmaster/docs/*.{md,txt}'],
  bookkeeping: ['/.taskmaster/{tasks,reports}/', '/.taskmaster/state.json'],
  recordsProgress: true,
  recognises: ({ json }) => tagsOf(json).length > 0 || valueAt(json, 'tasks', 0, 'title') !== undefined,
  read(file, dialect) {
    const { json, path } = file;
    const tag = chooseTag(tagsOf(json), dialect, path);
    const openElsewhere = dialect.tag === null ? describeOtherTags(json, tag) : undefined;
    const tasks = tasksOf(json, tag);
    if (tasks.length === 0 && openElsewhere) throw new UserError(`${path} has no task under its tag. ${openElsewhere}`);
    const byId = new Map(tasks.map((task) => [String(valueAt(task, 'id')), task]));
    const list: JsonList = {
      unit: 'task',
      at: placeOfList(tag),
      titleKeys: ['title'],
      hiddenKeys: ['priority', 'dependencies', 'updatedAt'],
      title: '',
      description: '',
      readTask: (task) => readTask(task, byId),
    };
    const content = readJsonPlan(file, list, dialect);
    const { currentTag = tag } = dialect;
    if (dialect.tag === null && tag !== undefined && currentTag !== tag)
      content.warnings.push(
        `Task Master's current tag, ${oneLine(currentTag ?? '', 60)}, is not in the file, so ${tag} is read.`,
      );
    return { ...content, openElsewhere };
  },
  write: (checklist, changes) => withValues(checklist, changes, (mark) => JSON.stringify(WORD_BY_MARK[mark])),
  insertions(checklist, task, dialect) {
    const { source, path, tasks } = checklist;
    const ids = tasks.map(({ id }) => (/^\d+$/.test(id) ? Number(id) : 0));
    const fields = { id: ids.reduce((one, other) => Math.max(one, other), 0) + 1, status: 'pending', priority: 'low' };
    const tag = chooseTag(tagsOf(parseUsersJson(source, path)), dialect, path);
    return jsonInsertions(checklist, task, placeOfList(tag), fields);
  },
};

/** Task Master starts a task only when all that it depends on is done, and passes over one that is blocked. */
function readTask(task: Fields, byId: Map<string, unknown>): JsonTask {
  const word = wordOf(task);
  const status = STATUS_BY_WORD.get(word) ?? 'open';
  const needs = idsIn(task.dependencies)?.flatMap((id) => taskNeededFor(id, String(task.id), byId)) ?? null;
  const isLeftUndone = (id: string): boolean => ['review', 'deferred', 'cancelled'].includes(wordOf(byId.get(id)));
  const unmet = isFinished({ status }) || word === 'review' ? undefined : needs?.find(isLeftUndone);
  const waits = unmet && `needs task ${unmet}, whose status is ${wordOf(byId.get(unmet))}`;
  const warnings = [
    !STATUS_BY_WORD.has(word) && unknownValue('status', word, 'counts as open'),
    waits !== undefined && `A task is not run, because it ${waits}`,
  ];
  return {
    statusKey: 'status',
    status,
    rank: rankOf(task.priority) ?? USUAL_RANK,
    needs,
    options: word === 'review' ? { manual: 'later' } : undefined,
    hold: word === 'blocked' ? 'is blocked' : waits,
    warnings: warnings.filter((warning) => warning !== false),
  };
}

/** A subtask such as `1.2` is done with its task, unless it is done already. */
function taskNeededFor(id: string, ownId: string, byId: Map<string, unknown>): string[] {
  const [taskId = id, subtaskId] = id.split('.');
  if (subtaskId === undefined || byId.has(id) || !byId.has(taskId)) return [id];
  const subtask = [valueAt(byId.get(taskId), 'subtasks')]
    .flat()
    .find((each) => String(valueAt(each, 'id')) === subtaskId);
  return taskId === ownId || isDone(subtask) ? [] : [taskId];
}

function chooseTag(tags: string[], { tag: wanted, currentTag }: TagChoice, path: string): string | undefined {
  if (wanted === null || tags.length === 0)
    return [currentTag, 'master'].find((tag) => tag !== undefined && tags.includes(tag)) ?? tags[0];
  if (tags.includes(wanted)) return wanted;
  throw new UserError(`${path} has no tag "${wanted}", which checklist.tag names. It has ${listSome(tags)}.`);
}

function describeOtherTags(json: unknown, tag: string | undefined): string | undefined {
  const isOpen = (task: unknown): boolean => !isFinished({ status: STATUS_BY_WORD.get(wordOf(task)) ?? 'open' });
  const others = tagsOf(json).flatMap((other) => {
    const open = other === tag ? 0 : tasksOf(json, other).filter(isOpen).length;
    return open > 0 ? `${oneLine(other, 60)} (${plural(open, 'open task')})` : [];
  });
  if (others.length === 0) return undefined;
  return `Only the tag ${tag} is read, and not ${listSome(others)}. checklist.tag chooses another.`;
}
