// Where the plan for a goal lies.

import { hash } from 'node:crypto';
import { basename, dirname, join, parse, posix, resolve } from 'node:path';
import { checklistName, type Disk, type GoalRequest, type Project } from '../checklist/project.ts';
import { UserError } from '../errors.ts';
import { oneLine, plainText, withLineFeeds } from '../text/clean.ts';
import { isoTime } from '../text/format.ts';
import { relativeInside } from '../text/paths.ts';
import { DOCUMENT_OF } from './documents.ts';
import { emptyRecord, generatedPlans, type PlanStore, recordOf } from './plan-record.ts';

const PLANS_FOLDER = 'specs';
const MAX_SOURCE_MEGABYTES = 1;
const MAX_GOAL_CHARACTERS = 20_000;
const MAX_SLUG_WORDS = 5;
const MAX_SLUG_CHARACTERS = 40;
const FILLER_WORDS = ['a', 'an', 'the', 'to', 'of', 'that', 'for', 'and', 'with', 'in', 'on'];

/** `from` is the file that `--from` names. */
export function readGoal(
  disk: Disk,
  { workspace }: Project,
  typed: string | undefined,
  from: string | undefined,
): GoalRequest {
  const text = plainText(typed ?? '').trim();
  if (text === '' && from === undefined)
    throw new UserError(
      'The goal is empty. Say what you want, as in: agy-runner plan "Add a CSV export to the orders page"',
    );
  if (text.length > MAX_GOAL_CHARACTERS)
    throw new UserError(
      `The goal has over ${MAX_GOAL_CHARACTERS} characters. Put it in a file, and name that with "plan --from".`,
    );
  if (from === undefined) return { text, source: null, change: null };
  const path = resolve(from);
  const content = disk.readUserFile(
    path,
    'file',
    MAX_SOURCE_MEGABYTES,
    '--from takes a text file that says what to build.',
  ).text;
  const source = {
    path: relativeInside(workspace, path) ?? path,
    text: withLineFeeds(content),
  };
  if (source.text.trim() === '') throw new UserError(`The file ${path} is empty, so there is nothing to plan from.`);
  return { text, source, change: null };
}

/** Anybody may have written the issue, so it is a document that goes with the goal, and never the person's own words. */
export function goalOfIssue(
  typed: string | undefined,
  { number, title, body }: { number: number; title: string; body: string },
): GoalRequest {
  const source = { path: `issue #${number}`, text: `# ${oneLine(title)}\n\n${plainText(body)}\n` };
  return { text: plainText(typed ?? '').trim(), source, issue: number, change: null };
}

/** The checklist that this goal has been given, or else a new place for one. */
export function checklistFor(
  { disk, plans }: { disk: Disk; plans: PlanStore },
  project: Project,
  goal: GoalRequest,
): string {
  const { workspace } = project;
  const records = generatedPlans(plans, project);
  const earlier = records.find(({ checklist, generated }) => {
    const wasDeleted = generated?.isWritten && !disk.exists(resolve(workspace, checklist));
    return generated?.digest === digestOf(goal) && !wasDeleted;
  });
  if (earlier) return resolve(workspace, earlier.checklist);
  const folders = [
    ...disk.namesIn(join(workspace, PLANS_FOLDER)),
    ...records.map(({ checklist }) => basename(dirname(checklist))),
  ];
  const last = Math.max(0, ...folders.map((name) => Number(/^(\d{1,6})-/.exec(name)?.[1] ?? 0)));
  const folder = `${String(last + 1).padStart(3, '0')}-${slugOf(goal)}`;
  return join(workspace, PLANS_FOLDER, folder, DOCUMENT_OF.checklist);
}

/** From here on the plan needs an approval. */
export function recordAsGenerated(plans: PlanStore, project: Project, goal: GoalRequest, now: number): void {
  const generated = { digest: digestOf(goal), at: isoTime(now), isWritten: false, issue: goal.issue };
  plans.write(project.stateFolder, { ...emptyRecord(checklistName(project)), generated });
}

export const documentsBeside = (checklist: string): string[] =>
  [DOCUMENT_OF.requirements, DOCUMENT_OF.research].map((name) => join(dirname(checklist), name));

/** Their paths from the workspace. Empty unless the project's checklist is a generated one. */
export function documentsOfGeneratedPlan(plans: PlanStore, project: Project): string[] {
  const record = recordOf(plans, project);
  return record.generated ? namesBeside(record.checklist) : [];
}

export const documentsOfAllGeneratedPlans = (plans: PlanStore, project: Project): string[] =>
  generatedPlans(plans, project).flatMap(({ checklist }) => namesBeside(checklist));

const namesBeside = (checklist: string): string[] =>
  [DOCUMENT_OF.requirements, DOCUMENT_OF.research].map((name) => posix.join(posix.dirname(checklist), name));

/** An issue keeps its plan when it is edited. */
const digestOf = ({ text, source, issue }: GoalRequest): string =>
  hash('sha256', JSON.stringify([text, issue ?? source?.text ?? null]));

function slugOf({ text, source }: GoalRequest): string {
  const title = text || (/^# +(.+)/m.exec(source?.text ?? '')?.[1] ?? parse(source?.path ?? '').name);
  const words =
    title
      .normalize('NFKD')
      .replace(/\p{M}/gu, '')
      .toLowerCase()
      .match(/[a-z\d]+/g) ?? [];
  const telling = words.filter((word) => !FILLER_WORDS.includes(word)).slice(0, MAX_SLUG_WORDS);
  return telling.join('-').slice(0, MAX_SLUG_CHARACTERS).replace(/-$/, '') || 'plan';
}
