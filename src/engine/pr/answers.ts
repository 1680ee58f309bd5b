import { noteOf, repliesOf } from '../log/queries.ts';
import type { RunState, TaskRecord } from '../log/state.ts';
import { fenced, joined } from '../text/clean.ts';
import type { Comment, PullRequest } from './ports.ts';

// Each reply carries a hidden mark that names its comment. So GitHub itself says what has been answered, also after a crash.

const markOf = ({ id }: Pick<Comment, 'id'>): string => `<!-- agy-runner answers ${id} -->`;
export const ANY_MARK = /<!-- agy-runner answers \S+ -->\s*$/;

export const isAnswer = ({ isOwn, text }: Comment): boolean => isOwn && ANY_MARK.test(text);

/** A mark counts only from the user's own account, so that nobody else can make a comment look answered. */
export const isAnswered = (comment: Comment, all: Comment[]): boolean =>
  all.some(({ isOwn, text }) => isOwn && text.trimEnd().endsWith(markOf(comment)));

/** The comments that finished tasks have dealt with, each with its number in its task. */
export const dealtWith = ({ additions, tasks }: RunState): { id: string; number: number; task: TaskRecord }[] =>
  additions.flatMap(({ key, from }) => {
    const task = tasks.get(key);
    return task?.state === 'done' && from ? from.comments.map((id, index) => ({ id, number: index + 1, task })) : [];
  });

/** Call it once the work is pushed. `publishable` takes out of a text what concerns only this machine. Returns how many it has answered. */
export async function answerComments(
  pullRequest: Pick<PullRequest, 'reply' | 'resolve'>,
  state: RunState,
  all: Comment[],
  { publishable, say }: { publishable(text: string): string; say(line: string): void },
): Promise<number> {
  let answered = 0;
  for (const { id, number, task } of dealtWith(state)) {
    const comment = all.find((each) => each.id === id);
    if (!comment || isAnswered(comment, all)) continue;
    const { thread, address } = comment;
    const { isFixed, words } = replyTo(number, task);
    const isLast =
      thread !== null && all.findLast((each) => each.thread?.id === thread.id && !isAnswer(each)) === comment;
    // The reply comes last, since it is what shows that all is done.
    if (isFixed && isLast && !thread.isResolved) await pullRequest.resolve(thread);
    const commit = task.commit?.slice(0, 10);
    const outcome = isFixed === null ? `Looked at in ${commit}.` : isFixed ? `Fixed in ${commit}.` : 'Left as it is.';
    const text = [
      thread ? outcome : `In answer to ${address}: ${outcome}`,
      words && `The agent says:\n\n${inert(publishable(words))}`,
      markOf(comment),
    ];
    await pullRequest.reply(comment, joined(text));
    say(`Answered ${comment.author}: ${outcome}`);
    answered++;
  }
  return answered;
}

/** `isFixed` is null if the agent has not said, and its note then stands for the answer. */
function replyTo(number: number, task: TaskRecord): { isFixed: boolean | null; words: string } {
  const pattern = new RegExp(`^\\W*${number}\\W+(fixed|declined)\\b[\\s:.*–—-]*(.*)`, 'is');
  const [, outcome, words = noteOf(task)] = repliesOf(task).flatMap((reply) => pattern.exec(reply) ?? []);
  if (outcome === undefined) return { isFixed: null, words };
  const saysFixed = outcome.toLowerCase() === 'fixed';
  // A commit that changes no file has fixed nothing.
  return { isFixed: saysFixed && !task.attempts.at(-1)?.evidence?.fileCount ? null : saysFixed, words };
}

/** Bots act on a mention, and on a line that starts with a slash, even in a code block. */
const inert = (text: string): string => fenced(text.replace(/@|^\s*\//gm, '$&\u200b'), 'text');
