import { join } from 'node:path';
import { parseEnv } from 'node:util';
import type { Settings } from '../../engine/config/schema.ts';
import type { Secrets } from '../../engine/verify/ports.ts';
import { readIfThere } from '../store/text-file.ts';
import { secretValues } from './environment.ts';

const MASK = '[secret]';

const PREFIXES = [
  'gh[pousr]_|github_pat_|glpat-|xox[abeoprs]-|[sr]k_live_|AIza|shp(?:at|ss|ca|pa)_|lin_api_|dckr_pat_|glsa_|figd_',
  // These could begin an ordinary name, so a long run of letters and digits must follow.
  String.raw`(?:npm_|hf_|gsk_|ntn_|ops_|glc_|vc[piark]_|dapi|sk-|SG\.|hv[sbr]\.)(?=[\w-]{0,20}[A-Za-z0-9]{20})|sk-(?:ant|proj)-`,
].join('|');
const PRIVATE_KEY = String.raw`-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]{40,8000}?-----END [A-Z ]*PRIVATE KEY-----`;

/** Shapes that are masked on sight, since output is saved before any scan of the files has found their values. */
const TOKEN = new RegExp(String.raw`\b(?:${PREFIXES})[\w.-]{16,}|\bA[KS]IA[A-Z0-9]{16}\b|${PRIVATE_KEY}`, 'g');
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
      // Piece by piece, so that a private key is masked in a diff, and a key that was found by its name without that name.
      const pieces = inUrl ? [] : (value.replaceAll('\\n', '\n').match(/[\w./+-]{16,}=*/g) ?? []);
      for (const piece of pieces.filter((each) => /\d|[a-z][A-Z]/.test(each))) this.values.add(piece);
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
