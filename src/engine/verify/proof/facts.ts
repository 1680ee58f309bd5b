// What code can find in a task's work that may mean that it was not done. Only a reader can tell, so a reviewer gets it.
import { escapeRegExp, oneLine } from '../../text/clean.ts';
import { listSome } from '../../text/format.ts';
import { isSourceFile, isTestFile } from '../file-kinds.ts';
import type { BaseFiles, Syntax } from '../ports.ts';
import type { TestEdits } from '../tampering/test-edits.ts';
import { RUST_TESTS } from '../tampering/tests-in-source.ts';
import { namedFunctionsOf, type SourceFile } from './source.ts';

const MAX_FUNCTIONS_LOOKED_UP = 30;
const MAX_EXPECTATIONS = 4;
/** The language or a framework calls these. */
const CALLED_BY_ITSELF = /^(?:__\w+__|constructor|main|init|to_?[sS]tring|String|Error|fmt|default|equals|hashCode)$/;
const COMMON_LITERAL = /^(?:[01]|(["'`])(?:.?|string|number|object|function|boolean|undefined|__main__)\1)$/s;
const EXPECTATION = /assert|expect|should|\bwant\b/i;

/** A sentence for each. `search` looks in the tree that holds the work. */
export async function findFacts(
  source: SourceFile[],
  edits: TestEdits,
  { syntax, search }: { syntax: Syntax } & Pick<BaseFiles, 'search'>,
): Promise<string[]> {
  const { added, removed } = await changedLinesOfTests(edits);
  const uncalled = await findUncalled(source, search);
  const shared = await findSharedLiterals(source, added.join('\n'), syntax);
  const expectations = removed.filter((line) => EXPECTATION.test(line)).map((line) => `\`${oneLine(line, 120)}\``);
  return [
    source.length === 0 && added.length > 0 && 'Tests changed, and no other code did.',
    uncalled.length > 0 &&
      `No code but tests calls the new ${listSome(uncalled, 8)}. That is usual for what a library exports.`,
    shared.length > 0 &&
      `The new code compares with or returns values that its tests also hold: ${listSome(shared, 8)}.`,
    expectations.length > 0 && `Old tests no longer expect: ${listSome(expectations, MAX_EXPECTATIONS)}.`,
  ].filter((fact) => fact !== false);
}

/** Counted over all files together, so that a line which has moved is in neither list. */
async function changedLinesOfTests({ files }: TestEdits): Promise<{ added: string[]; removed: string[] }> {
  const lines = { before: new Set<string>(), after: new Set<string>() };
  for (const file of files.filter(({ path }) => isSourceFile(path))) {
    const texts = await file.read();
    for (const side of ['before', 'after'] as const)
      for (const line of texts[side].split('\n')) lines[side].add(line.trim());
  }
  return {
    added: [...lines.after].filter((line) => !lines.before.has(line)),
    removed: [...lines.before].filter((line) => !lines.after.has(line)),
  };
}

async function findUncalled(source: SourceFile[], search: BaseFiles['search']): Promise<string[]> {
  const isAloneInItsFile = ({ name, file }: { name: string; file: SourceFile }): boolean => {
    const word = new RegExp(`(?<![\\w$])${escapeRegExp(name)}(?![\\w$])`);
    const isMention = (line: string): boolean =>
      word.test(line) && !/^\s*(?:\/[/*]|\*|#|export \{|module\.exports = \{|__all__)/.test(line);
    return RUST_TESTS.codeOf(file.after).split('\n').filter(isMention).length <= 1;
  };
  const alone = namedFunctionsOf(source)
    .filter(({ name }) => !CALLED_BY_ITSELF.test(name))
    .slice(0, MAX_FUNCTIONS_LOOKED_UP)
    .filter(isAloneInItsFile);
  if (alone.length === 0) return [];
  const found = await search(alone.map(({ name }) => name));
  return alone
    .filter(
      ({ name, file }) =>
        !found.get(name)?.some((path) => path !== file.path && isSourceFile(path) && !isTestFile(path)),
    )
    .map(({ name, file }) => `${name}() in ${file.path}`);
}

async function findSharedLiterals(source: SourceFile[], newTests: string, syntax: Syntax): Promise<string[]> {
  const isInTests = (literal: string): boolean =>
    new RegExp(`(?<![\\w.])${escapeRegExp(literal.replace(/^\w*["'`]|["'`]$/g, ''))}(?!\\w)`).test(newTests);
  const shared = new Set<string>();
  for (const { path, before, after } of newTests === '' ? [] : source) {
    const old = new Set(await syntax.decidingLiterals(path, before));
    for (const literal of await syntax.decidingLiterals(path, after)) {
      const isTelling = !old.has(literal) && !COMMON_LITERAL.test(literal) && literal.length <= 200;
      if (isTelling && isInTests(literal)) shared.add(oneLine(literal, 60));
    }
  }
  return [...shared];
}
