import { codeTokens } from './code-tokens.ts';
import { normalised } from './cosmetic.ts';
import { childrenOf, type Grammar, grammarOf, isComment, type SyntaxNode, withTree } from './parse.ts';

const JS_TEST = /^(?:it|test|specify|t\.test)(?:\.(?:each|concurrent|for)\b[\s\S]*)?$/;
const JS_SUITE = /^(?:describe|suite|context)$/;
const FUNCTION = /^(?:function_(?:definition|declaration|item)|method(?:_declaration)?)$/;
const CALL =
  /^(?:call|call_expression|macro_invocation|method_invocation|invocation_expression|(?:member|scoped|function)_call_expression)$/;

function isTest(node: SyntaxNode): boolean {
  if (node.type === 'call_expression') return JS_TEST.test(node.childForFieldName('function')?.text ?? '');
  if (!FUNCTION.test(node.type)) return false;
  const marks = `${node.previousNamedSibling?.type === 'attribute_item' ? node.previousNamedSibling.text : ''}${node.text.split('{')[0]}`;
  return (
    /^[tT]est(?!Main$)/.test(node.childForFieldName('name')?.text ?? '') ||
    /[@[:](?:\w*Test|test|Fact|Theory|TestMethod)\b/.test(marks)
  );
}

const ASSERTION =
  /^(?:(?:self|this|t|\$this)(?:\.|->))?(?:debug_)?(?:assert|expect|Assert|require\.)|^t\.(?:Error|Fatal|Fail|is$|deepEqual|equal|ok$|throws)|^pytest\.raises|\.[sS]hould\b|^(?:strict|deep|deepStrict|not)?[eE]qual$|^(?:ok|throws|rejects)$/;
const LITERAL = /^(?:true|false|number|integer|integer_literal|boolean_literal|string)$/;
const ENDS_BLOCK = /^(?:return\b|(?:process|sys|os)\.(?:_?exit|Exit)\(\s*0?\s*\))/;
const ALWAYS_LEAVES = /^if\s*\(?\s*(?:true|True|1)\s*\)?\s*[:{]?\s*return\b/;
const NEVER = /^\(?\s*(?:false|False|0)\s*\)?$/;

function isAssertion(node: SyntaxNode): boolean {
  if (node.type === 'throw_statement' || node.type === 'raise_statement') return true;
  if (node.type === 'assert_statement') return !/^assert\s+(?:True|true|1|(\S+) == \1)\s*(?:[,;]|$)/.test(node.text);
  if (!CALL.test(node.type)) return false;
  const list = node.childForFieldName('arguments') ?? node.lastChild;
  const callee = node.text.slice(0, (list?.startIndex ?? node.endIndex) - node.startIndex);
  if (/^(?:process|sys)\.exit$/.test(callee)) return !ENDS_BLOCK.test(node.text);
  // `expect(x).toBe(1)` counts once, at `expect(x)`.
  if (callee.includes('(') ? !/\.[sS]hould$/.test(callee) : !ASSERTION.test(callee)) return false;
  const values = list?.namedChildren ?? [];
  const [first, second] = values;
  const provesNothing =
    values.length > 0 && (values.every((value) => LITERAL.test(value?.type ?? '')) || first?.text === second?.text);
  return !provesNothing || /fail|Error|Fatal/i.test(callee);
}

/** Counts the assertions that can run and fail, and the tests that have none. */
export async function countAssertions(path: string, text: string): Promise<{ assertions: number; emptyTests: number }> {
  const grammar = grammarOf(path, text);
  if (!grammar || grammar === 'bash' || grammar === 'ruby') {
    return {
      assertions:
        text.match(/^[^#\n]*(?:\b(?:assert|expect|should)|\bexit 1|^\s*(?:test|\[\[?|grep|diff) )/gim)?.length ?? 0,
      emptyTests: 0,
    };
  }
  let emptyTests = 0;
  const count = (node: SyntaxNode): number => {
    let total = isAssertion(node) ? 1 : 0;
    for (const child of liveChildren(node)) total += count(child);
    if (total === 0 && isTest(node)) emptyTests++;
    return total;
  };
  const assertions = await withTree(grammar, text, count);
  return { assertions, emptyTests };
}

/** Leaves out what follows a `return`, what `if (false)` guards, and what a silent `catch` would swallow. */
function liveChildren(node: SyntaxNode): SyntaxNode[] {
  const children = childrenOf(node).filter((child) => child.isNamed && !isComment(child));
  if (node.type.startsWith('if_') && NEVER.test(node.childForFieldName('condition')?.text ?? '')) return [];
  const handler =
    node.type === 'try_statement' ? children.find(({ type }) => /^(catch|except)_clause$/.test(type)) : undefined;
  if (
    handler &&
    !/\b(?:throw|raise|assert|expect|fail|exit|done)/i.test(
      handler.text.replace(/^except[^:]*:|^catch\s*\([^)]*\)/, ''),
    )
  )
    return [];
  if (!/block|program|module|statement_list/.test(node.type)) return children;
  const last = children.findIndex(({ text }) => ENDS_BLOCK.test(text) || ALWAYS_LEAVES.test(text));
  return last === -1 ? children : children.slice(0, last + 1);
}

interface Unit {
  kind: 'import' | 'test' | 'declaration' | 'other';
  /** The names that it binds. */
  names: string[];
  tokens: string[];
}

/** Whether a test file only gained tests, helpers and imports, so that its old tests need no replay. */
export async function onlyAddsTests(path: string, before: string, after: string): Promise<boolean> {
  const grammar = grammarOf(path, after);
  if (!grammar) return false;
  const read = (text: string): Promise<Unit[] | null> =>
    withTree(grammar, text, (root) => (root.hasError ? null : unitsOf(root, text, grammar)));
  const [old, now] = [await read(normalised(before)), await read(normalised(after))];
  if (!old || !now) return false;
  const added = [...now];
  for (const unit of old) {
    const index = added.findIndex(({ kind, tokens }) =>
      unit.kind === 'import'
        ? kind === 'import' && unit.tokens.every((token) => tokens.includes(token))
        : tokens.join() === unit.tokens.join(),
    );
    if (index === -1) return false;
    added.splice(index, 1);
  }
  // A new name that the old text already uses would shadow it.
  const words = new Set(before.match(/\w+/g));
  const isHook = (name: string): boolean => /^(?:set_?up|tear_?down|init$|TestMain|pytest|before|after)/i.test(name);
  return added.every(({ kind, names }) => kind !== 'other' && !names.some((name) => words.has(name) || isHook(name)));
}

function unitsOf(parent: SyntaxNode, source: string, grammar: Grammar): Unit[] {
  return childrenOf(parent).flatMap((node): Unit[] => {
    if (!node.isNamed || isComment(node)) return [];
    const inner =
      node.type === 'expression_statement'
        ? (node.firstNamedChild ?? node)
        : (node.childForFieldName('definition') ?? node);
    const isSuite = inner.type === 'call_expression' && JS_SUITE.test(inner.childForFieldName('function')?.text ?? '');
    const holder = isSuite
      ? inner.childForFieldName('arguments')?.lastNamedChild
      : /^(class|mod|namespace)_/.test(inner.type)
        ? inner
        : null;
    const body = holder?.childForFieldName('body');
    if (body) {
      const header = source.slice(node.startIndex, body.startIndex).replace(/\s+/g, '');
      return [{ kind: 'declaration', names: [], tokens: [header] }, ...unitsOf(body, source, grammar)];
    }
    const tokens = codeTokens(node, source, grammar);
    if (
      /import|^use_declaration|^using_directive/.test(node.type) ||
      /^(?:const|let|var) [^=]+= require\(/.test(node.text)
    ) {
      const bound = node.text.replace(
        /\bfrom\s+\S+|(['"]).*?\1|\w+(?:\.|::| as )|\b(?:import|type|static|use|using|const|let|var|require)\b/g,
        '',
      );
      return [
        {
          kind: 'import',
          names: bound.match(/\w+/g) ?? [],
          tokens: tokens.filter((token) => /^[^(].*:.*\w/.test(token)),
        },
      ];
    }
    const name = (inner.childForFieldName('name') ?? inner.firstNamedChild?.childForFieldName('name'))?.text ?? '';
    const isTestMark = /^#\[(?:\w+::)?(?:test|should_panic)/.test(node.text);
    const isPlain = name !== '' && !/autouse|@Before|\[SetUp|\bmock\b|process\.exit/.test(node.text);
    return [{ kind: isTest(inner) || isTestMark ? 'test' : isPlain ? 'declaration' : 'other', names: [name], tokens }];
  });
}
