import { extname } from 'node:path';
import { lintSource } from '@secretlint/core';
import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import type { Secrets } from '../../engine/verify/ports.ts';

// Registered one by one, because the preset also brings the rule that lets a comment switch the others off.
const RULES = rules
  .filter(({ meta }) => !meta.id.endsWith('filter-comments'))
  .map((rule) => ({
    id: rule.meta.id,
    rule,
    options: rule.meta.id.endsWith('-aws') ? { enableIDScanRule: true } : {},
  }));

const MISSING_FROM_PRESET: [string, RegExp][] = [
  ['Stripe key', /\b[sr]k_live_[A-Za-z0-9]{20,}/g],
  ['Google API key', /\bAIza[\w-]{35}(?![\w-])/g],
];
const URL_RULE = /basicauth|connection-string/;
const PLACEHOLDER =
  /x{8}|X{8}|0{12}|\*{4}|EXAMPLE|your[_-]|\$\{|<\w+>|:\/\/\w+:(?:pass|password|secret)@|:\/\/(\w+):\1@/;

export async function findSecrets(path: string, content: string): ReturnType<Secrets['scan']> {
  const { messages } = await lintSource({
    source: { filePath: path, content, ext: extname(path), contentType: 'text' },
    options: { config: { rules: RULES }, noPhysicFilePath: true },
  });
  const hits = [
    ...messages
      // An account id is an address, not a credential.
      .filter(({ messageId }) => messageId !== 'AWSAccountID')
      .map(({ range: [start, end], messageId, ruleId, data = {} }) => ({
        start,
        // Some rules give a range that starts at the key's name and ends in the middle of its value.
        value:
          Object.values(data).find(
            (part): part is string =>
              !URL_RULE.test(ruleId) && typeof part === 'string' && part.length >= 16 && content.includes(part),
          ) ?? content.slice(start, end),
        what: messageId,
        inUrl: URL_RULE.test(ruleId),
      })),
    ...MISSING_FROM_PRESET.flatMap(([what, pattern]) =>
      [...content.matchAll(pattern)].map((hit) => ({ start: hit.index, value: hit[0], what, inUrl: false })),
    ),
  ];
  return hits
    .filter(({ value }) => value.includes('PRIVATE KEY') || !PLACEHOLDER.test(value))
    .map(({ start, value, what, inUrl }) => ({
      value,
      inUrl,
      what: inUrl ? 'a password in a URL' : what,
      line: content.slice(0, start).split('\n').length,
    }));
}
