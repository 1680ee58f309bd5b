// The functions that a source file declares, and which of them a change has added.
import { anyOf } from '../../engine/text/patterns.ts';
import type { NewFunction } from '../../engine/verify/ports.ts';
import { type Body, bodyOf, valueOfVariable } from './bodies.ts';
import { childrenOf, type Grammar, grammarOf, isComment, normalised, type SyntaxNode, withTree } from './parse.ts';
import { fieldText, isTest } from './tests.ts';

/** An outermost function or method, or a variable at the top of a file. */
interface Declaration {
  /** Empty for a callback. */
  name: string;
  /** Its name, after those of what encloses it. Overloads and callbacks may share one. */
  key: string;
  parameters: string;
  text: string;
  isStub: boolean;
  isValue: boolean;
  /** Null if the runner cannot rewrite it. */
  body: Body | null;
}

interface Paired extends Declaration {
  /** The same declaration before the change. */
  old: Declaration | undefined;
}

/** As a protocol or an overload does in Python. */
const onlyDeclares = (body: Body | null): boolean => body?.code.trim() === '...';

export async function newFunctions(path: string, before: string, after: string): Promise<NewFunction[]> {
  return ((await pairedDeclarations(path, before, after)) ?? []).flatMap(({ name, isStub, isValue, body, old }, id) =>
    old || isValue ? [] : { id, name, isStub, canBeEmptied: Boolean(body?.emptied) && !onlyDeclares(body) },
  );
}

export async function rewriteBodies(
  path: string,
  before: string,
  after: string,
  which: 'functions' | 'values' | number[],
): Promise<string | null> {
  const declarations = (await pairedDeclarations(path, before, after)) ?? [];
  const replacementOf = ({ body, old, isValue, text }: Paired, id: number): string | null | undefined => {
    if (typeof which !== 'string') return which.includes(id) ? body?.emptied : null;
    if (isValue !== (which === 'values')) return null;
    if (!old) return body?.emptied;
    return old.body && old.text !== text && !isValue ? body?.restored(old.body.code) : null;
  };
  const original = normalised(after);
  let text = original;
  for (const [id, declaration] of [...declarations.entries()].reverse()) {
    const replacement = replacementOf(declaration, id);
    const { body } = declaration;
    if (body && replacement) text = text.slice(0, body.start) + replacement + text.slice(body.end);
  }
  const grammar = grammarOf(path, after);
  if (!grammar || text === original) return null;
  const hasError = (source: string): Promise<boolean | null> => withTree(grammar, source, (root) => root.hasError);
  return (await hasError(text)) && !(await hasError(original)) ? null : text;
}

/** Null if the file is in no known language, or too large to parse. */
async function pairedDeclarations(path: string, before: string, after: string): Promise<Paired[] | null> {
  const grammar = grammarOf(path, after);
  if (!grammar) return null;
  const read = (text: string): Promise<Declaration[] | null> =>
    withTree(grammar, text, (root) => declarationsIn(root, [], grammar, text));
  const earlier = await read(normalised(before));
  const present = earlier && (await read(normalised(after)));
  if (!earlier || !present) return null;

  const paired: Paired[] = present.map((declaration) => ({ ...declaration, old: undefined }));
  const unpaired = new Set(earlier);
  // Among namesakes, the closest likeness decides.
  for (const likeness of ['text', 'parameters', 'key'] as const) {
    const labelOf = (each: Declaration): string => `${each.key}\n${each[likeness]}`;
    const waiting = new Map<string, Declaration[]>();
    for (const old of unpaired) if (!waiting.get(labelOf(old))?.push(old)) waiting.set(labelOf(old), [old]);
    for (const now of paired) {
      now.old ??= waiting.get(labelOf(now))?.shift();
      if (now.old) unpaired.delete(now.old);
    }
  }
  return paired;
}

const FUNCTION_TYPE = anyOf(
  /^(?:generator_)?function(?:_definition|_declaration|_item|_expression)?$|^arrow_function$|^func_literal$/,
  /^(?:singleton_)?method(?:_declaration|_definition)?$|^constructor_declaration$/,
);
const SCOPE_TYPE = /^(?:abstract_)?(?:class|struct|record|interface|enum|impl|trait|mod|module|namespace)(?:_|$)/;
/** By type of node: the field that names the value which it holds. */
const NAME_OF_VALUE: Record<string, string> = {
  variable_declarator: 'name',
  assignment_expression: 'left',
  assignment: 'left',
  pair: 'key',
  field_definition: 'property',
  public_field_definition: 'name',
};

