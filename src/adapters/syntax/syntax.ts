import { isDeepStrictEqual } from 'node:util';
import { createScanner } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { isAlias, isCollection, isNode, isPair, isScalar, parseAllDocuments } from 'yaml';
import type { Syntax } from '../../engine/verify/ports.ts';
import { codeDigest } from './code-tokens.ts';
import { decidingLiterals, newFunctions, rewriteBodies } from './functions.ts';
import { type Grammar, grammarOf, normalised, withTree } from './parse.ts';
import { countAssertions, keepsOldTests, onlyAddsTests } from './tests.ts';

export const syntax: Syntax = {
  isCosmetic,
  onlyAddsTests,
  keepsOldTests,
  countAssertions,
  newFunctions,
  rewriteBodies,
  decidingLiterals,
};

/** When unsure, a change is real: calling real work cosmetic is the error that costs the user a night. */
export async function isCosmetic(path: string, rawBefore: string, rawAfter: string): Promise<boolean> {
  const before = normalised(rawBefore);
  const after = normalised(rawAfter);
  if (before === after) return true;
  const longer = before.length > after.length ? before : after;
  const grammar = grammarOf(path, longer);
  const format = DATA_FORMATS.find((each) => each.path.test(path));
  try {
    if (grammar) return await isSameCode(grammar, before, after);
    if (!format || longer.length > (format.maxCharacters ?? MAX_DATA_CHARACTERS)) return false;
    return isDeepStrictEqual(format.read(before), format.read(after));
  } catch {
    return false;
  }
}

async function isSameCode(grammar: Grammar, before: string, after: string): Promise<boolean> {
  const digestOf = (text: string): Promise<string | null> =>
    withTree(grammar, text, (root) => codeDigest(root, text, grammar));
  const digestBefore = await digestOf(before);
  return digestBefore !== null && digestBefore === (await digestOf(after));
}

/** Every token is kept in memory. A change to a longer file counts as real. */
const MAX_DATA_CHARACTERS = 500_000;
/** The YAML parser takes over a kilobyte for each character of dense text, so its limit is lower than the others'. */
const MAX_YAML_CHARACTERS = 100_000;

interface DataFormat {
  path: RegExp;
  /** Gives a value that is the same for two texts if only comments and layout differ. Throws on a syntax error. */
  read(text: string): unknown;
  maxCharacters?: number;
}

/** The formats that have no grammar here. */
const DATA_FORMATS: DataFormat[] = [
  { path: /\.jsonc?$/i, read: jsonTokens },
  { path: /\.ya?ml$/i, read: yamlTree, maxCharacters: MAX_YAML_CHARACTERS },
  { path: /\.toml$/i, read: (text) => parseToml(text, { integersAsBigInt: true }) },
  { path: /\.sql$/i, read: sqlTokens },
  { path: /\.html?$/i, read: htmlTokens },
];

/** Tokens rather than values, because `JSON.parse` rounds large integers. */
function jsonTokens(text: string): string[] {
  const scanner = createScanner(text, true);
  const tokens: string[] = [];
  for (scanner.scan(); scanner.getTokenOffset() < text.length; scanner.scan()) {
    tokens.push(text.slice(scanner.getTokenOffset(), scanner.getPosition()));
  }
  return tokens;
}

function yamlTree(text: string): unknown[] {
  const shape = (node: unknown): unknown => {
    if (isPair(node)) return [shape(node.key), shape(node.value)];
    if (isAlias(node)) return { alias: node.source };
    const marks = isNode(node) ? [node.tag, node.anchor] : [];
    if (isCollection(node)) return [node.constructor.name, ...marks, node.items.map(shape)];
    // `1` and `"1"` differ, and the failsafe schema reads both as text.
    return isScalar(node) ? [...marks, node.type === 'PLAIN', node.value] : null;
  };
  return parseAllDocuments(text, { schema: 'failsafe', logLevel: 'silent' })
    .map(({ contents, errors }) => {
      if (errors[0]) throw errors[0];
      return shape(contents);
    })
    .filter((document) => document !== null);
}

/** A comment, a quoted string or name, a word, an operator, or any other character. */
const SQL_TOKEN =
  /--.*|\/\*[\s\S]*?\*\/|'(?:[^'\\]|\\[\s\S]|'')*'|"[^"]*"|`[^`]*`|\[[^\]\n]*\]|(\$\w*\$)[\s\S]*?\1|['"][\s\S]*|[\p{L}\p{N}_@$#]+|(?:(?!--|\/\*)[<>=!|:&~^%*/+-])+|\S/gu;
/** Optimiser hints, versioned statements, and what migration and query tools read. */
const SQL_DIRECTIVE = /^\/\*[+!]|^--\s*(?:\+|name:|migrate:|changeset|liquibase|rollback|noqa|>)/i;

function sqlTokens(text: string): string[] {
  return (text.match(SQL_TOKEN) ?? []).filter((token) => !/^(--|\/\*)/.test(token) || SQL_DIRECTIVE.test(token));
}

/** A comment, a whole element whose white space is content, a tag, or text. */
const HTML_TOKEN =
  /<!--[\s\S]*?-->|<(pre|script|style|textarea)\b[\s\S]*?<\/\1\s*>|<[!/]?[a-z](?:"[^"]*"|'[^']*'|[^"'>])*>|[^<]+|</gi;
const BLOCK_TAG =
  /^<[!/]?(?:doctype|html|head|body|title|meta|link|script|style|div|p|pre|h\d|[uod]l|li|d[dt]|table|t[rdh]|thead|tbody|tfoot|section|article|aside|header|footer|main|nav|form|fieldset|figure|blockquote|hr|br|option)\b/i;

/** Conditional comments, server-side includes and Knockout bindings. */
const HTML_DIRECTIVE = /^<!--(?:\[if|#|\s*\/?ko\b)/;

const isTag = (token: string): boolean => /^<./.test(token);

/** With one space between attributes and none before the end. Quoted values stay as they are. */
const normalisedTag = (tag: string): string =>
  tag.replace(/("[^"]*"|'[^']*')|\s+(?=\/?>)|(\s+)/g, (_, value, space) => value ?? (space ? ' ' : ''));

/** White space beside a block is layout; between words and inline elements it is a visible space. */
function htmlTokens(text: string): string[] {
  const tokens: string[] = [];
  for (const [token, verbatimElement] of text.matchAll(HTML_TOKEN)) {
    if (token.startsWith('<!--') && !HTML_DIRECTIVE.test(token)) continue;
    if (verbatimElement) tokens.push(token);
    else if (isTag(token)) tokens.push(normalisedTag(token));
    else {
      // Text on both sides of a comment is one text.
      const previous = tokens.at(-1);
      const earlierText = previous && !isTag(previous) ? tokens.pop() : '';
      tokens.push(`${earlierText}${token}`.replace(/[ \t\n]+/g, ' '));
    }
  }
  const isBlock = (token: string | undefined): boolean => token === undefined || BLOCK_TAG.test(token);
  return tokens
    .map((token, index) => (isBlock(tokens[index - 1]) ? token.replace(/^ /, '') : token))
    .map((token, index) => (isBlock(tokens[index + 1]) ? token.replace(/ $/, '') : token))
    .filter(Boolean);
}
