import type { Change, Texts } from '../changes.ts';
import { globMatcher } from '../globs.ts';
import { type FoundSecret, MAX_SECRETS_PER_FILE, type Secrets } from '../ports.ts';

export interface SecretFindings {
  /** Vendor tokens, private keys and known secrets, by place. Never the value. */
  blocking: string[];
  /** Values that are often harmless, such as a password in a URL, and files that were not scanned to their end. */
  doubtful: string[];
}

/** Where the changed files are read from. */
export interface BlobStore {
  texts(changes: Change[]): Texts;
  /** For a file that `texts` does not give, because it is large or binary. */
  stream(blob: string): AsyncIterable<string>;
}

/** Looks for secrets that the changes added. The scanner remembers every value that it finds, to mask it. */
export async function findAddedSecrets(
  changes: Change[],
  store: BlobStore,
  secrets: Secrets,
  allowed: string[],
): Promise<SecretFindings> {
  const isAllowed = globMatcher(allowed);
  const texts = store.texts(changes);
  const findings: SecretFindings = { blocking: [], doubtful: [] };
  for (const change of changes) {
    const { path } = change;
    const { added, isWhole } = await scanChange(change, texts, store, secrets);
    if (isAllowed(path)) continue;
    for (const { line, what, isDoubtful } of added)
      findings[isDoubtful ? 'doubtful' : 'blocking'].push(`${what} in ${path}:${line}`);
    if (!isWhole) findings.doubtful.unshift(`the scan of ${path} stopped after ${MAX_SECRETS_PER_FILE} secrets`);
  }
  return findings;
}

async function scanChange(
  change: Change,
  texts: Texts,
  store: BlobStore,
  secrets: Secrets,
): Promise<{ added: FoundSecret[]; isWhole: boolean }> {
  if (change.after === null) return { added: [], isWhole: true };
  const { before, after } = await texts(change);
  const found = await secrets.scan(change.path, after ?? store.stream(change.after));
  const isWhole = found.length < MAX_SECRETS_PER_FILE;
  if (found.length === 0 || change.before === null) return { added: found, isWhole };
  if (before !== null) return { added: found.filter(({ value }) => !before.includes(value)), isWhole };
  const oldValues = new Set((await secrets.scan(change.path, store.stream(change.before))).map(({ value }) => value));
  return { added: found.filter(({ value }) => !oldValues.has(value)), isWhole };
}
