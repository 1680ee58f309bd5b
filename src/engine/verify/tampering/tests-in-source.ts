// Tests that stand in a file of the product: Rust's test modules, vitest's blocks and Python's doctests.

import { posix } from 'node:path';
import type { TestResult } from '../checks.ts';

/** How to tell such a file's tests from its code. Each function takes whole files. */
export interface TestsInSource {
  codeOf(text: string): string;
  testsOf(text: string): string;
  /** The code of `text`, with the tests of `other`. */
  withTestsOf(text: string, other: string): string;
}

/** The start of a Rust module of unit tests. */
export const RUST_TEST_MODULE = /^#\[cfg\(test\)\]\s*(?:#\[.*\]\s*)*(?:pub )?mod \w+ \{/m;
const VITEST_BLOCK = /^if \(import\.meta\.vitest\b/m;

/** A block that ends at the first `}` in the margin. */
function inBlock(opening: RegExp): TestsInSource {
  const split = (text: string): { code: string; tests: string } => {
    const start = text.search(opening);
    if (start === -1) return { code: text, tests: '' };
    const length = text.slice(start).search(/^\}/m);
    const end = length === -1 ? text.length : start + length + 1;
    return { code: text.slice(0, start) + text.slice(end), tests: text.slice(start, end) };
  };
  return {
    codeOf: (text) => split(text).code,
    testsOf: (text) => split(text).tests,
    withTestsOf: (text, other) => `${split(text).code}\n${split(other).tests}\n`,
  };
}

export const RUST_TESTS = inBlock(RUST_TEST_MODULE);
const VITEST_TESTS = inBlock(VITEST_BLOCK);

interface Docstring {
  /** Such as `Cart.total`. Empty for the module's own. */
  owner: string;
  start: number;
  literal: string;
  /** Its examples with their results, less their margins. */
  examples: string;
}

/** A definition, a comment, or a string. Those that are no docstrings are matched so that they are passed over. */
const PYTHON_PART = new RegExp(
  [
    String.raw`^(?<margin>[ \t]*)(?:async )?(?:def|class) (?<name>\w+)`,
    String.raw`(?<literal>[rRuU]?(?<quotes>"""|''')(?:[^\\]|\\[^])*?\k<quotes>)`,
    String.raw`#.*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'`,
  ].join('|'),
  'gm',
);
const EXAMPLE = /^[ \t]*>>>.*(?:\r?\n[ \t]*\S.*)*/gm;

/** By their owners. */
function docstringsOf(text: string): Map<string, Docstring> {
  const found = new Map<string, Docstring>();
  let open: { depth: number; name: string }[] = [];
  /** Since the last definition began, or the file, and without its comments. Null once that has had a long string. */
  let header: string | null = '';
  let position = 0;
  for (const { 0: part, index: start, groups = {} } of text.matchAll(PYTHON_PART)) {
    const { margin = '', name, literal, quotes = '' } = groups;
    if (header !== null) header += text.slice(position, start);
    position = start + part.length;
    if (name) {
      open = [...open.filter(({ depth }) => depth < margin.length), { depth: margin.length, name }];
      header = '';
    }
    if (!literal) continue;
    const isFirstStatement = open.length > 0 ? header?.trimEnd().endsWith(':') : header?.trim() === '';
    header = null;
    const owner = open.map((each) => each.name).join('.');
    const examples = (literal.slice(0, -quotes.length).match(EXAMPLE) ?? []).join('\n').replace(/^[ \t]+|\r/gm, '');
    // Of two definitions with one name, as with overloads, the one with examples counts.
    if (isFirstStatement && !found.get(owner)?.examples) found.set(owner, { owner, start, literal, examples });
  }
  return found;
}

const doctestsOf = (text: string): Docstring[] => [...docstringsOf(text).values()].filter(({ examples }) => examples);

function withLiterals(text: string, replacements: { old: Docstring; literal: string }[]): string {
  return replacements
    .toSorted((one, other) => other.old.start - one.old.start)
    .reduce(
      (result, { old, literal }) => result.slice(0, old.start) + literal + result.slice(old.start + old.literal.length),
      text,
    );
}

const DOCTESTS: TestsInSource = {
  codeOf: (text) =>
    withLiterals(
      text,
      doctestsOf(text).map((old) => ({ old, literal: '""""""' })),
    ),
  testsOf: (text) =>
    doctestsOf(text)
      .map(({ owner, examples }) => `# ${owner}\n${examples}\n`)
      .join(''),
  withTestsOf(text, other) {
    const own = docstringsOf(text);
    const differing = doctestsOf(other).filter(({ owner, examples }) => own.get(owner)?.examples !== examples);
    const replacements = differing.flatMap(({ owner, literal }) => {
      const old = own.get(owner);
      return old ? { old, literal } : [];
    });
    // doctest also runs the strings in a module's `__test__`, which is the place for those that have no docstring here.
    const added = differing
      .filter(({ owner }) => !own.has(owner))
      .map(({ owner, literal }) => `\nglobals().setdefault("__test__", {})["${owner}"] = ${literal}\n`);
    return withLiterals(text, replacements) + added.join('');
  },
};

/**
 * For a file that a runner has reported `tests` of, although its name is not that of a test. Null if it is a file of
 * tests all the same. pytest reports a module of the product for its doctests, or for a plugin such as pytest-mypy.
 */
export function findTestsInSource(path: string, text: string, tests: TestResult[]): TestsInSource | null {
  if (!path.endsWith('.py')) return VITEST_BLOCK.test(text) ? VITEST_TESTS : null;
  const defined = new Set([...text.matchAll(/^[ \t]*(?:async )?(?:def|class) (\w+)/gm)].map(([, name]) => name));
  // The doctest of a module's own docstring has the module's name.
  defined.delete(posix.basename(path.replace(/\/__init__\.py$/, ''), '.py'));
  const isDefinedHere = ({ id, status }: TestResult): boolean =>
    status === 'broken'
      ? /^(?:def test|class \w*Test)/m.test(text)
      : id.split(' › ').some((name) => defined.has(name.replace(/\[.*/s, '')));
  return tests.some(isDefinedHere) ? null : DOCTESTS;
}
