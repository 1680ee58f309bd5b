import * as z from 'zod';

/** A string that is stored exactly, whatever it holds: an id, a path, a word of the log's own, or a task's text. */
export const exact = z.string();

type Mask = (text: string) => string;

/** Masks every string in `value`, except where its schema says `exact` or allows only certain strings. */
export function maskBySchema<T>(schema: z.core.$ZodType, value: T, mask: Mask): T {
  // Nearly every event holds no secret, and looking at its strings is quicker than finding their schemas.
  return holdsSecret(value, mask) ? (masked(schema, value, mask) as T) : value;
}

function holdsSecret(value: unknown, mask: Mask): boolean {
  if (typeof value === 'string') return mask(value) !== value;
  return typeof value === 'object' && value !== null && Object.values(value).some((part) => holdsSecret(part, mask));
}

function masked(given: z.core.$ZodType | undefined, value: unknown, mask: Mask): unknown {
  const schema = narrowed(given, value);
  if (typeof value === 'string') return isExact(schema) ? value : mask(value);
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => masked(schemaOfPart(schema, ''), item, mask));
  return Object.fromEntries(
    Object.entries(value).map(([key, part]) => [key, masked(schemaOfPart(schema, key), part, mask)]),
  );
}

const isExact = (schema: z.core.$ZodType | undefined): boolean =>
  schema === exact ||
  schema instanceof z.ZodEnum ||
  schema instanceof z.ZodLiteral ||
  schema instanceof z.ZodISODateTime;

/** Without `optional` and `nullable`, and of a union the member that `value` fits. */
function narrowed(schema: z.core.$ZodType | undefined, value: unknown): z.core.$ZodType | undefined {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodNullable || schema instanceof z.ZodDefault) {
    return narrowed(schema.unwrap(), value);
  }
  if (!(schema instanceof z.ZodUnion)) return schema;
  const member = schema.options.find((option) => z.safeParse(option, value).success);
  return narrowed(member, value);
}

function schemaOfPart(schema: z.core.$ZodType | undefined, key: string): z.core.$ZodType | undefined {
  if (schema instanceof z.ZodArray) return schema.element;
  if (schema instanceof z.ZodRecord) return schema.valueType;
  return schema instanceof z.ZodObject ? schema.shape[key] : undefined;
}
