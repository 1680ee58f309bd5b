import { closest, distance } from 'fastest-levenshtein';
import * as z from 'zod';
import { oneLine } from '../text/clean.ts';
import { isMapping, valueAt } from '../text/data.ts';
import { maskAssignments } from '../text/secret-names.ts';

const MAX_PROBLEMS = 20;

/** One sentence for each thing that zod found wrong with `input`, naming the key, the value and the remedy. */
export function describeProblems(error: z.ZodError, schema: z.ZodType, input: unknown): string[] {
  const describers = error.issues.flatMap((issue): (() => string)[] => {
    if (issue.code === 'unrecognized_keys')
      return issue.keys.map((key) => () => describeUnknown(key, issue.path, schema));
    const value = valueAt(input, ...issue.path);
    return [() => `${dotted(issue.path) || 'the file'} is ${describeValue(value)}: ${expectation(issue)}`];
  });
  const rest = describers.length > MAX_PROBLEMS ? [`and ${describers.length - MAX_PROBLEMS} more`] : [];
  return [...describers.slice(0, MAX_PROBLEMS).map((describe) => maskAssignments(describe())), ...rest];
}

function describeValue(value: unknown): string {
  if (value === undefined) return 'missing';
  if (Array.isArray(value)) return 'a list';
  return isMapping(value) ? 'a mapping' : oneLine(JSON.stringify(value), 60);
}

/** A sentence that offers the known word nearest to `word`, with a space in front. Empty if none is near. */
export function suggest(word: string, known: readonly string[]): string {
  if (known.length === 0) return '';
  const lower = known.map((name) => name.toLowerCase());
  const nearest = closest(word.toLowerCase(), lower);
  const isNear = distance(word.toLowerCase(), nearest) <= Math.max(2, word.length / 2);
  return isNear ? ` Did you mean "${known[lower.indexOf(nearest)]}"?` : '';
}

function expectation(issue: z.core.$ZodIssue): string {
  if (issue.code === 'invalid_value') return `expected one of ${issue.values.join(', ')}`;
  if (issue.code === 'invalid_union') {
    const branches = issue.errors.flat();
    const named = branches.find((branch) => branch.code === 'invalid_value');
    const orBoolean = branches.some((branch) => branch.code === 'invalid_type' && branch.expected === 'boolean');
    return named
      ? expectation(named) + (orBoolean ? ', true, false' : '')
      : [...new Set(branches.map(expectation))].join(' or ');
  }
  return issue.message.replace(/^(Invalid input|Too small|Too big): /, '').replace(/, received \w+$/, '');
}

function describeUnknown(key: string, path: PropertyKey[], schema: z.ZodType): string {
  const siblings = Object.keys(shapeAt(schema, path));
  const sectionWithKey = Object.entries(shapeAt(schema, [])).find(([, child]) => key in shapeAt(child, []))?.[0];
  const hint = sectionWithKey ? ` Did you mean "${sectionWithKey}.${key}"?` : suggest(key, siblings);
  return `unknown key "${oneLine(dotted([...path, key]), 80)}".${hint || ` The keys here are ${siblings.join(', ')}.`}`;
}

/** The keys that the object at `path` may have. */
export function shapeAt(schema: z.core.$ZodType, path: PropertyKey[]): Record<string, z.ZodType> {
  if (schema instanceof z.ZodArray) return shapeAt(schema.element, path.slice(1));
  if (schema instanceof z.ZodObject) {
    const [first, ...rest] = path;
    if (first === undefined) return schema.shape;
    const child = schema.shape[String(first)];
    return child ? shapeAt(child, rest) : {};
  }
  const inner = (schema._zod.def as { innerType?: z.ZodType }).innerType;
  return inner ? shapeAt(inner, path) : {};
}

const dotted = (path: PropertyKey[]): string => path.map(String).join('.');
