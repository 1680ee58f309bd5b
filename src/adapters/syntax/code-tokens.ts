import { createHash } from 'node:crypto';
import { anyOf } from '../../engine/text/patterns.ts';
import { childrenOf, type Grammar, isComment, type SyntaxNode } from './parse.ts';

/** Comments that a compiler, a linter or a test runner obeys. */
export const DIRECTIVE = anyOf(
  // Interpreters and source encodings
  /^#!|-\*-|^#\s*(?:en)?coding\s*[:=]|frozen_string_literal|^\/\/\/ script/i,
  // Go
  /^\/\/(?:go:|line |export |\s*\+build)/,
  // JavaScript's compilers and bundlers
  /@ts-|<reference|@jsx|@flow|[#@]__(?:PURE|NO_SIDE_EFFECTS)__|webpack[A-Z]|@vite-ignore|sourceMappingURL/,
  // Test runners and coverage
  /@(?:jest|vitest)-environment|@(?:test|dataProvider)\b|(?:istanbul|c8|v8) ignore/,
  // Linters, formatters and type checkers
  /(?:eslint|stylelint|tslint|oxlint)[- :]|(?:biome|prettier|deno-lint)-ignore|nolint|NOSONAR|shellcheck /,
  /^#\s*(?:type|pragma|pylint|pyright|mypy|ruff|fmt|isort|rubocop|typed)\s*[:=]|\bnoqa\b|\bnosec\b/,
  /@(?:phpstan|psalm)-|phpcs:/,
);
/** Types of node in which white space is content. */
const VERBATIM =
  /string|heredoc|regex|template_literal|char|^text$|^word$|plain_value|url|format_specifier|format_clause/;
/** Types of node that are code again, inside a string. */
const EMBEDDED_CODE = /substitution|interpolation$/;
const JS = new Set<Grammar>(['javascript', 'typescript', 'tsx']);
const OPENERS: Record<string, string> = { ')': '(', ']': '[', '}': '{' };

/** A digest that is the same for two syntax trees exactly when they differ only in comments and layout. */
export function codeDigest(root: SyntaxNode, source: string, grammar: Grammar): string {
  const digest = createHash('sha256');
  forEachToken(root, source, grammar, (token) => digest.update(`${token.length} ${token}`));
  return digest.digest('base64');
}

/** Emits `(type` and `)` around each inner node, `type:text` for each leaf, and the comments that have an effect. */
export function forEachToken(root: SyntaxNode, source: string, grammar: Grammar, emit: (token: string) => void): void {
  // With cgo, the comments are C source.
  const keepsComments = grammar === 'go' && /^import "C"$/m.test(source);
  let inExampleOutput = false;
  let inDocTest = false;

  const visitComment = (text: string): void => {
    inExampleOutput ||= grammar === 'go' && /^\/\/\s*(unordered )?output:/i.test(text);
    const isFence = grammar === 'rust' && /^\/\/[/!]\s*```/.test(text);
    if (isFence) inDocTest = !inDocTest;
    const isTestCode = inExampleOutput || (inDocTest && !isFence);
    if (keepsComments || isTestCode || DIRECTIVE.test(text)) emit(text.trim());
  };

  const visit = (node: SyntaxNode, inText: boolean): void => {
    const { type } = node;
    if (isComment(node)) {
      visitComment(node.text);
      return;
    }
    inExampleOutput = false;
    const children = childrenOf(node);
    if (isInert(node, children, grammar)) {
      for (const child of children.filter(isComment)) visitComment(child.text);
      return;
    }
    const isText = node.isNamed && VERBATIM.test(type) && type !== 'concatenated_string';
    const verbatim = (inText || isText) && !EMBEDDED_CODE.test(type);
    // Python's f"{a = }" prints its own spacing.
    const isLeaf = children.length === 0 || (type === 'interpolation' && children.some((child) => child.type === '='));
    if (isLeaf && node !== root) {
      const text = leafText(type, node.text);
      if (text !== '') emit(`${type}:${text}`);
      return;
    }
    emit(`(${type}`);
    let position = node.startIndex;
    // Some grammars keep text, such as a string's content, between the children rather than in a leaf.
    const gap = (end: number): void => {
      const text = verbatim ? source.slice(position, end) : source.slice(position, end).replace(/\\\n|\s+/g, '');
      if (text !== '') emit(text);
    };
    for (const [index, child] of children.entries()) {
      gap(child.startIndex);
      if (child.type !== ',' || !isTrailingComma(node, children, index, grammar)) visit(child, verbatim);
      position = child.endIndex;
    }
    gap(node.endIndex);
    emit(')');
  };

  visit(root, false);
}

/** Nodes that are comments in all but name. */
function isInert(node: SyntaxNode, children: SyntaxNode[], grammar: Grammar): boolean {
  if (node.type === 'jsx_expression') return children.slice(1, -1).every(isComment);
  if (node.type === 'line_continuation') return true;
  if (grammar !== 'python' || node.type !== 'expression_statement' || children.length !== 1) return false;
  // A doctest is a test, and an f-string runs code.
  return children[0]?.type === 'string' && !/^r?f/i.test(node.text) && !/^\s*>>> /m.test(node.text);
}

function leafText(type: string, text: string): string {
  if (type === 'jsx_text') {
    const lines = text.split('\n');
    const trimmed = lines
      .map((line, index) => (index > 0 ? line.trimStart() : line))
      .map((line, index) => (index < lines.length - 1 ? line.trimEnd() : line));
    return trimmed.filter(Boolean).join(' ');
  }
  if (type === 'preproc_arg') {
    const literalOrCommentOrSpace = /("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\/\/.*|\s+/g;
    return text.replace(literalOrCommentOrSpace, (_, literal) => literal ?? ' ').trim();
  }
  return type.trim() === '' ? '' : text;
}

/** A comma before a closing bracket, where the language gives it no meaning. */
function isTrailingComma(parent: SyntaxNode, siblings: SyntaxNode[], index: number, grammar: Grammar): boolean {
  const next = siblings.slice(index + 1, index + 20).find((sibling) => !isComment(sibling));
  const previous = siblings.slice(Math.max(0, index - 20), index).findLast((sibling) => !isComment(sibling));
  if (!next || !(next.type in OPENERS) || previous?.type === ',' || previous?.type === OPENERS[next.type]) return false;
  if (JS.has(grammar) || grammar === 'go') return true;
  if (grammar === 'css' || grammar === 'bash') return false;
  // `(1,)` and `a[1,]` are tuples.
  const isLoneComma = siblings.filter(({ type }) => type === ',').length === 1;
  const makesTuple = isLoneComma && /tuple|subscript|token_tree|ERROR/.test(parent.type);
  return !makesTuple;
}
