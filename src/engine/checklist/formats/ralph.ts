// The prd.json of Ralph and of the loops that are modelled on it.

import { UserError } from '../../errors.ts';
import type { TaskStatus } from '../../log/events.ts';
import { isMapping, valueAt } from '../../text/data.ts';
import { parseUsersJson } from '../../text/json.ts';
import type { PlanFormat } from './format.ts';
import {
  describe,
  type Fields,
  idsIn,
  type JsonList,
  type JsonTask,
  jsonInsertions,
  rankOf,
  readJsonPlan,
  unknownValue,
  withValues,
} from './json-plan.ts';

const STORY_LISTS = ['userStories', 'user_stories', 'stories'];
const NEEDS_KEYS = ['dependsOn', 'depends_on', 'dependencies', 'blockedBy', 'blocked_by'];
const TITLE_KEYS = ['project', 'projectName', 'name', 'title'];

/** The runner writes the first of a kind, unless the file has another. */
const WORDS = {
  open: ['open', 'pending', 'todo', 'to_do', 'not_started', 'ready', 'backlog'],
  running: ['in_progress', 'doing', 'active'],
  done: ['done', 'completed', 'complete', 'passed', 'passing', 'closed'],
  skipped: ['skipped', 'cancelled', 'canceled', 'deferred'],
  held: ['blocked', 'failed'],
};
type Progress = keyof typeof WORDS;

function progressOf(status: unknown): Progress | undefined {
  const word = String(status).trim().toLowerCase().replace(/[ -]/g, '_');
  return (Object.keys(WORDS) as Progress[]).find((progress) => WORDS[progress].includes(word));
}

/** A list under another name, or one that is the whole file, is known by `passes`. */
function placeOfList(json: unknown): string[] | undefined {
  const named = STORY_LISTS.find((key) => Array.isArray(valueAt(json, key)));
  if (named !== undefined) return [named];
  const places = isMapping(json) ? Object.keys(json).map((key) => [key]) : [[]];
  const hasPasses = (list: unknown): boolean => Array.isArray(list) && valueAt(list, 0, 'passes') !== undefined;
  return places.find((place) => hasPasses(valueAt(json, ...place)));
}

const storiesIn = (json: unknown): unknown[] => valueAt(json, ...(placeOfList(json) ?? [])) as unknown[];

function readStory(story: Fields, where: string): JsonTask {
  const { passes, status, priority } = story;
  const statusKey = passes === undefined && typeof status === 'string' ? 'status' : 'passes';
  if (statusKey === 'passes' && typeof passes !== 'boolean')
    throw new UserError(`${where} needs "passes": true or false, without quotes.`);
  const progress = story.skipped === true ? 'skipped' : story.blocked === true ? 'held' : progressOf(status);
  const isDone = statusKey === 'passes' ? passes === true : progressOf(status) === 'done';
  const unlessDone: TaskStatus = progress === 'skipped' ? 'skipped' : 'open';
  const rank = rankOf(priority);
  const lists = NEEDS_KEYS.map((key) => idsIn(story[key])).filter((ids) => ids !== null);
  const warnings = [
    statusKey === 'status' && progress === undefined && unknownValue('status', status, 'counts as open'),
    progress === 'done' && `A story with the status ${status} counts as open, because "passes" is false`,
    rank === undefined &&
      priority !== undefined &&
      priority !== null &&
      unknownValue('priority', priority, 'comes last'),
  ];
  return {
    statusKey,
    status: isDone ? 'done' : unlessDone,
    rank: rank ?? Number.MAX_SAFE_INTEGER,
    needs: lists.length > 0 ? lists.flat() : null,
    hold: progress === 'held' ? 'is marked as blocked or failed' : undefined,
    warnings: isDone ? [] : warnings.filter((warning) => warning !== false),
  };
}

/** The status that this file's own stories have for that. */
const wordFor = (progress: Progress, json: unknown): unknown =>
  storiesIn(json)
    .map((story) => valueAt(story, 'status'))
    .find((status) => progressOf(status) === progress) ?? WORDS[progress][0];

export const ralph: PlanFormat = {
  name: 'Ralph prd.json',
  places: ['{,ralph/,.ralph/,scripts/ralph/,tasks/,plans/,.agents/tasks/}prd{,-*}.json'],
  documents: ['progress.txt', '/.ralph/guardrails.md'],
  bookkeeping: ['progress.txt', '.last-branch', '/.ralph/progress.md'],
  recordsProgress: false,
  recognises: ({ json }) => placeOfList(json) !== undefined,
  read(file, dialect) {
    const at = placeOfList(file.json) ?? [];
    const about = isMapping(file.json) ? file.json : {};
    const list: JsonList = {
      unit: 'story',
      at,
      titleKeys: ['title', 'name', 'description'],
      hiddenKeys: ['priority', 'status', 'startedAt', 'completedAt', 'updatedAt', ...NEEDS_KEYS],
      title: TITLE_KEYS.map((key) => about[key]).find((value) => typeof value === 'string') ?? '',
      description: describe(about, [...at, ...TITLE_KEYS, '$schema', 'version', 'branchName']),
      readTask: readStory,
    };
    return readJsonPlan(file, list, dialect);
  },
  write: (checklist, changes) =>
    withValues(checklist, changes, (mark, written) => {
      if (!written.startsWith('"')) return String(mark === 'x');
      const isDone = progressOf(JSON.parse(written)) === 'done';
      if (isDone === (mark === 'x')) return undefined;
      return JSON.stringify(wordFor(isDone ? 'open' : 'done', parseUsersJson(checklist.source, checklist.path)));
    }),
  insertions(checklist, task) {
    const json = parseUsersJson(checklist.source, checklist.path);
    const hasPasses = valueAt(storiesIn(json), 0, 'passes') !== undefined;
    const progress = hasPasses ? { passes: false } : { status: wordFor('open', json) };
    return jsonInsertions(checklist, task, placeOfList(json) ?? [], {
      id: `added-${checklist.tasks.length + 1}`,
      ...progress,
    });
  },
};
