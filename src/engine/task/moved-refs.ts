import type { Refs } from './ports.ts';

const MAX_NAMED = 10;

const short = (value: string): string => value.replace(/^([0-9a-f]{9})[0-9a-f]{31,}$/, '$1');

/** A phrase for each ref that is no longer as it was. */
export function describeMovedRefs(before: Refs, after: Refs): string[] {
  const names = [...new Set([...before.keys(), ...after.keys()])];
  const phrases = names.flatMap((name) => {
    const [old, now] = [before.get(name), after.get(name)];
    if (old === now || old === null || now === null) return [];
    if (old === undefined) return `${name} was created`;
    if (now === undefined) return `${name} was deleted, and was at ${short(old)}`;
    return `${name} moved from ${short(old)} to ${short(now)}`;
  });
  return phrases.slice(0, MAX_NAMED);
}
