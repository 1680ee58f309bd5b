import { parse } from 'diff2html';
import type { DiffFile } from 'diff2html/lib/types';
import { doubtsOf } from '../../engine/log/queries.ts';
import type { TaskRecord } from '../../engine/log/state.ts';
import { plainText } from '../../engine/text/clean.ts';

/** An attempt's saved patch. */
export interface Patch {
  /** Those that a flag or a doubt names come first. */
  files: DiffFile[];
  /** What the patch says of having been cut short. */
  remark: string | null;
}

const REMARK = /\n(The patch is cut here\..*)\n$/;

export const pathOfFile = ({ isDeleted, oldName, newName }: DiffFile): string => (isDeleted ? oldName : newName);

export function readPatch(text: string, task: TaskRecord): Patch {
  // The parser would end a line at a carriage return, and then pass over the rest of it or take that for a header.
  const files = parse(plainText(text.replace(/\r\n/g, '\n').replaceAll('\r', '␍')));
  const concerns = [...task.flags.map(({ message }) => message), ...doubtsOf(task)].join('\n');
  const isNamed = (file: DiffFile): boolean => concerns.includes(pathOfFile(file));
  return {
    files: [...files.filter(isNamed), ...files.filter((file) => !isNamed(file))],
    remark: REMARK.exec(text.slice(-200))?.[1] ?? null,
  };
}

/** What became of a file, unless only its lines changed. */
export function describeFileChange({
  isNew,
  isDeleted,
  isRename,
  isBinary,
  oldName,
  oldMode,
  newMode,
}: DiffFile): string {
  return [
    isNew && 'new',
    isDeleted && 'deleted',
    isRename && `was ${oldName}`,
    isBinary && 'binary',
    newMode && `mode ${oldMode} to ${newMode}`,
  ]
    .filter(Boolean)
    .join(', ');
}
