import { extname } from 'node:path';
import { lintSource } from '@secretlint/core';
import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import { countMatches } from '../../engine/text/patterns.ts';
import { type Content, type FoundSecret, MAX_SECRETS_PER_FILE } from '../../engine/verify/ports.ts';
import { base64Forms } from './environment.ts';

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
const PUBLIC_NAME = /PUBLIC|PUBLISHABLE/;
const MIN_VALUE_CHARACTERS = 16;

/** A file is scanned a piece at a time: the scanner's memory grows with the text, and its time with the square of the hits. */
const PIECE_CHARACTERS = 64_000;
/** Each piece is read with this much of its neighbours, which is more than the longest private key. */
const MARGIN_CHARACTERS = 16_000;

type Hit = Omit<FoundSecret, 'line'> & { start: number };

/** A value of the user's own, from the environment or a `.env` file. */
export interface KnownSecret {
  value: string;
  source: string;
}

export async function findSecrets(path: string, content: Content, known: KnownSecret[] = []): Promise<FoundSecret[]> {
  const found: FoundSecret[] = [];
  let line = 1;
  for await (const { text, from, to } of piecesOf(content)) {
    let counted = from;
    const lineAt = (position: number): number => {
      line += countMatches(text.slice(counted, position), /\n/g);
      counted = position;
      return line;
    };
    const byShape = [...(await presetHits(path, text)), ...ownHits(text)];
    const isNew = ({ value }: Hit): boolean => !byShape.some((hit) => !hit.inUrl && hit.value.includes(value));
    const hits = [...byShape, ...knownHits(text, known).filter(isNew)].sort((one, other) => one.start - other.start);
    for (const { start, value, ...kind } of hits) {
      const isInMargin = start < from || start >= to;
      if (isInMargin || isPlaceholder(value)) continue;
      // A copy, because a slice of a string keeps all of that string in memory for as long as the value is masked.
      found.push({ value: structuredClone(value), ...kind, line: lineAt(start) });
      if (found.length === MAX_SECRETS_PER_FILE) return found;
    }
    line = lineAt(to);
  }
  return found;
}

/** Each piece lies between `from` and `to` in its `text`, and the rest of that is its margins. */
async function* piecesOf(content: Content): AsyncGenerator<{ text: string; from: number; to: number }> {
  let unread = '';
  let from = 0;
  for await (const chunk of typeof content === 'string' ? [content] : content) {
    unread += chunk;
    while (unread.length >= from + PIECE_CHARACTERS + MARGIN_CHARACTERS) {
      const to = from + PIECE_CHARACTERS;
      yield { text: unread.slice(0, to + MARGIN_CHARACTERS), from, to };
      unread = unread.slice(to - MARGIN_CHARACTERS);
      from = MARGIN_CHARACTERS;
    }
  }
  if (unread !== '') yield { text: unread, from, to: unread.length };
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
    if (URL_RULE.test(ruleId))
      return { start, value: inRange, what: 'a password in a URL', inUrl: true, isDoubtful: true };
    // Some rules give a range that starts at the key's name and ends in the middle of its value.
    return {
      start,
      value: Object.values(data).find(isWholeValue) ?? inRange,
      what: messageId,
      inUrl: false,
      isDoubtful: false,
    };
  });
}

const ownHits = (text: string): Hit[] =>
  MISSING_FROM_PRESET.flatMap(({ what, pattern }) =>
    [...text.matchAll(pattern)].map((hit) => ({
      start: hit.index,
      value: hit[0],
      what,
      inUrl: false,
      isDoubtful: false,
    })),
  );

function knownHits(text: string, known: KnownSecret[]): Hit[] {
  return known.flatMap(({ value, source }) => {
    const form = [value, ...base64Forms(value)].find((each) => text.includes(each));
    if (form === undefined) return [];
    // A short or wordy value may be a password for development, or no secret at all.
    const looksRandom = value.length >= MIN_VALUE_CHARACTERS && countMatches(value, /\d\D|\D\d/g) >= 3;
    return {
      start: text.indexOf(form),
      value: form,
      what: `the value of ${source}${form === value ? '' : ', in base64'}`,
      inUrl: false,
      isDoubtful: !looksRandom || PUBLIC_NAME.test(source),
    };
  });
}

const isPlaceholder = (value: string): boolean => !value.includes('PRIVATE KEY') && PLACEHOLDER.test(value);
