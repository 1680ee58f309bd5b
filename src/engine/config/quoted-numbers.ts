import type { z } from 'zod';
import { valueAt } from '../text/data.ts';

const NUMBER = /^[+-]?(?:\d+\.?\d*|\.\d+)$/;

/** `input`, with each number that was written in quotes made a number, where the schema asks for one. */
export function withQuotedNumbersRead(schema: z.ZodType, input: unknown): unknown {
  const issues = schema.safeParse(input).error?.issues ?? [];
  const read = issues.length > 0 ? structuredClone(input) : input;
  for (const issue of issues) {
    const value = valueAt(read, ...issue.path);
    const key = issue.path.at(-1);
    if (issue.code !== 'invalid_type' || issue.expected !== 'number' || key === undefined) continue;
    if (typeof value === 'string' && NUMBER.test(value.trim()))
      Object.assign(valueAt(read, ...issue.path.slice(0, -1)) as object, { [key]: Number(value) });
  }
  return read;
}
