import { extname } from 'node:path';
import { lintSource } from '@secretlint/core';
import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import type { FoundSecret } from '../../engine/verify/ports.ts';

// Registered one by one, because the preset also brings the rule that lets a comment switch the others off.
const RULES = rules
  .filter(({ meta }) => !meta.id.endsWith('filter-comments'))
  .map((rule) => ({
    id: rule.meta.id,
    rule,
    options: rule.meta.id.endsWith('-aws') ? { enableIDScanRule: true } : {},
  }));

const MISSING_FROM_PRESET = [
  { what: 'Stripe key', pattern: /\b[sr]k_live_[A-Za-z0-9]{20,}/g },
  { what: 'Google API key', pattern: /\bAIza[\w-]{35}(?![\w-])/g },
];
const URL_RULE = /basicauth|connection-string/;
/** What examples have in place of a real value. */
const PLACEHOLDER =
  /x{8}|X{8}|0{12}|\*{4}|EXAMPLE|your[_-]|\$\{|<\w+>|:\/\/\w+:(?:pass|password|secret)@|:\/\/(\w+):\1@/;
const MIN_VALUE_CHARACTERS = 16;

/** A file is scanned a piece at a time: the scanner's memory grows with the text, and its time with the square of the hits. */
export const SCAN_PIECE_CHARACTERS = 64_000;
/** Each piece is read with this much of its neighbours, which is more than the longest private key. */
const SCAN_MARGIN_CHARACTERS = 16_000;

interface Hit {
  start: number;
  value: string;
  what: string;
  inUrl: boolean;
}

export async function findSecrets(path: string, content: string): Promise<FoundSecret[]> {
  const found: FoundSecret[] = [];
  const lineAt = lineCounter(content);
  for (let from = 0; from < content.length; from += SCAN_PIECE_CHARACTERS) {
    const to = from + SCAN_PIECE_CHARACTERS;
    const offset = Math.max(0, from - SCAN_MARGIN_CHARACTERS);
    const text = content.slice(offset, to + SCAN_MARGIN_CHARACTERS);
    const hits = [...(await presetHits(path, text)), ...ownHits(text)].sort((one, other) => one.start - other.start);
    for (const { start, value, what, inUrl } of hits) {
      const isInMargin = offset + start < from || offset + start >= to;
      if (isInMargin || isPlaceholder(value)) continue;
      // A copy, because a slice of a string keeps the whole file in memory for as long as the value is masked.
      found.push({ value: structuredClone(value), what, inUrl, line: lineAt(offset + start) });
    }
  }
  return found;
}

async function presetHits(path: string, text: string): Promise<Hit[]> {
  const { messages } = await lintSource({
    source: { filePath: path, content: text, ext: extname(path), contentType: 'text' },
    options: { config: { rules: RULES }, noPhysicFilePath: true },
  });
  const isWholeValue = (part: unknown): part is string =>
    typeof part === 'string' && part.length >= MIN_VALUE_CHARACTERS && text.includes(part);
  // An account id is an address, not a credential.
  const credentials = messages.filter(({ messageId }) => messageId !== 'AWSAccountID');
  return credentials.map(({ range: [start, end], messageId, ruleId, data = {} }) => {
    const inRange = text.slice(start, end);
    if (URL_RULE.test(ruleId)) return { start, value: inRange, what: 'a password in a URL', inUrl: true };
    // Some rules give a range that starts at the key's name and ends in the middle of its value.
    return { start, value: Object.values(data).find(isWholeValue) ?? inRange, what: messageId, inUrl: false };
  });
}

const ownHits = (text: string): Hit[] =>
  MISSING_FROM_PRESET.flatMap(({ what, pattern }) =>
    [...text.matchAll(pattern)].map((hit) => ({ start: hit.index, value: hit[0], what, inUrl: false })),
  );

const isPlaceholder = (value: string): boolean => !value.includes('PRIVATE KEY') && PLACEHOLDER.test(value);

/** Gives the line number of a position in `text`. It must be asked about positions in ascending order. */
function lineCounter(text: string): (position: number) => number {
  let line = 1;
  let counted = 0;
  return (position) => {
    for (; counted < position; counted++) if (text[counted] === '\n') line++;
    return line;
  };
}
