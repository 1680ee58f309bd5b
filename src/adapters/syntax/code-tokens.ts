import { childrenOf, type Grammar, isComment, type SyntaxNode } from './parse.ts';

/** Comments that a compiler, a linter or a test runner obeys. */
const DIRECTIVE =
  /^#!|^\/\/(?:go:|line |export |\s*\+build)|@ts-|<reference|@jsx|@flow|@(?:jest|vitest)-environment|[#@]__(?:PURE|NO_SIDE_EFFECTS)__|webpack[A-Z]|@vite-ignore|sourceMappingURL|(?:eslint|stylelint|tslint|oxlint)[- :]|(?:biome|prettier|deno-lint)-ignore|(?:istanbul|c8|v8) ignore|nolint|NOSONAR|^#\s*(?:type|pragma|pylint|pyright|mypy|ruff|fmt|isort|rubocop|typed|(?:en)?coding)\s*[:=]|-\*-|\bnoqa\b|\bnosec\b|frozen_string_literal|shellcheck |@(?:phpstan|psalm)-|phpcs:|@(?:test|dataProvider)\b|^\/\/\/ script/i;
const VERBATIM = /string|heredoc|regex|template_literal|char|^text$|^word$|plain_value|url/;
const EMBEDDED_CODE = /substitution|interpolation$/;
const JS = new Set<Grammar>(['javascript', 'typescript', 'tsx']);
const OPENERS: Record<string, string> = { ')': '(', ']': '[', '}': '{' };

/** A syntax tree as a list that is the same for two files exactly when they differ only in comments and layout. */
export function codeTokens(root: SyntaxNode, source: string, grammar: Grammar): string[] {
  const tokens: string[] = [];
  const keepsComments = grammar === 'go' && /^import "C"$/m.test(source);
  let inExampleOutput = false;
  let inDocTest = false;

  const visitComment = (text: string): void => {
    inExampleOutput ||= grammar === 'go' && /^\/\/\s*(unordered )?output:/i.test(text);
    const isFence = grammar === 'rust' && /^\/\/[/!]\s*```/.test(text);
    if (isFence) inDocTest = !inDocTest;
    if (keepsComments || inExampleOutput || (inDocTest && !isFence) || DIRECTIVE.test(text)) tokens.push(text.trim());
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
    const verbatim =
      !EMBEDDED_CODE.test(type) && (inText || (node.isNamed && VERBATIM.test(type) && type !== 'concatenated_string'));
    // Python's f"{a = }" prints its own spacing.
    const isLeaf = children.length === 0 || (type === 'interpolation' && children.some((child) => child.type === '='));
    if (isLeaf && node !== root) {
      const text = leafText(type, node.text);
      if (text !== '') tokens.push(`${type}:${text}`);
      return;
    }
    tokens.push(`(${type}`);
    let position = node.startIndex;
    // Some grammars keep text, such as a string's content, between the children rather than in a leaf.
    const gap = (end: number): void => {
      const text = verbatim ? source.slice(position, end) : source.slice(position, end).replace(/\\\n|\s+/g, '');
      if (text !== '') tokens.push(text);
    };
    for (const [index, child] of children.entries()) {
      gap(child.startIndex);
      if (child.type !== ',' || !isTrailingComma(node, children, index, grammar)) visit(child, verbatim);
      position = child.endIndex;
    }
    gap(node.endIndex);
    tokens.push(')');
  };

  visit(root, false);
  return tokens;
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
  if (type === 'preproc_arg')
    return text.replace(/("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\/\/.*|\s+/g, (_, literal) => literal ?? ' ').trim();
  return type.trim() === '' ? '' : text;
}

/** A comma before a closing bracket, where the language gives it no meaning. */
function isTrailingComma(parent: SyntaxNode, siblings: SyntaxNode[], index: number, grammar: Grammar): boolean {
  const next = siblings.slice(index + 1, index + 20).find((sibling) => !isComment(sibling));
  const previous = siblings.slice(Math.max(0, index - 20), index).findLast((sibling) => !isComment(sibling));
  if (!next || !(next.type in OPENERS) || previous?.type === ',' || previous?.type === OPENERS[next.type]) return false;
  if (JS.has(grammar) || grammar === 'go') return true;
  // `(1,)` and `a[1,]` are tuples.
  const isLoneComma = siblings.filter(({ type }) => type === ',').length === 1;
  return (
    !(isLoneComma && /tuple|subscript|token_tree|ERROR/.test(parent.type)) && grammar !== 'css' && grammar !== 'bash'
  );
}
