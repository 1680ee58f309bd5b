import { parse, stringify, TomlError } from 'smol-toml';
import { UserError } from '../errors.ts';

export type TomlTable = Record<string, unknown>;

/** Empty if the text is not TOML: a manifest that does not parse is the build's to report. */
export function parseToml(text: string): TomlTable {
  try {
    return parseUsersToml(text, '');
  } catch {
    return {};
  }
}

export function parseUsersToml(text: string, path: string): TomlTable {
  try {
    return parse(text, { integersAsBigInt: true });
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const [problem = ''] = error.message.replace('Invalid TOML document: ', '').split('\n');
    throw new UserError(`${path} is not valid TOML at line ${error.line}: ${problem}.`);
  }
}

/** Integers were read as `bigint`, so every `number` is written as the float that it was. */
export const formatToml = (table: TomlTable): string => stringify(table, { numbersAsFloat: true });
