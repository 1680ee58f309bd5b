import { useMemo, useState } from 'react';
import { patchFile } from '../../../engine/log/file-names.ts';
import { needsOfRun } from '../../../engine/log/needs.ts';
import { allRecords, commentsOf } from '../../../engine/log/queries.ts';
import type { RunState, TaskRecord } from '../../../engine/log/state.ts';
import type { CommentPlace, DiffComment } from '../../../engine/manage/comments.ts';
import { nameOfPlace } from '../../../engine/manage/comments.ts';
import { lastJudgedAttempt } from '../../report/overview.ts';
import { readPatch } from '../../report/patch.ts';
import type { RunSource } from '../../source.ts';
import type { Content } from '../content/content.ts';
import type { DiffRow } from '../content/diff-view.ts';
import { drawRow, isChangedLine, placeOfRow, rowsAboutAttempt, rowsOfPatch } from '../content/diff-view.ts';
import type { Selection } from './use-selection.ts';

/** The Diff view, with its cursor. */
export interface Review {
  content: Content;
  /** Where a comment would go now, and the one that is there. */
  place: CommentPlace | null;
  comment: string;
  /** For the frame: which file the cursor is in. */
  caption: string;
  /** These return false if there is nowhere to go in this task's diff. */
  moveLine(by: number): boolean;
  /** `onMoved` gets the line of that file's heading. */
  moveFile(by: 1 | -1, onMoved: (line: number) => void): boolean;
}

/** Null unless the view is shown, and the selected attempt has a diff. */
export function useReview(
  source: RunSource,
  selection: Selection,
  isShown: boolean,
  comments: DiffComment[],
): Review | null {
  const { task, attempt } = selection;
  const file = isShown && attempt ? patchFile(attempt) : null;
  const subject = file && `${file} ${source.stamp(file)}`;
  const ofPatch = useMemo(
    () => (file && task ? rowsOfPatch(readPatch(source.read(file) ?? '', task)) : []),
    [subject, task?.state],
  );
  const fileRows = useMemo(() => ofPatch.flatMap((row, index) => (row.kind === 'file' ? index : [])), [ofPatch]);
  const [moved, setMoved] = useState<{ subject: string | null; to: number } | null>(null);
  if (!task || !attempt || ofPatch.length === 0) return null;

  const about = rowsAboutAttempt(task, attempt, commentsOf(source.state, task));
  const length = about.length + ofPatch.length;
  const rowAt = (line: number): DiffRow | undefined => about[line] ?? ofPatch[line - about.length];
  const firstChangeFrom = (heading: number): number => {
    let line = heading + 1;
    while (rowAt(line)?.kind === 'code' && !isChangedLine(rowAt(line))) line++;
    return rowAt(line)?.kind === 'code' ? line : heading;
  };
  const chosen = moved?.subject === subject ? Math.min(moved.to, length - 1) : undefined;
  const cursor = chosen ?? firstChangeFrom(about.length);
  const headings = fileRows.map((index) => about.length + index);
  const fileIndex = Math.max(
    0,
    headings.findLastIndex((line) => line <= cursor),
  );
  const byPlace = new Map(comments.map((comment) => [nameOfPlace(comment), comment.text]));
  const commentAt = (place: CommentPlace | null): string | undefined =>
    place ? byPlace.get(nameOfPlace(place)) : undefined;
  // From a row that takes no comment, it goes to the file. Refused, its letters would be taken for keys.
  const place =
    placeOfRow(rowAt(cursor), task, attempt) ?? placeOfRow(rowAt(headings[fileIndex] ?? cursor), task, attempt);
  const moveTo = (to: number): true => {
    selection.pin();
    setMoved({ subject, to });
    return true;
  };

  return {
    content: {
      length,
      opensAt: 'start',
      // Until it is moved, what stands above the diff matters more.
      cursor: chosen,
      rowsAt(line, width) {
        const row = rowAt(line);
        return row ? drawRow(row, line === cursor, commentAt(placeOfRow(row, task, attempt)), width) : [];
      },
    },
    place,
    comment: commentAt(place) ?? '',
    caption: `file ${fileIndex + 1} of ${headings.length}`,
    moveLine(by) {
      const to = Math.max(0, Math.min(cursor + by, length - 1));
      return to !== cursor && moveTo(to);
    },
    moveFile(by, onMoved) {
      const heading = headings[fileIndex + by];
      if (heading === undefined) return false;
      onMoved(fileIndex + by === 0 ? 0 : heading);
      return moveTo(firstChangeFrom(heading));
    },
  };
}

/** The place in the list at which a review begins: the round that was just done, or what needs the person most. */
export function reviewIndexOf(state: RunState, liveIndex: number): number {
  const judged = allRecords(state).filter((task) => state.tasks.get(task.key) === task && lastJudgedAttempt(task));
  const endOf = ({ attempts }: TaskRecord): number => attempts.findLast(({ endedAt }) => endedAt)?.endedAt ?? 0;
  const last = judged.toSorted((one, other) => endOf(one) - endOf(other)).at(-1);
  const isRound = last !== undefined && (last.reopened !== null || commentsOf(state, last) !== null);
  const { questions, failures, doubts, flags } = needsOfRun(state);
  const inNeed = [
    ...(isRound ? [last] : []),
    ...questions.map(({ task }) => task),
    ...failures.map(({ record }) => record),
    ...doubts.map(({ task }) => task),
    ...flags.flatMap(({ tasks }) => tasks),
  ];
  const live = state.ended ? undefined : state.tasks.get(state.listing[liveIndex]?.key ?? '');
  const order = [...inNeed, live, state.ended ? judged[0] : last];
  const task = order.find((each) => each && judged.includes(each) && state.listing.some(({ key }) => key === each.key));
  return task ? state.listing.findIndex(({ key }) => key === task.key) : liveIndex;
}
