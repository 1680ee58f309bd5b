import { posix } from 'node:path';
import { ancestorsOf, type ChecklistItem } from '../checklist/model.ts';
import { allows, type Permissions } from '../checklist/permissions.ts';
import type { Settings } from '../config/schema.ts';
import { escapeRegExp } from '../text/clean.ts';
import { anyOf } from '../text/patterns.ts';
import type { Change, Texts } from './changes.ts';
import { hasExtension, isDocument, isSourceFile } from './file-kinds.ts';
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
  /** It is the work only if the task asks for that, which takes a reader to tell. */
  isOnlyLayout?: boolean;
}

/** A task whose work may be empty files and folders: "Create the project structure", but not "Add a data structure". */
export const SCAFFOLDING_TASK = anyOf(
  /\bscaffold/i,
  /\b(?:create|set ?up|initiali[sz]e|lay out|add|make) (?:(?!(?:that|which|in|to|from|for|of|with|data) )\S+ ){0,5}(?:structure|skeleton|project layout|director(?:y|ies)|folders?)\b/,
  /\bset ?up (?:the )?(?:project|repo)/,
);
/** A task whose work may be white space alone. */
export const FORMATTING_TASK = /format|indent|whitespace|\bwrap|line end/i;
/** Words that ask for a source file with nothing in it. */
const EMPTY_ON_PURPOSE = /\b(?:empty|blank|placeholders?|stubs?|touch)\b/i;
/** Words that may refer to a folder. */
export const FOLDER_MENTION = /\w\/|folder|director/i;
/** The path of a folder that holds documents. */
export const DOCUMENT_FOLDER = /(^|\/)(docs?|documentation|adrs?|wiki|guides?|specs?|notes|content|posts)(\/|$)/i;

/** Listing empty folders costs a walk of the tree, so it is done only for tasks that might be about one. */
export const mayBeAboutFolders = (task: ChecklistItem): boolean =>
  SCAFFOLDING_TASK.test(task.text) || FOLDER_MENTION.test(wordsAbout(task));

/** Finds a change that is more than comments, layout, empty files or documentation. Null if there is none. */
export async function findMeaningfulChange(
  work: TaskChanges,
  settings: Settings['verification'],
  syntax: Syntax,
): Promise<MeaningfulChange | null> {
  const { task, permissions, changes, newFolders, texts } = work;
  const words = wordsAbout(task);
  const isScaffolding = SCAFFOLDING_TASK.test(task.text);
  const whitespaceCounts = FORMATTING_TASK.test(task.text) || permissions.given.includes('docs');
  const counts = (detail: string): MeaningfulChange => ({ detail, byDocs: false });
  let documentation: string | undefined;
  let namedDocument: string | undefined;
  let relaid: string | undefined;

  for (const change of changes) {
    const { path, kind } = change;
    const { before, after } = await texts(change);
    const isText = before !== null && after !== null;
    const isMoved = kind === 'renamed' || change.modeChanged;
    const onlyWhitespace = isText && !isMoved && differOnlyInWhitespace(before, after);
    const isScaffold = isScaffolding && kind === 'added';

    if (kind === 'added' && onlyWhitespace) {
      const mayBeEmpty = !isSourceFile(path) || posix.basename(path) === '__init__.py' || EMPTY_ON_PURPOSE.test(words);
      if (isScaffold || (mayBeEmpty && namesPath(words, path))) return counts(`the task asks for ${path}`);
    } else if (!isCode(path, settings)) {
      if (!onlyWhitespace && isScaffold) return counts(`the task asks for ${path}`);
      if (!onlyWhitespace && namesPath(words, path)) namedDocument ??= path;
    } else if (isMoved || kind === 'deleted' || !isText) {
      return counts(`${path} was ${kind}`);
    } else if (!(await syntax.isCosmetic(path, before, after))) {
      return counts(`${path} has a real change`);
    } else if (isScaffold) {
      return counts(`the task asks for ${path}`);
    }
    if (onlyWhitespace && kind === 'modified') relaid ??= path;
    if (!onlyWhitespace || whitespaceCounts) documentation ??= path;
  }
  const folder = newFolders.find((path) => isScaffolding || namesPath(words, path));
  if (folder) return counts(`the task asks for the folder ${folder}`);
  if (namedDocument && !namesSourceFile(task.text)) {
    // A task may name a document that it is only to follow, or to bring up to date beside its code.
    return { detail: `the task asks for ${namedDocument}`, byDocs: permissions.kinds.includes('code') };
  }
  if (documentation && allows(permissions, 'docs'))
    return { detail: `${documentation} counts as documentation`, byDocs: true };
  return relaid ? { detail: `only the layout of ${relaid} changed`, byDocs: false, isOnlyLayout: true } : null;
}

const namesSourceFile = (text: string): boolean => (text.match(/[\w.-]+\/[\w./-]*\w/g) ?? []).some(isSourceFile);

const isCode = (path: string, settings: Settings['verification']): boolean =>
  settings.sourceExtensions ? hasExtension(path, settings.sourceExtensions) : !isDocument(path, settings);

function wordsAbout(task: ChecklistItem): string {
  const groups = ancestorsOf(task).map((group) => `${group.text}\n${group.details}`);
  return [task.text, task.details, ...groups, task.section.headings.at(-1), task.section.prose].join('\n');
}

/** By its path or its name, by a folder that holds it (`docs/`), or as `README` is named: without the extension. */
function namesPath(words: string, path: string): boolean {
  const { base, name, dir } = posix.parse(path);
  const mentions = (word: string): boolean =>
    new RegExp(`(?<![\\w.-])${escapeRegExp(word)}(?![\\w-]|[./]\\w)`, 'i').test(words);
  const isUpperCase = name.length > 2 && name === name.toUpperCase();
  const goesByBareName = isUpperCase || name.toLowerCase() === 'readme';
  const goesByFolder = DOCUMENT_FOLDER.test(dir) || base.endsWith('keep');
  return mentions(base) || (goesByBareName && mentions(name)) || (goesByFolder && mentions(`${dir}/`));
}

/** Compares in place: removing the white space from a large file would take many times its size. */
function differOnlyInWhitespace(before: string, after: string): boolean {
  let inBefore = 0;
  let inAfter = 0;
  while (inBefore < before.length || inAfter < after.length) {
    if (before[inBefore] === after[inAfter]) {
      inBefore++;
      inAfter++;
    } else if (/\s/.test(before.charAt(inBefore))) inBefore++;
    else if (/\s/.test(after.charAt(inAfter))) inAfter++;
    else return false;
  }
  return true;
}
