// How a function is made to do nothing, or what it did before, in a way that still compiles.
// An emptied function returns and never throws, because a test that asserts nothing would notice an exception.
import { childrenOf, type Grammar, isComment, type SyntaxNode } from './parse.ts';
import { fieldText } from './tests.ts';

/** The part of a source text that can be replaced. */
export interface Body {
  start: number;
  end: number;
  /** What it does, in the form that `restored` takes. */
  code: string;
  /** Never the text that it has now, so that one which is empty already is tried too. Null for a constructor, or if no value of its return type can be made up. */
  emptied: string | null;
  restored(oldCode: string): string;
}

interface Source {
  node: SyntaxNode;
  body: SyntaxNode;
  name: string;
  text: string;
}

const BODY_IN: Partial<Record<Grammar, (source: Source) => Body>> = {
  javascript,
  typescript,
  tsx: typescript,
  python,
  go,
  rust,
  java,
  'c-sharp': cSharp,
  ruby: ({ body, name }) => replaced(body, name === 'initialize' ? null : 'nil'),
  php,
};

export function bodyOf(node: SyntaxNode, name: string, grammar: Grammar, text: string): Body | null {
  const body = node.childForFieldName('body');
  return (body && BODY_IN[grammar]?.({ node, body, name, text })) ?? null;
}

/** A compiler cannot tell that this is always true, so it takes no code for unreachable, and no import for unused. */
const ALWAYS = '"".length === 0';

