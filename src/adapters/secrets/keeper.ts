import { join } from 'node:path';
import { parseEnv } from 'node:util';
import type { Settings } from '../../engine/config/schema.ts';
import type { Secrets } from '../../engine/ports.ts';
import { readIfThere } from '../store/text-file.ts';
import { secretValues } from './environment.ts';

const MASK = '[secret]';

/** Shapes that are masked on sight, since output is saved before any scan of the files has found their values. */
const TOKEN =
  /\b(?:gh[pousr]_|github_pat_|glpat-|npm_(?=[A-Za-z0-9]{36})|xox[abeoprs]-|sk-(?=ant-|proj-|[A-Za-z0-9]{20})|[sr]k_live_|AIza|hf_(?=[A-Za-z]{34})|gsk_|shp(?:at|ss|ca|pa)_|SG\.(?=[\w-]{16,}\.)|lin_api_|dckr_pat_|hvs\.)[\w.-]{16,}|\bA[KS]IA[A-Z0-9]{16}\b|-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]{40,8000}?-----END [A-Z ]*PRIVATE KEY-----/g;
const URL_PASSWORD = /(:\/\/[^\s/:@"]{0,100}:)[^\s/@"]{1,200}@/g;

/** Knows the secrets of one launch: those in its environment, and each one that a scan finds. */
export class SecretKeeper implements Secrets {
  private readonly values = new Set<string>();

  constructor(workspace: string, { terminal }: Settings) {
    const dotEnv = parseEnv(readIfThere(join(workspace, '.env')) ?? '') as Record<string, string>;
    for (const source of [process.env, dotEnv, terminal.environmentVariables]) {
      for (const value of secretValues(source)) this.values.add(value);
    }
  }

  async scan(path: string, text: string): ReturnType<Secrets['scan']> {
    const { findSecrets } = await import('./secretlint.ts');
    const found = await findSecrets(path, text);
    for (const { value, inUrl } of found) {
      // Line by line, so that a private key is masked in a diff too.
      for (const part of inUrl ? [] : value.split(/\r?\n|\\n/))
        if (part.length >= 12 && !part.startsWith('-----')) this.values.add(part);
    }
    return found;
  }

  readonly mask = (text: string): string => {
    let masked = text;
    for (const value of this.values) masked = masked.replaceAll(value, MASK);
    return masked.replace(TOKEN, MASK).replace(URL_PASSWORD, `$1${MASK}@`);
  };

  known(): number {
    return this.values.size;
  }
}
