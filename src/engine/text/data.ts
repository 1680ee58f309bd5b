// For parsed JSON, YAML and TOML, whose shape is not yet known.

export const isMapping = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** The value under a path of keys. Undefined if there is none. */
export const valueAt = (data: unknown, ...keys: PropertyKey[]): unknown =>
  keys.reduce((value, key) => (value as Record<PropertyKey, unknown> | null | undefined)?.[key], data);
