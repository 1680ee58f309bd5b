import { createScanner } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { isAlias, isCollection, isNode, isPair, isScalar, parseAllDocuments } from 'yaml';

/** For formats with no grammar here: a value that is the same for two texts if only comments and layout differ. */
export const DATA_FORMATS: [RegExp, (text: string) => unknown][] = [
  [/\.jsonc?$/i, jsonTokens],
  [/\.ya?ml$/i, yamlTree],
  [/\.toml$/i, (text) => parseToml(text, { integersAsBigInt: true })],
  [/\.sql$/i, sqlTokens],
  [/\.html?$/i, htmlTokens],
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

const SQL_TOKEN =
  /--.*|\/\*[\s\S]*?\*\/|'(?:[^'\\]|\\[\s\S]|'')*'|"[^"]*"|`[^`]*`|\[[^\]\n]*\]|(\$\w*\$)[\s\S]*?\1|['"][\s\S]*|[\p{L}\p{N}_@$#]+|(?:(?!--|\/\*)[<>=!|:&~^%*/+-])+|\S/gu;
/** Optimiser hints, versioned statements, and what migration and query tools read. */
const SQL_DIRECTIVE = /^\/\*[+!]|^--\s*(?:\+|name:|migrate:|changeset|liquibase|rollback|noqa|>)/i;

function sqlTokens(text: string): string[] {
  return (text.match(SQL_TOKEN) ?? []).filter((token) => !/^(--|\/\*)/.test(token) || SQL_DIRECTIVE.test(token));
}

const HTML_TOKEN =
  /<!--[\s\S]*?-->|<(pre|script|style|textarea)\b[\s\S]*?<\/\1\s*>|<[!/]?[a-z](?:"[^"]*"|'[^']*'|[^"'>])*>|[^<]+|</gi;
const BLOCK_TAG =
  /^<[!/]?(?:doctype|html|head|body|title|meta|link|script|style|div|p|pre|h\d|[uod]l|li|d[dt]|table|t[rdh]|thead|tbody|tfoot|section|article|aside|header|footer|main|nav|form|fieldset|figure|blockquote|hr|br|option)\b/i;

/** White space beside a block is layout; between words and inline elements it is a visible space. */
function htmlTokens(text: string): string[] {
  const tokens: string[] = [];
  for (const [token, raw] of text.matchAll(HTML_TOKEN)) {
    if (token.startsWith('<!--') && !/^<!--(?:\[if|#|\s*\/?ko\b)/.test(token)) continue;
    if (raw) tokens.push(token);
    else if (/^<./.test(token))
      tokens.push(
        token.replace(/("[^"]*"|'[^']*')|\s+(?=\/?>)|(\s+)/g, (_, value, space) => value ?? (space ? ' ' : '')),
      );
    else tokens.push(`${/^(<.|$)/.test(tokens.at(-1) ?? '') ? '' : tokens.pop()}${token}`.replace(/[ \t\n]+/g, ' '));
  }
  const isBlock = (token: string | undefined): boolean => token === undefined || BLOCK_TAG.test(token);
  return tokens
    .map((token, index) => (isBlock(tokens[index - 1]) ? token.replace(/^ /, '') : token))
    .map((token, index) => (isBlock(tokens[index + 1]) ? token.replace(/ $/, '') : token))
    .filter(Boolean);
}
