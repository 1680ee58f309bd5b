import { closest, distance } from 'fastest-levenshtein';
import * as z from 'zod';
import { oneLine } from '../text/clean.ts';

/** One sentence for each thing that zod found wrong with `input`, naming the key, the value and the remedy. */
export function describeProblems(error: z.ZodError, schema: z.ZodType, input: unknown): string[] {
  return error.issues.flatMap((issue) => {
    if (issue.code === 'unrecognized_keys') return issue.keys.map((key) => describeUnknown(key, issue.path, schema));
    const value = issue.path.reduce<unknown>((at, key) => (at as Record<PropertyKey, unknown> | null)?.[key], input);
    const found =
      value === undefined
        ? 'is missing'
        : `is ${typeof value === 'object' && value ? (Array.isArray(value) ? 'a list' : 'a mapping') : oneLine(JSON.stringify(value), 60)}`;
    return [`${dotted(issue.path) || 'the file'} ${found}: ${expectation(issue)}`];
  });
}

export function suggest(word: string, known: readonly string[]): string {
  if (known.length === 0) return '';
  const lower = known.map((name) => name.toLowerCase());
  const nearest = closest(word.toLowerCase(), lower);
  const near = distance(word.toLowerCase(), nearest) <= Math.max(2, word.length / 2);
  return near ? ` Did you mean "${known[lower.indexOf(nearest)]}"?` : '';
}

function expectation(issue: z.core.$ZodIssue): string {
  if (issue.code === 'invalid_value') return `expected one of ${issue.values.join(', ')}`;
  if (issue.code === 'invalid_union') {
    const branches = issue.errors.flat();
    const named = branches.find((branch) => branch.code === 'invalid_value');
    return named ? expectation(named) : [...new Set(branches.map(expectation))].join(' or ');
  }
  return issue.message.replace(/^(Invalid input|Too small|Too big): /, '').replace(/, received \w+$/, '');
}

function describeUnknown(key: string, path: PropertyKey[], schema: z.ZodType): string {
  const siblings = Object.keys(shapeAt(schema, path));
  const home = Object.entries(shapeAt(schema, [])).find(([, child]) => key in shapeAt(child, []))?.[0];
  const hint = home ? ` Did you mean "${home}.${key}"?` : suggest(key, siblings);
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
