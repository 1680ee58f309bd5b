import { isDeepStrictEqual } from 'node:util';
import type { Syntax } from '../../engine/verify/ports.ts';
import { codeDigest } from './code-tokens.ts';
import { DATA_FORMATS, MAX_DATA_CHARACTERS } from './data-tokens.ts';
import { type Grammar, grammarOf, normalised, withTree } from './parse.ts';
import { countAssertions, onlyAddsTests } from './tests.ts';

export const syntax: Syntax = { isCosmetic, onlyAddsTests, countAssertions };

/** When unsure, a change is real: calling real work cosmetic is the error that costs the user a night. */
export async function isCosmetic(path: string, rawBefore: string, rawAfter: string): Promise<boolean> {
  const before = normalised(rawBefore);
  const after = normalised(rawAfter);
  if (before === after) return true;
  const longer = before.length > after.length ? before : after;
  const grammar = grammarOf(path, longer);
  const format = DATA_FORMATS.find((each) => each.path.test(path));
  try {
    if (grammar) return await isSameCode(grammar, before, after);
    if (!format || longer.length > (format.maxCharacters ?? MAX_DATA_CHARACTERS)) return false;
    return isDeepStrictEqual(format.read(before), format.read(after));
  } catch {
    return false;
  }
}

async function isSameCode(grammar: Grammar, before: string, after: string): Promise<boolean> {
  const digestOf = (text: string): Promise<string | null> =>
    withTree(grammar, text, (root) => codeDigest(root, text, grammar));
  const digestBefore = await digestOf(before);
  return digestBefore !== null && digestBefore === (await digestOf(after));
}
