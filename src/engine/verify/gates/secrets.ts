import type { Change, Texts } from '../changes.ts';
import { globMatcher } from '../globs.ts';
import type { Secrets } from '../ports.ts';

export interface SecretFindings {
  /** Vendor tokens and private keys, by place. Never the value. */
  blocking: string[];
  /** Passwords in URLs, which are often harmless examples. */
  doubtful: string[];
}

/** Looks for secrets that the change added. The scanner remembers every value that it finds, to mask it. */
export async function findAddedSecrets(
  changes: Change[],
  texts: Texts,
  secrets: Secrets,
  allowed: string[],
): Promise<SecretFindings> {
  const isAllowed = globMatcher(allowed);
  const findings: SecretFindings = { blocking: [], doubtful: [] };
  for (const change of changes) {
    const { before, after } = await texts(change);
    for (const { value, line, what, inUrl } of after ? await secrets.scan(change.path, after) : []) {
      if (before?.includes(value) || isAllowed(change.path)) continue;
      findings[inUrl ? 'doubtful' : 'blocking'].push(`${what} in ${change.path}:${line}`);
    }
  }
  return findings;
}
