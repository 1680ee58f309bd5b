// Comments on the lines of a task's diff, which go out together as one `revise`.

import * as z from 'zod';
import { UserError } from '../errors.ts';
import type { CommandOf } from '../log/commands.ts';
import { MAX_COMMENTS_CHARACTERS } from '../log/commands.ts';
import { oneLine, plainText } from '../text/clean.ts';

const MAX_QUOTED_CHARACTERS = 300;

export const commentSchema = z.object({
  /** The folder of the attempt whose diff it was made on. */
  attempt: z.string(),
  taskId: z.string(),
  path: z.string(),
  /** In the file as the task left it or, if `isRemoved`, as it was before. Null for the file as a whole. */
  line: z.number().nullable(),
  isRemoved: z.boolean(),
  /** The text of that line, by which it can be found once later tasks have moved it. */
  code: z.string(),
  text: z.string(),
});
export type DiffComment = z.infer<typeof commentSchema>;
export type CommentPlace = Omit<DiffComment, 'text'>;

export const nameOfPlace = ({ attempt, path, line, isRemoved }: CommentPlace): string =>
  JSON.stringify([attempt, path, line, isRemoved]);

export function revisionOfComments(comments: DiffComment[]): CommandOf<'revise'> {
  const text = comments.map(describeComment).join('\n\n');
  if (text.length <= MAX_COMMENTS_CHARACTERS) return { type: 'revise', text };
  throw new UserError(`The comments have over ${MAX_COMMENTS_CHARACTERS} characters together, so shorten some.`);
}

function describeComment({ taskId, path, line, isRemoved, code, text }: DiffComment, index: number): string {
  const file = oneLine(path, 1000);
  const place = line === null ? file : `${file}:${line}`;
  const which = isRemoved ? `a line that task ${taskId} removed` : `in the diff of task ${taskId}`;
  const quoted = code.trim() === '' ? [] : [`> ${plainText(code).trim().slice(0, MAX_QUOTED_CHARACTERS)}`];
  return [`${index + 1}. ${place} (${which})`, ...quoted, text].join('\n');
}
