import { anyOf, countMatches } from '../../engine/text/patterns.ts';
import type { AssertionCounts } from '../../engine/verify/ports.ts';
import { codeDigest, forEachToken } from './code-tokens.ts';
import { childrenOf, type Grammar, grammarOf, isComment, normalised, type SyntaxNode, withTree } from './parse.ts';

// How tests, assertions and their set-up are written, in the languages that have a grammar here.

/** What is called to declare a test in JavaScript. */
export const JS_TEST_CALLEE =
  /^(?:it|test|specify|(?:t|tap|Deno)\.test)(?:\.(?:each|concurrent|for|serial)\b[\s\S]*)?$/;
/** What is called to declare a group of tests in JavaScript. */
export const JS_SUITE_CALLEE = /^(?:(?:test\.)?describe|suite|context)$/;
/** The start of a Ruby call that declares a test, and of one that declares a group. */
export const RUBY_TEST_CALL = /^(?:it|specify|test)\b/;
export const RUBY_SUITE_CALL = /^(?:RSpec\.)?(?:describe|context)\b/;
/** The name of a test function. Go's `TestMain` runs the tests, and is not one. */
export const TEST_FUNCTION_NAME = /^[tT]est(?!Main$)/;
/** An annotation or attribute that makes a function a test, in Java, C# or Rust. */
export const TEST_ANNOTATION = /[@[:](?:\w*Test|test|Fact|Theory|TestMethod)\b/;
/** A Rust attribute that belongs to a test. The grammar puts it beside the function, not inside. */
export const RUST_TEST_ATTRIBUTE = /^#\[(?:\w+::)?(?:test|should_panic)/;

/** What is called to make an assertion. */
export const ASSERTION_CALLEE = anyOf(
  /^(?:(?:self|this|t|\$this)(?:\.|->))?(?:debug_)?(?:assert|expect|Assert|require\.)/,
  // Go's testing package, and AVA.
  /^t\.(?:Error|Fatal|Fail|is$|deepEqual|equal|ok$|throws)/,
  /^pytest\.raises/,
  // Chai and Fluent Assertions.
  /\.[sS]hould\b/,
  // Functions that were imported from node:assert by name.
  /^(?:strict|deep|deepStrict|not)?[eE]qual$/,
  /^(?:ok|throws|rejects)$/,
);
/** An assertion that fails whenever it is reached, whatever its arguments. */
export const FAILING_CALLEE = /fail|Error|Fatal/i;
/** An `assert` statement that cannot fail. */
export const TRIVIAL_ASSERT = /^assert\s+(?:True|true|1|(\S+) == \1)\s*(?:[,;]|$)/;
/** A line that looks like an assertion, for files that are not parsed. */
export const ASSERTION_LINE =
  /^(?![ \t]*\/\/)[^#\n]*(?:\b(?:assert|expect|should)|\bexit 1|^\s*(?:test|\[\[?|grep|diff) )/gim;

/** A statement that leaves a block without a failure. */
export const QUIET_EXIT = /^(?:return\b|(?:process|sys|os)\.(?:_?exit|Exit)\(\s*0?\s*\))/;
/** A `return` behind a condition that is always true. */
export const DISGUISED_RETURN = /^if\s*\(?\s*(?:true|True|1)\s*\)?\s*[:{]?\s*return\b/;
/** A condition that is never true. */
export const FALSE_CONDITION = /^\(?\s*(?:false|False|0)\s*\)?$/;
/** In the body of a `catch`: something that can still fail the test. */
export const PASSES_ERROR_ON = /\b(?:throw|raise|assert|expect|fail|exit|done)/i;

/** The name of a function that a test runner calls by itself, around other tests. */
export const HOOK_NAME = /^(?:set_?up|tear_?down|init$|TestMain|pytest|before|after)/i;
/** In a declaration: something that acts on tests that never mention it. */
export const AFFECTS_OTHER_TESTS = /autouse|@Before|\[SetUp|\bmock\b|process\.exit/;
/** In a test: something that may outlast it, such as a mock or an assignment to a part of a module. */
const LASTING_EFFECT = anyOf(
  /mock|spy|stub|patch|sinon|\bjest\.|\bvi\.|setattr|defineProperty|Object\.assign|Reflect\.|require\.cache|sys\.modules/i,
  /\b(?:class_eval|define_method)\b|(?<![\w.])(?!self\.|this\.)[\w)]+(?:\.\w+)+\s*=[^=>]/,
);
/** An import in CommonJS or Ruby. */
export const REQUIRE_STATEMENT = /^(?:const|let|var) [^=]+= require\(|^require(?:_relative)? ['"]/;
/** In an import: every part that is not a name that it binds. */
export const IMPORT_SYNTAX =
  /\bfrom\s+\S+|(['"]).*?\1|\w+(?:\.|::| as )|\b(?:import|type|static|use|using|const|let|var|require(?:_relative)?)\b/g;

const FUNCTION_TYPE = /^(?:function_(?:definition|declaration|item)|method(?:_declaration)?)$/;

export const fieldText = (node: SyntaxNode, field: string): string => node.childForFieldName(field)?.text ?? '';

export function isTest(node: SyntaxNode): boolean {
  if (node.type === 'call_expression') return JS_TEST_CALLEE.test(fieldText(node, 'function'));
  if (node.type === 'call') return node.childForFieldName('block') !== null && RUBY_TEST_CALL.test(node.text);
  if (!FUNCTION_TYPE.test(node.type)) return false;
  if (TEST_FUNCTION_NAME.test(fieldText(node, 'name'))) return true;
  const previous = node.previousNamedSibling;
  const rustAttribute = previous?.type === 'attribute_item' ? previous.text : '';
  const [signature] = node.text.split('{', 1);
  return TEST_ANNOTATION.test(`${rustAttribute}${signature}`);
}

const IMPORT_TYPE = /import|^use_declaration|^using_directive/;
const CONTAINER_TYPE = /^(class|mod|namespace)_|^(class|module)$/;

/** A statement of a test file, or of a suite, class or module in it. `names` are those that it binds. */
type Statement =
  | { kind: 'import'; names: string[]; words: string[] }
  /** `effect`: anything that is neither a test nor a mere declaration, and so may change what other tests do. */
  | { kind: 'test' | 'declaration' | 'effect'; names: string[]; digest: string; hasLastingEffect?: boolean };

/** Whether a test file only gained what cannot affect its old tests, so that they need no replay. False if unsure. */
export async function onlyAddsTests(path: string, before: string, after: string): Promise<boolean> {
  const { all, added } = (await additionsTo(path, before, after)) ?? {};
  if (!all || !added) return false;
  // A test may leave anything behind for those that run after it. Some runners go by name, and some hoist a mock.
  const lastOldTest = all.findLastIndex((statement) => statement.kind === 'test' && !added.has(statement));
  const mayAffect = (statement: Statement, index: number): boolean =>
    statement.kind !== 'import' && (statement.hasLastingEffect || (statement.kind === 'test' && index < lastOldTest));
  return lastOldTest === -1 || !all.some((statement, index) => added.has(statement) && mayAffect(statement, index));
}

export const keepsOldTests = async (path: string, before: string, after: string): Promise<boolean> =>
  (await additionsTo(path, before, after)) !== null;

/** Null unless the file has gained tests, helpers and imports, and nothing else in it has changed. */
async function additionsTo(
  path: string,
  before: string,
  after: string,
): Promise<{ all: Statement[]; added: Set<Statement> } | null> {
  const grammar = grammarOf(path, after);
  if (!grammar) return null;
  const read = (text: string): Promise<Statement[] | null> =>
    withTree(grammar, text, (root) => (root.hasError ? null : statementsOf(root, text, grammar)));
  const oldStatements = await read(normalised(before));
  const newStatements = await read(normalised(after));
  if (!oldStatements || !newStatements) return null;

  const byDigest = new Map<string, Statement[]>();
  const digestOf = (statement: Statement): string => (statement.kind === 'import' ? 'import' : statement.digest);
  for (const now of newStatements) if (!byDigest.get(digestOf(now))?.push(now)) byDigest.set(digestOf(now), [now]);
  for (const old of oldStatements) {
    const alike = byDigest.get(digestOf(old)) ?? [];
    const index = alike.findIndex((now) => preserves(now, old));
    if (index === -1) return null;
    alike.splice(index, 1);
  }
  const added = [...byDigest.values()].flat();
  // A new name that the old text already uses would shadow it.
  const oldWords = new Set(before.match(/\w+/g));
  const isHarmless = (name: string): boolean => !oldWords.has(name) && !HOOK_NAME.test(name);
  const areHarmless = added.every(({ kind, names }) => kind !== 'effect' && names.every(isHarmless));
  return areHarmless ? { all: newStatements, added: new Set(added) } : null;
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
    const digest = codeDigest(node, source, grammar);
    const statement = { names: [name], digest, hasLastingEffect: LASTING_EFFECT.test(node.text) };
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

const CALL_TYPE =
  /^(?:call|call_expression|macro_invocation|method_invocation|invocation_expression|(?:member|scoped|function)_call_expression)$/;
const LITERAL_TYPE = /^(?:true|false|number|integer|integer_literal|boolean_literal|string)$/;
const BLOCK_TYPE = /block|program|module|statement_list/;

/** Counts the assertions in two versions of a file. Both are counted in the same way, so that they can be compared. */
export async function countAssertions(
  path: string,
  before: string,
  after: string,
): Promise<{ before: AssertionCounts; after: AssertionCounts }> {
  const grammar = grammarOf(path, after || before);
  // Shell and Ruby write their assertions without the parentheses of a call.
  if (grammar !== undefined && grammar !== 'bash' && grammar !== 'ruby') {
    const countsBefore = await withTree(grammar, before, countInTree);
    const countsAfter = countsBefore && (await withTree(grammar, after, countInTree));
    if (countsBefore && countsAfter) return { before: countsBefore, after: countsAfter };
  }
  return { before: countByLines(before), after: countByLines(after) };
}

const countByLines = (text: string): AssertionCounts => ({
  assertions: countMatches(text, ASSERTION_LINE),
  emptyTests: 0,
});

function countInTree(root: SyntaxNode): AssertionCounts {
  let emptyTests = 0;
  const count = (node: SyntaxNode): number => {
    let total = isAssertion(node) ? 1 : 0;
    for (const child of liveChildren(node)) total += count(child);
    if (total === 0 && isTest(node)) emptyTests++;
    return total;
  };
  const assertions = count(root);
  return { assertions, emptyTests };
}

function isAssertion(node: SyntaxNode): boolean {
  if (node.type === 'throw_statement' || node.type === 'raise_statement') return true;
  if (node.type === 'assert_statement') return !TRIVIAL_ASSERT.test(node.text);
  if (!CALL_TYPE.test(node.type)) return false;
  const argumentList = node.childForFieldName('arguments') ?? node.lastChild;
  const callee = node.text.slice(0, (argumentList?.startIndex ?? node.endIndex) - node.startIndex);
  if (callee === 'process.exit' || callee === 'sys.exit') return !QUIET_EXIT.test(node.text);
  // `expect(x).toBe(1)` counts once, at `expect(x)`. `f().Should()` has no such inner assertion.
  const isChained = callee.includes('(');
  const asserts = isChained ? /\.[sS]hould$/.test(callee) : ASSERTION_CALLEE.test(callee);
  return asserts && (FAILING_CALLEE.test(callee) || !provesNothing(argumentList?.namedChildren ?? []));
}

/** Whether an assertion's arguments are all constants, or compare a value with itself. */
function provesNothing(values: (SyntaxNode | null)[]): boolean {
  if (values.length === 0) return false;
  const [first, second] = values;
  return values.every((value) => LITERAL_TYPE.test(value?.type ?? '')) || first?.text === second?.text;
}

/** Leaves out what follows a `return`, what `if (false)` guards, and what a silent `catch` would swallow. */
function liveChildren(node: SyntaxNode): SyntaxNode[] {
  const children = childrenOf(node).filter((child) => child.isNamed && !isComment(child));
  if (node.type.startsWith('if_') && FALSE_CONDITION.test(fieldText(node, 'condition'))) return [];
  if (node.type === 'try_statement' && swallowsErrors(children)) return [];
  if (!BLOCK_TYPE.test(node.type)) return children;
  const last = children.findIndex(({ text }) => QUIET_EXIT.test(text) || DISGUISED_RETURN.test(text));
  return last === -1 ? children : children.slice(0, last + 1);
}

function swallowsErrors(clauses: SyntaxNode[]): boolean {
  const handler = clauses.find(({ type }) => type === 'catch_clause' || type === 'except_clause');
  if (!handler) return false;
  const body = handler.text.replace(/^except[^:]*:|^catch\s*\([^)]*\)/, '');
  return !PASSES_ERROR_ON.test(body);
}
