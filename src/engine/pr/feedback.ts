import type { CommandOf, FeedbackIds } from '../log/commands.ts';
import { MAX_COMMENTS_CHARACTERS } from '../log/commands.ts';
import { isFinished } from '../log/queries.ts';
import type { RunState } from '../log/state.ts';
import { shortened } from '../task/prompts/notes.ts';
import { joined, oneLine, plainText, tailOf } from '../text/clean.ts';
import { listSome, sum } from '../text/format.ts';
import type { Secrets } from '../verify/ports.ts';
import { ANY_MARK, isAnswer, isAnswered } from './answers.ts';
import type { Comment, PullRequest } from './ports.ts';

// What a pull request asks of the work. The log says what of it has been taken up, so each is done once.

const MAX_COMMENT_CHARACTERS = 10_000;
const MAX_LOG_CHARACTERS = 4000;
const MAX_CODE_LINES = 6;
/** Room for the headings, and for masks that are longer than their secrets. */
const ROOM = MAX_COMMENTS_CHARACTERS * 0.8;

/** A comment that waits for a fix or a reply. `earlier` is what those who count have said before it in its thread. */
export interface OpenComment extends Comment {
  earlier: Comment[];
}

export interface FailedCheck {
  /** Of the commit and the check together. */
  id: string;
  name: string;
  log: string;
}

/** The ids of what the run's tasks have taken up: all of them that are still in the plan, or the finished ones. */
export function takenUp({ additions, listing }: RunState, which: 'all' | 'done'): Set<string> {
  const counted = new Set(listing.filter((task) => which === 'all' || isFinished(task)).map(({ key }) => key));
  return new Set(
    additions.flatMap(({ key, from }) => (from && counted.has(key) ? [...from.comments, ...from.checks] : [])),
  );
}

/** Only the user, and those who can write to the repository, are obeyed. `strangers` are the others who have asked for something. */
export async function openComments(
  pullRequest: Pick<PullRequest, 'mayWrite'>,
  all: Comment[],
  taken: Set<string>,
): Promise<{ comments: OpenComment[]; strangers: string[]; openThreads: number }> {
  const unresolved = all.filter(({ thread, text }) => !thread?.isResolved && text.trim() !== '');
  const writers = new Set<string>();
  const authors = new Set(unresolved.filter(({ isOwn }) => !isOwn).map(({ author }) => author));
  for (const author of authors) if (await pullRequest.mayWrite(author)) writers.add(author);
  const heard = unresolved.filter(({ isOwn, author }) => isOwn || writers.has(author));
  const comments = heard
    .filter((comment) => !isAnswer(comment) && !taken.has(comment.id) && !isAnswered(comment, all))
    .map((comment) => {
      const before = comment.thread ? heard.slice(0, heard.indexOf(comment)) : [];
      return { ...comment, earlier: before.filter(({ thread }) => thread?.id === comment.thread?.id) };
    });
  const openThreads = new Set(heard.flatMap(({ thread }) => thread?.id ?? [])).size;
  return { comments, openThreads, strangers: [...authors].filter((author) => !writers.has(author)) };
}

export const describeStrangers = (logins: string[]): string =>
  `The comments of ${listSome(logins)} are passed over, because only people who can write to the repository are obeyed.`;

/** What does not fit in one task is left for the next. It will be committed with the plan, so secrets are masked. */
export async function revisionOf(
  secrets: Pick<Secrets, 'scan' | 'mask'>,
  comments: OpenComment[],
  checks: FailedCheck[],
): Promise<CommandOf<'revise'>> {
  const from: FeedbackIds = { comments: [], checks: [] };
  const parts: string[] = [];
  const take = (ids: string[], id: string, text: string): void => {
    if (parts.length > 0 && sum([...parts, text].map(({ length }) => length)) > ROOM) return;
    ids.push(id);
    parts.push(text);
  };
  for (const { id, name, log } of checks)
    take(from.checks, id, `The check "${oneLine(name)}" fails in CI. Its log ends:\n${barred(endOfLog(log))}`);
  for (const comment of comments) take(from.comments, comment.id, describeComment(comment, from.comments.length + 1));
  const text = joined(parts);
  await secrets.scan('comments.md', text);
  return { type: 'revise', text: secrets.mask(text), from };
}

function describeComment({ author, text, thread, earlier }: OpenComment, number: number): string {
  const said = (words: string): string => barred(shortened(words.replace(ANY_MARK, ''), MAX_COMMENT_CHARACTERS));
  return [
    `Comment ${number}, by ${oneLine(author)}${thread ? `, on ${oneLine(thread.place)}` : ''}:`,
    said(text),
    ...(thread ? ['It is about these lines:', said(thread.code.split('\n').slice(-MAX_CODE_LINES).join('\n'))] : []),
    ...earlier.slice(-3).flatMap((each) => [`Earlier in its thread, ${oneLine(each.author)} said:`, said(each.text)]),
  ].join('\n');
}

/** So that no line of it can pass for the start of another comment. */
const barred = (text: string): string =>
  plainText(text)
    .trim()
    .split('\n')
    .map((line) => `> ${line}`.trimEnd())
    .join('\n');

/** GitHub Actions starts each line with the time, and goes on to tidy up after the error. */
function endOfLog(log: string): string {
  const error = log.lastIndexOf('##[error]');
  const lineEnd = error === -1 ? -1 : log.indexOf('\n', error);
  const end = tailOf(lineEnd === -1 ? log : log.slice(0, lineEnd), MAX_LOG_CHARACTERS * 4);
  return tailOf(plainText(end).replace(/^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?/gm, ''), MAX_LOG_CHARACTERS);
}
