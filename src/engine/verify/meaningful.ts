import { posix } from 'node:path';
import { ancestorsOf, type ChecklistItem } from '../checklist/model.ts';
import { allows, type Permissions } from '../checklist/permissions.ts';
import type { Settings } from '../config/schema.ts';
import { escapeRegExp } from '../text/clean.ts';
import type { Change, Texts } from './changes.ts';
import { hasExtension, isDocument } from './file-kinds.ts';
import type { Syntax } from './ports.ts';

export interface TaskChanges {
  task: ChecklistItem;
  permissions: Permissions;
  changes: Change[];
  newFolders: string[];
  texts: Texts;
}

/** Why the work counts, and whether it took the `docs` permission. */
export interface MeaningfulChange {
  detail: string;
  byDocs: boolean;
}

// "Create the project structure", but not "Add a data structure" or "Add a command that lists a directory".
const SET_UP =
  /\bscaffold|\b(?:create|set ?up|initiali[sz]e|lay out|add|make) (?:(?!(?:that|which|in|to|from|for|of|with|data) )\S+ ){0,5}(?:structure|skeleton|project layout|director(?:y|ies)|folders?)\b|\bset ?up (?:the )?(?:project|repo)/i;
const DOCUMENT_FOLDER = /(^|\/)(docs?|documentation|adrs?|wiki|guides?|specs?|notes|content|posts)(\/|$)/i;
const ABOUT_LAYOUT = /format|indent|whitespace|\bwrap|line end/i;

/** Listing empty folders costs a walk of the tree, so it is done only for tasks that might be about one. */
export const mayBeAboutFolders = (task: ChecklistItem): boolean =>
  SET_UP.test(task.text) || /\w\/|folder|director/i.test(wordsAbout(task));

/** Finds a change that is more than comments, layout, empty files or documentation. Null if there is none. */
export async function findMeaningfulChange(
  work: TaskChanges,
  settings: Settings['verification'],
  syntax: Syntax,
): Promise<MeaningfulChange | null> {
  const { task, permissions, changes, newFolders, texts } = work;
  const words = wordsAbout(task);
  const isSetUp = SET_UP.test(task.text);
  const asked = (detail: string): MeaningfulChange => ({ detail, byDocs: false });
  let reworded: string | undefined;

  for (const change of changes) {
    const { path } = change;
    const { before, after } = await texts(change);
    const moved = change.kind === 'renamed' || change.modeChanged;
    const onlyBlanks = before !== null && after !== null && squeeze(before) === squeeze(after) && !moved;
    const isCode = settings.sourceExtensions
      ? hasExtension(path, settings.sourceExtensions)
      : !isDocument(path, settings);
    if (change.kind === 'added' && onlyBlanks) {
      if (isSetUp || names(words, path)) return asked(`the task asks for ${path}`);
    } else if (!isCode) {
      const isNamed = names(words, path) || (isSetUp && change.kind === 'added');
      if (isNamed && !onlyBlanks) return asked(`the task asks for ${path}`);
    } else if (moved || change.kind === 'deleted' || before === null || after === null) {
      return asked(`${path} was ${change.kind}`);
    } else if (!(await syntax.isCosmetic(path, before, after))) {
      return asked(`${path} has a real change`);
    } else if (change.kind === 'added' && isSetUp) {
      return asked(`the task asks for ${path}`);
    }
    if (!onlyBlanks || ABOUT_LAYOUT.test(task.text) || permissions.given.includes('docs')) reworded ??= path;
  }
  const folder = newFolders.find((path) => isSetUp || names(words, path));
  if (folder) return asked(`the task asks for the folder ${folder}`);
  return reworded && allows(permissions, 'docs')
    ? { detail: `${reworded} counts as documentation`, byDocs: true }
    : null;
}

function wordsAbout(task: ChecklistItem): string {
  const groups = ancestorsOf(task).map((group) => `${group.text}\n${group.details}`);
  return [task.text, task.details, ...groups, task.section.headings.at(-1), task.section.prose].join('\n');
}

/** By its path or its name, by a folder that holds it (`docs/`), or as `README` is named: without the extension. */
function names(words: string, path: string): boolean {
  const { base, name, dir } = posix.parse(path);
  const stands = (word: string): boolean =>
    new RegExp(`(?<![\\w.-])${escapeRegExp(word)}(?![\\w-]|[./]\\w)`, 'i').test(words);
  const shouted = name.length > 2 && name === name.toUpperCase();
  return (
    stands(base) ||
    ((shouted || /^readme$/i.test(name)) && stands(name)) ||
    ((DOCUMENT_FOLDER.test(dir) || /keep$/.test(base)) && stands(`${dir}/`))
  );
}

const squeeze = (text: string): string => text.replace(/\s+/g, '');
