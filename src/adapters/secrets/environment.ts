import type { Settings } from '../../engine/config/schema.ts';
import type { Environment } from '../process/child.ts';

const SECRET_NAME =
  /TOKEN(?!IZ|S\b|S_)|SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|API_?KEY|_KEY(_ID)?$|(^|_)(AUTH|PASS|PAT|DSN|COOKIE|WEBHOOK)(_|$)/i;
const URL_PASSWORD = /:\/\/[^\s/:@]*:([^\s/@]+)@/;
const PROXY = /_proxy$/i;

const looksSecret = (name: string, value: string): boolean => SECRET_NAME.test(name) || URL_PASSWORD.test(value);

/** The values to mask. Short ones and paths would blot out ordinary text. */
export function secretValues(environment: Environment): string[] {
  return Object.entries(environment).flatMap(([name, value = '']) => {
    const secret = URL_PASSWORD.exec(value)?.[1] ?? (looksSecret(name, value) ? value : '');
    return secret.length >= 8 && !/^(?:[/~]|[A-Z]:\\)|^(?:password|postgres|disabled|changeme)$/i.test(secret)
      ? secret
      : [];
  });
}

/** The user's environment, less what looks secret and is not the agent's own, a proxy setting or passed on purpose. */
export function withoutSecrets(
  environment: Environment,
  credentials: RegExp | null,
  { passEnvironment }: Settings['terminal'],
): Environment {
  const passes = (name: string): boolean =>
    passEnvironment.some((passed) => passed === '*' || passed.toUpperCase() === name.toUpperCase());
  return Object.fromEntries(
    Object.entries(environment).filter(
      ([name, value = '']) => !looksSecret(name, value) || PROXY.test(name) || credentials?.test(name) || passes(name),
    ),
  );
}
