import { isDeepStrictEqual } from 'node:util';
import { codeTokens } from './code-tokens.ts';
import { DATA_FORMATS } from './data-tokens.ts';
import { grammarOf, withTree } from './parse.ts';

export const normalised = (text: string): string => text.replace(/^\ufeff/, '').replaceAll('\r\n', '\n');

/** When unsure, a change is real: calling real work cosmetic is the error that costs the user a night. */
export async function isCosmetic(path: string, rawBefore: string, rawAfter: string): Promise<boolean> {
  const [before, after] = [normalised(rawBefore), normalised(rawAfter)];
  if (before === after) return true;
  const grammar = grammarOf(path, before.length > after.length ? before : after);
  const read = grammar
    ? (text: string) => withTree(grammar, text, (root) => codeTokens(root, text, grammar))
    : DATA_FORMATS.find(([pattern]) => pattern.test(path))?.[1];
  try {
    return read !== undefined && isDeepStrictEqual(await read(before), await read(after));
  } catch {
    return false;
  }
}
