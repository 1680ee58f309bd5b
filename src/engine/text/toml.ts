import { parse, stringify } from 'smol-toml';

export type TomlTable = Record<string, unknown>;

/** Empty if the text is not TOML: a manifest that does not parse is the build's to report. */
export function parseToml(text: string): TomlTable {
  try {
    return parse(text, { integersAsBigInt: true });
  } catch {
    return {};
  }
}

/** Integers were read as `bigint`, so every `number` is written as the float that it was. */
export const formatToml = (table: TomlTable): string => stringify(table, { numbersAsFloat: true });
