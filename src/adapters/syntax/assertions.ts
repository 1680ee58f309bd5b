import { countMatches } from '../../engine/text/patterns.ts';
import type { AssertionCounts } from '../../engine/verify/ports.ts';
import { childrenOf, grammarOf, isComment, type SyntaxNode, withTree } from './parse.ts';
import {
  ASSERTION_CALLEE,
  ASSERTION_LINE,
  DISGUISED_RETURN,
  FAILING_CALLEE,
  FALSE_CONDITION,
  fieldText,
  isTest,
  PASSES_ERROR_ON,
  QUIET_EXIT,
  TRIVIAL_ASSERT,
} from './test-shapes.ts';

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
