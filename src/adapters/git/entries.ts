// What git's trees and indexes say of one path, and the formats in which git reads and writes that.

import { isAscii } from 'node:buffer';
import type { Change } from '../../engine/verify/changes.ts';
import { encodeName } from '../store/file-names.ts';
import type { GitOutput } from './git.ts';

export const EXECUTABLE_MODE = '100755';
export const FOLDER_MODE = '040000';
export const SUBMODULE_MODE = '160000';
const SHA1_LENGTH = 40;
/** Windows allows 32,767 for a whole command. */
const MAX_PATH_ARGUMENT_CHARACTERS = 8000;

export interface Entry {
  mode: string;
  id: string;
}

/** By path. Null stands for no file. */
export type Entries = Map<string, Entry | null>;

/** A change to one path. A rename is two of these. */
export interface PathChange {
  path: string;
  before: Entry | null;
  after: Entry | null;
  /** Or too large to merge as text. */
  binary: boolean;
}

export const isSameEntry = (one: Entry | null, other: Entry | null): boolean =>
  one?.id === other?.id && one?.mode === other?.mode;

export const entryBefore = ({ before, modeBefore }: Change): Entry | null =>
  before === null ? null : { mode: modeBefore, id: before };

export const entryAfter = ({ after, modeAfter }: Change): Entry | null =>
  after === null ? null : { mode: modeAfter, id: after };

export const blobIdsOf = ({ before, after }: Change): string[] => [before, after].filter((id) => id !== null);

export function byPath(change: Change): PathChange[] {
  const { path, from, binary } = change;
  if (from === undefined) return [{ path, before: entryBefore(change), after: entryAfter(change), binary }];
  return [
    { path: from, before: entryBefore(change), after: null, binary },
    { path, before: null, after: entryAfter(change), binary },
  ];
}

/** The input of `git update-index -z --index-info`. Removals come first, since a file may take a folder's place. */
export function indexInfo(entries: Entries, idLength = SHA1_LENGTH): Buffer {
  const removals: string[] = [];
  const additions: string[] = [];
  for (const [path, entry] of entries) {
    if (entry) additions.push(`${entry.mode} ${entry.id}\t${path}`);
    else removals.push(`0 ${'0'.repeat(idLength)}\t${path}`);
  }
  return joinNul([...removals, ...additions]);
}

/** Reads the output of `git ls-tree -r -z`. */
export function readTreeListing(output: GitOutput): Map<string, Entry> {
  const entries = new Map<string, Entry>();
  for (const record of output.records) {
    const tab = record.indexOf('\t');
    const [mode = '', , id = ''] = record.slice(0, tab).split(' ');
    entries.set(record.slice(tab + 1), { mode, id });
  }
  return entries;
}

/** Reads the output of `git diff-tree -r -z --raw`, with or without `--numstat`. */
export function readChanges(output: GitOutput): Change[] {
  const fields = output.records.reverse();
  const nextField = (): string => fields.pop() ?? '';
  const changes: Change[] = [];
  while (fields.at(-1)?.startsWith(':')) {
    const [modeBefore = '', modeAfter = '', before = '', after = '', status = ''] = nextField().slice(1).split(' ');
    const kind = ({ A: 'added', D: 'deleted', R: 'renamed' } as const)[status.charAt(0)] ?? 'modified';
    const oldName = kind === 'renamed' ? { from: nextField() } : {};
    changes.push({
      ...oldName,
      path: nextField(),
      kind,
      before: kind === 'added' ? null : before,
      after: kind === 'deleted' ? null : after,
      modeBefore,
      modeAfter,
      modeChanged: kind === 'modified' && modeBefore !== modeAfter,
      added: 0,
      removed: 0,
      binary: false,
    });
  }
  for (const change of changes) {
    const [added, removed] = nextField().split('\t');
    change.added = Number(added) || 0;
    change.removed = Number(removed) || 0;
    change.binary = added === '-';
    // A rename's two names follow as fields of their own.
    if (change.kind === 'renamed') fields.splice(-2);
  }
  return changes;
}

export const joinNul = (records: readonly string[]): Buffer => encodeName(records.map((each) => `${each}\0`).join(''));

/** Arguments that spare git a look at other paths. None if these do not fit on a command line, so expect others too. */
export function limitedTo(paths: readonly string[]): string[] {
  const names = paths.join(' ');
  return names.length < MAX_PATH_ARGUMENT_CHARACTERS && isAscii(Buffer.from(names)) ? ['--', ...paths] : [];
}

/** A path as git reads it from a line of input, whatever bytes are in it. */
export function quotedPath(path: string): string {
  const escaped = [...encodeName(path)].map((byte) => `\\${byte.toString(8).padStart(3, '0')}`);
  return `"${escaped.join('')}"`;
}