function declarationsIn(parent: SyntaxNode, scope: string[], grammar: Grammar, source: string): Declaration[] {
  return childrenOf(parent).flatMap((node): Declaration[] => {
    if (!node.isNamed || (grammar === 'rust' && isRustTest(node))) return [];
    if (FUNCTION_TYPE.test(node.type) && !isModuleWrapper(node)) {
      const written = writtenNameOf(node);
      const name = written === 'module.exports' ? '' : written.replace(/^.*(?:\.|::)|["']/g, '');
      const receiver = node.childForFieldName('receiver')?.text.match(/\w+(?=(?:\[.*\])?\)$)/)?.[0];
      const key = [...scope, receiver, written || callOf(node)].join(' ');
      const facts = { parameters: fieldText(node, 'parameters'), text: node.text, isStub: isStub(node) };
      return [{ name, key, ...facts, isValue: false, body: bodyOf(node, name, grammar, source) }];
    }
    const holds = NAME_OF_VALUE[node.type];
    const label = SCOPE_TYPE.test(node.type)
      ? [fieldText(node, 'name'), fieldText(node, 'trait'), fieldText(node, 'type')].join('')
      : holds && !FUNCTION_TYPE.test(node.lastNamedChild?.type ?? '') && fieldText(node, holds);
    const inner = declarationsIn(node, label ? [...scope, label] : scope, grammar, source);
    if (!holds || !label || scope.length > 0 || inner.length > 0) return inner;
    const value = {
      parameters: '',
      text: node.text,
      isStub: false,
      isValue: true,
      body: valueOfVariable(node, grammar),
    };
    return [{ name: label, key: `= ${label}`, ...value }];
  });
}

const isRustTest = (node: SyntaxNode): boolean =>
  isTest(node) || (node.type === 'mod_item' && /cfg\(test\)/.test(node.previousNamedSibling?.text ?? ''));

/** As in `(function () { … })()`, where the file's own functions are inside. */
const isModuleWrapper = (node: SyntaxNode): boolean =>
  writtenNameOf(node) === '' &&
  Boolean(node.childForFieldName('body')?.namedChildren.some((child) => child?.type === 'function_declaration'));

function writtenNameOf(node: SyntaxNode): string {
  const { parent } = node;
  const field = parent && NAME_OF_VALUE[parent.type];
  if (parent && field) return fieldText(parent, field);
  // In C and C++ the name is part of a declarator.
  return fieldText(node, 'name') || (/[\w:~]+(?=\s*\()/.exec(fieldText(node, 'declarator'))?.[0] ?? '');
}

/** For a callback: what it is given to, as in `app.get('/cart'`. */
function callOf({ parent }: SyntaxNode): string {
  const call = parent?.parent;
  const first = parent?.firstNamedChild;
  const callee = call ? (/[\w$.]*$/.exec(fieldText(call, 'function').slice(-100))?.[0] ?? '') : '';
  return `${callee}(${first?.type.includes('string') ? first.text : ''}`;
}

const NOT_IMPLEMENTED = /not[ _-]?(?:yet[ _-])?implemented|unimplemented|\btodo\b|\bfixme\b/i;
const GIVES_UP =
  /^(?:return\b.*\b(?:errors\.New|Errorf|Err|reject)\(|throw\b|raise\b|(?:panic|todo|unimplemented)!?\()/s;
const DOES_NOTHING =
  /^(?:pass|\.\.\.|return\b\s*(?:(?:null|undefined|nil|None|false|False|0|""|''|\[\]|\{\}|default)[, ]*)*|Ok\(\(\)\)|None);?$/;

/** Its body is only a "not implemented" error, or a TODO. */
function isStub(node: SyntaxNode): boolean {
  const body = node.childForFieldName('body');
  if (!body || isAbstract(node)) return false;
  const isBlock = /block|body|compound_statement/.test(body.type);
  const parts = (isBlock ? childrenOf(body) : [body])
    .flatMap((part) => (part.type === 'statement_list' ? childrenOf(part) : part))
    .filter((part) => part.isNamed);
  const statements = parts
    .filter((part) => !isComment(part) && !/^[rub]?["']/.test(part.text))
    .map(({ text }) => text.replace(/^=>\s*/, ''));
  const [only = 'pass', second] = statements;
  if (second !== undefined) return false;
  if (GIVES_UP.test(only)) return NOT_IMPLEMENTED.test(only);
  // A comment at the start of a Python body is beside the block, and not in it.
  const comments = [...childrenOf(node), ...parts].filter(isComment);
  return DOES_NOTHING.test(only) && comments.some(({ text }) => NOT_IMPLEMENTED.test(text));
}

/** In Python, a method that subclasses must supply raises the same error. */
function isAbstract({ parent }: SyntaxNode): boolean {
  const isDecorated = parent?.type === 'decorated_definition';
  if (isDecorated && /@(?:\w+\.)?(?:abstract\w+|overload)\b/.test(parent.text)) return true;
  const owner = (isDecorated ? parent.parent : parent)?.parent;
  return owner?.type === 'class_definition' && /\b(?:ABC|ABCMeta|Protocol)\b/.test(fieldText(owner, 'superclasses'));
}

const DECIDING_TYPE =
  /^(?:comparison_operator|switch_case|switch_label|expression_case|case_pattern|match_pattern|constant_pattern|return_statement|arrow_function|(?:ternary|conditional)_expression)$/;
const LITERAL_TYPE = /^(?:\w+_)?(?:string|number|integer|int|float|real)(?:_literal)?$/;

export async function decidingLiterals(path: string, text: string): Promise<string[]> {
  const grammar = grammarOf(path, text);
  const literalsIn = (node: SyntaxNode): string[] => {
    if (grammar === 'rust' && isRustTest(node)) return [];
    const isDeciding =
      DECIDING_TYPE.test(node.type) ||
      /^[=!]==?$/.test(fieldText(node, 'operator')) ||
      (node.type === 'expression_list' && DECIDING_TYPE.test(node.parent?.type ?? '')) ||
      (node.type === 'argument_list' && /^[eE]quals$/.test(node.previousNamedSibling?.text ?? ''));
    return childrenOf(node).flatMap((child) => {
      if (!LITERAL_TYPE.test(child.type)) return literalsIn(child);
      return isDeciding && child.isNamed ? child.text : [];
    });
  };
  return (grammar && (await withTree(grammar, normalised(text), literalsIn))) || [];
}
