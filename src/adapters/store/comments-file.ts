// The comments that wait to be sent. Several dashboards may share them, so each change reads the file first.

import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { UserError } from '../../engine/errors.ts';
import { COMMENTS_FILE } from '../../engine/log/file-names.ts';
import type { DiffComment } from '../../engine/manage/comments.ts';
import { commentSchema, nameOfPlace } from '../../engine/manage/comments.ts';
import { parseJson } from '../process/lines.ts';
import { readIfThere, replaceFile } from './text-file.ts';

/** Throws a `UserError` if the file is damaged, so that it is never written over. */
export function readComments(runFolder: string): DiffComment[] {
  const path = join(runFolder, COMMENTS_FILE);
  const comments = z.array(commentSchema).safeParse(parseJson(readIfThere(path) ?? '[]')).data;
  if (comments) return comments;
  throw new UserError(`${path} no longer holds comments that can be read. Take what you need from it, and delete it.`);
}

/** It takes the place of any other on its line. One with no text only removes that. */
export function putComment(runFolder: string, comment: DiffComment): void {
  const others = readComments(runFolder).filter((other) => nameOfPlace(other) !== nameOfPlace(comment));
  save(runFolder, comment.text === '' ? others : [...others, comment]);
}

/** Those that have been written or changed since these were read stay. */
export function dropComments(runFolder: string, sent: DiffComment[]): void {
  if (sent.length === 0) return;
  save(
    runFolder,
    readComments(runFolder).filter((comment) => !sent.some((each) => isDeepStrictEqual(each, comment))),
  );
}

function save(runFolder: string, comments: DiffComment[]): void {
  const path = join(runFolder, COMMENTS_FILE);
  if (comments.length === 0) rmSync(path, { force: true });
  else replaceFile(path, JSON.stringify(comments, null, 2), 0o600);
}
