import { codeDigest, forEachToken } from './code-tokens.ts';
import { childrenOf, type Grammar, grammarOf, isComment, normalised, type SyntaxNode, withTree } from './parse.ts';
import {
  AFFECTS_OTHER_TESTS,
  fieldText,
  HOOK_NAME,
  IMPORT_SYNTAX,
  isTest,
  JS_SUITE_CALLEE,
  REQUIRE_STATEMENT,
  RUBY_SUITE_CALL,
  RUST_TEST_ATTRIBUTE,
} from './test-shapes.ts';

const IMPORT_TYPE = /import|^use_declaration|^using_directive/;
const CONTAINER_TYPE = /^(class|mod|namespace)_|^(class|module)$/;

/** A statement of a test file, or of a suite, class or module in it. `names` are those that it binds. */
type Statement =
  | { kind: 'import'; names: string[]; words: string[] }
  /** `effect`: anything that is neither a test nor a mere declaration, and so may change what other tests do. */
  | { kind: 'test' | 'declaration' | 'effect'; names: string[]; digest: string };

/** Whether a test file only gained tests, helpers and imports, so that its old tests need no replay. False if unsure. */
export async function onlyAddsTests(path: string, before: string, after: string): Promise<boolean> {
  const grammar = grammarOf(path, after);
  if (!grammar) return false;
  const read = (text: string): Promise<Statement[] | null> =>
    withTree(grammar, text, (root) => (root.hasError ? null : statementsOf(root, text, grammar)));
  const oldStatements = await read(normalised(before));
  const newStatements = await read(normalised(after));
  if (!oldStatements || !newStatements) return false;

  const byDigest = new Map<string, Statement[]>();
  const digestOf = (statement: Statement): string => (statement.kind === 'import' ? 'import' : statement.digest);
  for (const now of newStatements) if (!byDigest.get(digestOf(now))?.push(now)) byDigest.set(digestOf(now), [now]);
  for (const old of oldStatements) {
    const alike = byDigest.get(digestOf(old)) ?? [];
    const index = alike.findIndex((now) => preserves(now, old));
    if (index === -1) return false;
    alike.splice(index, 1);
  }
  const added = [...byDigest.values()].flat();
  // A new name that the old text already uses would shadow it.
  const oldWords = new Set(before.match(/\w+/g));
  const isHarmless = (name: string): boolean => !oldWords.has(name) && !HOOK_NAME.test(name);
  return added.every(({ kind, names }) => kind !== 'effect' && names.every(isHarmless));
}

/** An import may gain names. Any other statement must be the same. */
function preserves(now: Statement, old: Statement): boolean {
  if (old.kind === 'import') return now.kind === 'import' && old.words.every((word) => now.words.includes(word));
  return now.kind !== 'import' && now.digest === old.digest;
}

function statementsOf(parent: SyntaxNode, source: string, grammar: Grammar): Statement[] {
  return childrenOf(parent).flatMap((node): Statement[] => {
    if (!node.isNamed || isComment(node)) return [];
    const inner = unwrapped(node);
    const body = containerBody(inner);
    if (body) {
      const header = source.slice(node.startIndex, body.startIndex).replace(/\s+/g, '');
      return [{ kind: 'declaration', names: [], digest: header }, ...statementsOf(body, source, grammar)];
    }
    if (IMPORT_TYPE.test(node.type) || REQUIRE_STATEMENT.test(node.text)) return [readImport(node, source, grammar)];

    const name = (inner.childForFieldName('name') ?? inner.firstNamedChild?.childForFieldName('name'))?.text ?? '';
    const statement = { names: [name], digest: codeDigest(node, source, grammar) };
    if (isTest(inner) || RUST_TEST_ATTRIBUTE.test(node.text)) return [{ ...statement, kind: 'test' }];
    const onlyDeclares = name !== '' && !AFFECTS_OTHER_TESTS.test(node.text);
    return [{ ...statement, kind: onlyDeclares ? 'declaration' : 'effect' }];
  });
}

/** The expression of a statement, or the definition under Python's decorators. */
function unwrapped(node: SyntaxNode): SyntaxNode {
  const inner = node.type === 'expression_statement' ? node.firstNamedChild : node.childForFieldName('definition');
  return inner ?? node;
}

/** The body of a suite, class, module or namespace. */
function containerBody(node: SyntaxNode): SyntaxNode | null {
  if (CONTAINER_TYPE.test(node.type)) return node.childForFieldName('body');
  const isRubySuite = node.type === 'call' && RUBY_SUITE_CALL.test(node.text);
  if (isRubySuite) return node.childForFieldName('block')?.childForFieldName('body') ?? null;
  const isSuite = node.type === 'call_expression' && JS_SUITE_CALLEE.test(fieldText(node, 'function'));
  const callback = isSuite ? node.childForFieldName('arguments')?.lastNamedChild : null;
  return callback?.childForFieldName('body') ?? null;
}

function readImport(node: SyntaxNode, source: string, grammar: Grammar): Statement {
  const words: string[] = [];
  forEachToken(node, source, grammar, (token) => {
    const isLeafWithWord = /^[^(].*:.*\w/.test(token);
    if (isLeafWithWord) words.push(token);
  });
  const names = node.text.replace(IMPORT_SYNTAX, '').match(/\w+/g) ?? [];
  return { kind: 'import', names, words };
}