/** The value of a variable at the top of a file. */
export function valueOfVariable({ lastNamedChild: value }: SyntaxNode, grammar: Grammar): Body | null {
  if (!value || /^require\(/.test(value.text) || !value.previousSibling?.text.endsWith('=')) return null;
  const typed = `(${ALWAYS} ? undefined as never : ${value.text})`;
  const nothing: Partial<Record<Grammar, string>> = {
    javascript: 'undefined',
    typescript: typed,
    tsx: typed,
    python: 'None',
  };
  return replaced(value, nothing[grammar] ?? null);
}

/** The old body takes the place of the present one. */
const replaced = (body: SyntaxNode, emptied: string | null): Body => ({
  start: body.startIndex,
  end: body.endIndex,
  code: body.text,
  emptied,
  restored: (oldCode) => oldCode,
});

function javascript({ body, name }: Source): Body {
  const code = body.type === 'statement_block' ? body.text : `{ return ${body.text}; }`;
  return { ...replaced(body, name === 'constructor' ? null : '{ return; }'), code };
}

function typescript(source: Source): Body {
  const plain = javascript(source);
  if (plain.emptied === null) return plain;
  const isSetter = childrenOf(source.node).some(({ type }) => type === 'set');
  const rest = `if (${ALWAYS}) return${isSetter ? '' : ' undefined as never'}; ${plain.code} }`;
  return { ...plain, emptied: `{ ${rest}`, restored: (oldCode) => `{ if (${ALWAYS}) ${oldCode} ${rest}` };
}

/** The docstring stays, since it may hold tests. */
function python({ node, body, name, text }: Source): Body {
  const statements = childrenOf(body).filter((each) => !isComment(each));
  const docstring = statements[0]?.firstChild?.type === 'string' ? statements.shift()?.text : undefined;
  const marginOf = ({ startIndex }: SyntaxNode): string =>
    text.slice(text.lastIndexOf('\n', startIndex - 1) + 1, startIndex);
  const [first] = statements;
  const margin = first && marginOf(first).trim() === '' ? marginOf(first) : `${marginOf(node)} `;
  const code = margin + (first ? text.slice(first.startIndex, body.endIndex) : 'pass');
  const restored = (lines: string): string =>
    docstring ? `\n${/^\s*/.exec(lines)?.[0]}${docstring}\n${lines}` : `\n${lines}`;
  const isConstructor = /^__(?:new|init|post_init)__$/.test(name);
  const nothing = body.descendantsOfType('yield').length > 0 ? 'return; yield' : 'return';
  const colon = childrenOf(node).findLast(({ type }) => type === ':');
  const emptied = isConstructor ? null : restored(margin + nothing);
  return { start: colon?.endIndex ?? body.startIndex, end: body.endIndex, code, emptied, restored };
}

/** The present body stays behind an early return, because an unused import does not compile. */
function go({ node, body }: Source): Body {
  const result = fieldText(node, 'result');
  const before = (early: string): string => `{\nif true {\n${early}\n}\n${body.text.slice(1)}`;
  const restored = (oldCode: string): string =>
    before(result ? `return func() ${result} ${oldCode}()` : `func() ${oldCode}()\nreturn`);
  const list = node.childForFieldName('result');
  const results = list?.type === 'parameter_list' ? list.namedChildren.flatMap((each) => each ?? []) : null;
  const areNamed = results?.some((each) => each.childForFieldName('name'));
  const types = areNamed ? [] : (results?.map(({ text }) => text) ?? [result].filter(Boolean));
  const zeros = types.map((type, index) => `var zero${index} ${type}\n`).join('');
  return {
    ...replaced(body, before(`${zeros}return ${types.map((_, index) => `zero${index}`).join(', ')}`)),
    restored,
  };
}

const HAS_DEFAULT = String.raw`\(\)|bool|char|[iuf](?:\d+|size)|String|PathBuf|Duration|&(?:'\w+ )?(?:str|\[.*\])|(?:Option|Vec|VecDeque|(?:Hash|BTree)(?:Map|Set))<.*>`;
const RUST_DEFAULT = `(?:${HAS_DEFAULT}|\\((?:(?:${HAS_DEFAULT}),? ?)+\\))`;

function rust({ node, body }: Source): Body {
  const type = (fieldText(node, 'return_type') || '()').replace(/\s+/g, ' ');
  const isPlain = new RegExp(`^${RUST_DEFAULT}$`).test(type);
  const isResult = new RegExp(`^(?:\\w+::)*Result(?:<${RUST_DEFAULT}(?:,.*)?>)?$`).test(type);
  const isConstant = childrenOf(node).some(({ type, text }) => type === 'function_modifiers' && text.includes('const'));
  if (isConstant || type.length > 200 || !(isPlain || isResult)) return replaced(body, null);
  return replaced(
    body,
    `{ if true { return ${isResult ? 'Ok(Default::default())' : 'Default::default()'}; } ${body.text.slice(1)}`,
  );
}

const JAVA_RETURNS: Record<string, string> = {
  void_type: '',
  boolean_type: 'return false;',
  integral_type: 'return 0;',
  floating_point_type: 'return 0;',
};

function java({ node, body }: Source): Body {
  const type = node.childForFieldName('type')?.type;
  return replaced(body, type === undefined ? null : `{ ${JAVA_RETURNS[type] ?? 'return null;'} }`);
}

/** A body that is an expression ends with a semicolon, which is no part of its node. */
function cSharp({ node, body, text }: Source): Body {
  const type = fieldText(node, 'returns') || fieldText(node, 'type');
  const isAsync = childrenOf(node).some((child) => child.type === 'modifier' && child.text === 'async');
  const returnsNothing = type === 'void' || (isAsync && !type.includes('<'));
  const isIterator = body.descendantsOfType('yield_statement').length > 0;
  const mustAssign = /\bout\b/.test(fieldText(node, 'parameters'));
  const exit = isIterator ? 'yield break;' : `return${returnsNothing ? '' : ' default!'};`;
  const emptied = node.type === 'constructor_declaration' || mustAssign ? null : `{ ${exit} }`;
  return { ...replaced(body, emptied), end: node.endIndex, code: text.slice(body.startIndex, node.endIndex) };
}

const PHP_VALUES: Record<string, string> = {
  '': ' null',
  mixed: ' null',
  void: '',
  bool: ' false',
  int: ' 0',
  float: ' 0.0',
  string: " ''",
  array: ' []',
  iterable: ' []',
};

function php({ node, body, name }: Source): Body {
  const type = fieldText(node, 'return_type');
  const value = /^\?|\bnull\b/i.test(type) ? ' null' : Object.entries(PHP_VALUES).find(([each]) => each === type)?.[1];
  return replaced(body, value === undefined || name === '__construct' ? null : `{ return${value}; }`);
}
