import { anyOf } from '../../engine/text/patterns.ts';
import type { SyntaxNode } from './parse.ts';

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
